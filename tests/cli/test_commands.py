import json
import shutil

import pytest

from tests.harness.puppets import Puppet, team


@pytest.mark.parametrize(
    ("config", "programs", "words"),
    [
        (team(), [], "tmux"),
        ("", ["tmux"], "claude"),
        ("[room]\nidle_shutdwon = 5", ["tmux"], "did you mean 'idle_shutdown'"),
        (team(wiki='dir = "agents/wiki"'), ["tmux"], "agents/wiki"),
    ],
    ids=["no tmux", "no claude", "typo", "no directory"],
)
def test_up_refuses_in_one_line_and_starts_nothing(sandbox, config, programs, words):
    path = sandbox.root / "bin"
    path.mkdir()
    for name in ("controlroom", *programs):
        (path / name).symlink_to(shutil.which(name))
    sandbox.write("controlroom.toml", config)
    done = sandbox.controlroom("up", "--detach", env={"PATH": str(path)}, check=False)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert words in done.stderr
    assert (sandbox.status()["up"], sandbox.status()["agents"]) == (False, [])


def test_with_nothing_running_commands_say_what_to_do(sandbox):
    assert sandbox.controlroom("status", "--line").stdout == ""
    assert sandbox.hub_pid() is None
    assert "controlroom up" in sandbox.controlroom("status").stdout
    for command, words in [
        (("say", "hello"), "controlroom up"),
        (("stop", "api"), "no agent 'api'"),
        (("decide", "7", "Yes"), "no decision '7'"),
        (("status", "--team", "x"), "no team 'x'"),
    ]:
        assert words in sandbox.controlroom(*command, check=False).stderr


def test_the_json_has_the_promised_keys_and_the_text_has_no_escapes(sandbox):
    sandbox.up(team())
    coordinator, hostile = Puppet(sandbox, "coordinator"), "注文\x1b]0;title\x07\x1b[2J#{pid}"
    first = sandbox.controlroom("task", "add", hostile).stdout.strip()
    second = sandbox.controlroom("task", "add", "Second", "--blocked-by", first).stdout.strip()
    coordinator.controlroom("send", "main", hostile)
    coordinator.controlroom("ask", hostile, "--option", hostile, "--option", "b", "--default", "b")

    subfolder = sandbox.write("src/deep/file", "").parent
    room = json.loads(sandbox.controlroom("status", "--json", cwd=subfolder).stdout)
    assert room["agents"][0].keys() >= {
        "name",
        "team",
        "role",
        "cli",
        "status",
        "cwd",
        "pane",
        "pid",
        "context_tokens",
    }
    blocked = {
        "id": second,
        "team": None,
        "subject": "Second",
        "status": "pending",
        "owner": None,
        "blocked": True,
    }
    assert room["tasks"][1].items() >= {**blocked, "blocked_by": [first]}.items()
    assert room["decisions"][0].keys() >= {"id", "kind", "agent", "summary", "options", "default", "blocks"}
    lines = [json.loads(line) for line in sandbox.controlroom("log", "--json").stdout.splitlines()]
    (message,) = [line for line in lines if line["kind"] == "request"]
    assert message.keys() >= {"id", "team", "time", "from", "to", "kind", "summary", "text", "state"}
    assert message["text"] == hostile

    for command in ("status", "log"):
        shown = sandbox.controlroom(command).stdout
        assert "注文" in shown
        assert not {"\x1b", "\x07"} & set(shown)
    assert sandbox.controlroom("status", "--line").stdout.startswith("1 decision")


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("stauts", "'status'"),
        ("--team x status", "are the screen's"),
        ("--read-only up", "are the screen's"),
        ("status --line --team x", "no other option"),
        ("ask Ship? --option Full only --option No --default No", "extra argument (only)"),
    ],
)
def test_no_word_of_a_command_line_is_dropped_or_misplaced(sandbox, command, words):
    done = sandbox.controlroom(*command.split(), check=False)
    assert done.returncode == 2 and words in done.stderr
    assert sandbox.hub_pid() is None


def test_a_text_comes_from_standard_input_and_prints_in_any_locale(sandbox):
    sandbox.controlroom("task", "add", "-", input="\ufeff注文\r\n")
    sandbox.controlroom("task", "update", "1", "--description", "-", input="one\ntwo\n")
    task = sandbox.call("inspect", table="task", key="1")
    assert (task["subject"], task["description"]) == ("注文", "one\ntwo")
    assert r"\u6ce8\u6587" in sandbox.controlroom("status", env={"PYTHONIOENCODING": "ascii"}).stdout
