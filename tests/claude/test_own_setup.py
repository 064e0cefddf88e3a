"""Claude Code as its users have really set it up: their own hooks, keys and wrapper scripts."""

import json
import os
import signal
import threading
from unittest import mock

import pytest

from controlroom.drivers.base import NotNow
from controlroom.drivers.claude.blocked import BlockedPrompts
from controlroom.drivers.claude.keybindings import submit_key
from controlroom.model.mail import Parcel
from controlroom.model.records import Message
from tests.claude.team import ALONE
from tests.harness import ApiError, Stream, clis, room, tool
from tests.harness.messages_api import CONTEXT_TOKENS


def configure(sandbox, **settings):
    file = sandbox.home / ".claude/settings.json"
    sandbox.write(file, json.loads(file.read_text()) | settings)


def wrap(sandbox, before):
    sandbox.write(sandbox.root / "bin/claude", f'#!/bin/sh\n{before} {clis.BIN}/claude "$@"\n').chmod(0o755)
    sandbox.env["PATH"] = f"{sandbox.root}/bin:{sandbox.env['PATH']}"


def hook(command):
    return [{"hooks": [{"type": "command", "command": command}]}]


def keys(**bindings):
    return {"bindings": [{"context": "Chat", "bindings": bindings}]}


def reaches(team, id, state):
    return team.wait_for(lambda: (message := team.message(id))["state"] == state and message)


def test_hooks_that_send_an_agent_back_to_work_or_block_a_prompt(team, sandbox, model):
    hooks = {
        "Stop": hook("""! grep -q '"last_assistant_message":"early"' || { echo test it >&2; exit 2; }"""),
        "UserPromptSubmit": hook("! grep -q SECRET || { echo no secrets >&2; exit 2; }"),
    }
    configure(sandbox, hooks=hooks)
    finish = threading.Event()
    model.on("main", "begin", room("send_message", to="coordinator", text="build this"), "passed")
    model.on("main", "leak", room("send_message", to="coordinator", text="a SECRET plan"), "passed")
    model.on("coordinator", "build this", "early")
    model.on("coordinator", "test it", Stream("tested\n", finish, "and built"))
    team.up("", "main", "coordinator")

    team.say("begin")
    team.says("tested", "coordinator")
    assert sandbox.agent("coordinator")["status"] == "working"
    finish.set()
    team.idle()
    team.mail("and built")
    assert [m["text"] for m in team.log() if m["kind"] == "reply"] == ["tested\nand built"]

    assert "no secrets" in reaches(team, team.say("my SECRET"), "failed")["why"]
    team.say("leak")
    assert "and built" in team.hears("main", "leak").news
    reaches(team, team.mail("SECRET plan")["id"], "failed")
    team.idle()


def test_mail_that_is_not_fetched_is_offered_again_and_holds_up_no_other(team, sandbox, model):
    configure(sandbox, permissions={"defaultMode": "bypassPermissions"})
    for word in ("first", "second"):
        model.on("main", f"pass {word}", room("send_message", to="coordinator", text=f"{word} job"), "passed")
    model.on("coordinator", "Mail is waiting", ApiError())
    team.up("", "main", "coordinator")

    team.say("pass first")
    team.wait_for(lambda: "did not" in team.mail("first job")["why"])
    assert sandbox.pane("coordinator").text().count("Mail is waiting") == 1
    steps = iter(["I see", room("read_messages")])
    model.on("coordinator", "Mail is waiting", lambda _: next(steps), "done")
    team.say("pass second")
    assert "first job" in team.hears("coordinator", "second job").news


def test_a_wrapper_with_its_own_folder_a_rebound_enter_an_edit_and_a_kill(team, sandbox, model):
    configure(sandbox, permissions={"defaultMode": "default", "allow": ["Bash"]})
    model.claude_home = folder = (sandbox.home / ".claude").rename(sandbox.home / "work")
    (sandbox.home / ".claude.json").rename(folder / ".claude.json")
    sandbox.write(folder / "keybindings.json", keys(enter="chat:newline", **{"ctrl+s": "chat:submit"}))
    wrap(sandbox, f"CLAUDE_CONFIG_DIR={folder}")
    finish = threading.Event()
    model.on("coordinator", "ponder", Stream("hm\n", finish))
    model.on("coordinator", "launch it", tool("Bash", command="sleep 987", run_in_background=True), "serving")
    team.up()

    team.say("ponder")
    team.says("hm")
    reaches(team, later := team.say("afterthought"), "delivered")
    pane = sandbox.pane("coordinator")
    pane.wait_for("edit queued")
    pane.keys("Up")
    assert "taken back" in reaches(team, later, "failed")["why"]
    finish.set()
    sandbox.controlroom("down")

    team.up()
    team.say("launch it")
    assert "ponder" in team.hears("coordinator", "launch it").everything
    team.says("serving")
    team.idle()

    def sleepers():
        return [each for each in sandbox.processes() if each.name() == "sleep"]

    team.wait_for(sleepers)
    (registry,) = folder.glob("sessions/*.json")
    os.kill(int(registry.stem), signal.SIGKILL)
    sandbox.wait_status("coordinator", "dead")
    team.wait_for(lambda: not sleepers())


def test_start_up_screens_that_we_do_not_know_and_a_worktree_of_its_own(team, sandbox, model):
    configure(sandbox, permissions={"defaultMode": "default", "allow": ["EnterWorktree"]})
    sandbox.write(".mcp.json", {"mcpServers": {name: {"command": "true"} for name in "ab"}})
    sandbox.run("sh", "-c", "git init -q && git commit -q --allow-empty -m first")
    wrap(sandbox, "test ! -t 0 -o -e ~/once || { echo Passphrase:; read _; touch ~/once; }; exec")
    model.on("coordinator", "branch off", tool("EnterWorktree", name="aside"), "inside")
    sandbox.up(ALONE)
    pane = sandbox.pane("coordinator")
    assert team.decision().summary == "Passphrase:"
    pane.keys("Enter")
    team.wait_for(lambda: any("new MCP servers" in each["summary"] for each in team.decisions()))
    team.wait_for(lambda: "reject all" not in pane.text() or pane.keys("Escape"), every=0.5)
    team.idle()

    team.say("branch off")
    team.says("inside")
    team.wait_for(lambda: team.record().tokens_used > 2 * CONTEXT_TOKENS)
    sandbox.controlroom("down")
    team.up()
    assert team.wait_for(lambda: team.record().details.get("Context check")) == "passed"
    team.say("where now")
    assert "branch off" in team.hears("coordinator", "where now").everything
    assert team.alerts() == []


def test_the_key_that_sends(tmp_path):
    def key(**bindings):
        (tmp_path / "keybindings.json").write_text(json.dumps(keys(**bindings)))
        return submit_key(tmp_path)

    assert submit_key(tmp_path) == key(**{"ctrl+j": "chat:submit"}) == "\r"
    assert key(Enter=None, **{"ctrl+x x": "chat:submit", "Meta+Return": "chat:submit"}) == "\x1b[13;3u"
    with pytest.raises(NotNow, match="Enter is rebound"):
        key(enter="chat:newline")


@pytest.mark.parametrize("notice_first", [True, False])
def test_a_blocked_prompt_fails_whether_the_notice_or_our_hook_comes_first(notice_first):
    feed = mock.Mock()
    feed.in_flight.return_value = [Parcel(["m1"], "my SECRET", from_user=True)]
    feed.port.get.return_value = Message(id="m1", time=0, sender="user", to="main", kind="text")
    blocked = BlockedPrompts(feed)
    assert notice_first or blocked.heard("my SECRET").mail == ["m1"]
    assert blocked.notice("Blocked by hook:\n[check]: no secrets\n\n\nOriginal prompt: my SECRET").pasted
    (failed,) = feed.port.put.call_args.args
    assert (failed.state, failed.why) == ("failed", "a hook of yours blocked it: no secrets")
    assert (blocked.heard("my SECRET") is None) == notice_first
