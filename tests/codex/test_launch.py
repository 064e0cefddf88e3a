"""How Codex starts: with the user's own config, in each role, and when something is wrong."""

import shutil
import sys
import threading
import time
import tomllib
from pathlib import Path

import pytest

from controlroom.errors import Refused
from tests.drivers.team import is_alive, toml
from tests.harness import Stream, clis, tool, wait_for
from tests.harness.responses_api import script, shell

WORKER = toml("agents.w", cli="codex")


def test_the_users_config_stays_in_force_and_main_has_no_hands(sandbox, codex, team):
    theirs, added = sandbox.home / "theirs", sandbox.home / "added"
    for folder in (theirs, added):
        folder.mkdir()
    codex.configure(
        f'developer_instructions = "Answer in haiku"\nsandbox_workspace_write.writable_roots = ["{theirs}"]'
    )
    before = tomllib.loads(codex.config.read_text())
    sandbox.write("AGENTS.md", "Use tabs")
    codex.on("w", "write", shell(f"touch {theirs}/a {added}/a {sandbox.home}/a"), "Written")
    edit = "await tools.apply_patch('*** Begin Patch\\n*** Add File: by-main\\n+x\\n*** End Patch')"
    codex.on("main", "try it", script(f"text(ALL_TOOLS.map(t => t.name).join(' ')); {edit}"), "I cannot")
    sandbox.write(codex.home / "terse.config.toml", 'developer_instructions = "Be \\"terse\\"\\n簡潔に"')
    args = ["--model", "other-model", "--profile=terse"]
    team.up(
        toml("agents.main", cli="codex")
        + toml("agents.w", cli="codex", args=["--add-dir", str(added)])
        + toml("agents.v", cli="codex", args=args)
    )

    team.wait_reply(team.send("w", "write"))
    request = codex.seen("w", "write")[0]
    assert [request.everything.count(text) for text in ("in haiku", "Use tabs", "You are w,")] == [1, 1, 1]
    assert [(folder / "a").exists() for folder in (theirs, added, sandbox.home)] == [True, True, False]
    team.wait_reply(team.send("v", "hello"))
    assert codex.seen("v")[0].body["model"] == team.record("v")["model"] == "other-model"
    assert 'Be "terse"\n簡潔に' in codex.seen("v")[0].system
    assert "in haiku" not in codex.seen("v")[0].system

    def main_has_no_hands():
        team.wait_read(team.say("main", "try it"))
        sandbox.wait_status("main", "idle")
        request = codex.seen("main")[-1]
        assert "mcp__controlroom__send_message" in request.news
        assert not {"exec_command", "mcp__controlroom__create_task"} & set(request.news.split())
        assert "spawn_agent" not in request.tools
        assert not (sandbox.project / "by-main").exists()

    main_has_no_hands()
    first = team.record("main")["session"]
    sandbox.call("stop", agent="main")
    team.start("main")
    main_has_no_hands()
    assert team.record("main")["session"] == first
    team.type_in(sandbox.pane("main"), "/new")
    sandbox.wait_for(lambda: team.record("main")["session"] != first)
    main_has_no_hands()

    sandbox.call("stop", agent="w")
    team.up(toml("agents.w", cli="codex", args=["-sread-only"]))
    (theirs / "a").unlink()
    team.start("w")
    team.wait_reply(team.send("w", "write"))
    assert not (theirs / "a").exists(), "a resumed thread would have kept its wider sandbox"
    after = tomllib.loads(codex.config.read_text())
    after.pop("tui", None)  # Codex's own notes
    assert after == before


def test_a_specialist_is_itself(sandbox, codex, team):
    sandbox.run("git", "init", "-q")
    sandbox.write("AGENTS.md", "You are the lead of this team")
    sandbox.write("agents/AGENTS.md", "Cite every source")
    sandbox.write("agents/wiki/AGENTS.md", "Keep the wiki")
    sandbox.write(
        "agents/wiki/.agents/skills/cite/SKILL.md", "---\nname: cite\ndescription: Cites\n---\nCite"
    )
    sandbox.write("agents/lost/CLAUDE.md", "Meant for another CLI")
    sandbox.write("agents/lost/.agents/skills/torn/SKILL.md", "No front matter")
    wiki = toml("agents.wiki", cli="codex", dir="agents/wiki", exclude_instructions=["AGENTS.md"])
    team.up(wiki + toml("agents.lost", cli="codex", dir="agents/lost"))

    team.wait_reply(team.send("wiki", "hello"))
    given = codex.seen("wiki")[0].everything
    assert [given.count(text) for text in ("Keep the wiki", "Cite every", "the lead of this")] == [1, 1, 0]
    details = sandbox.wait_for(lambda: team.record("wiki")["details"])
    assert (details["Context check"], details["Left out"]) == ("passed", "../../AGENTS.md")
    assert (details["Instructions"], details["Skills"].split()[0]) == ("../AGENTS.md, AGENTS.md", "cite")

    spawn = tool("collaboration.spawn_agent", task_name="lost", fork_turns="none", message="Stand in")
    codex.on("wiki", "delegate", spawn, "Delegated")
    team.send("wiki", "delegate")
    (alert,) = sandbox.wait_for(lambda: sandbox.status()["alerts"])
    assert "a sub-agent named lost" in alert["message"]
    sandbox.call("dismiss", id=alert["id"])

    team.start("lost")
    message = sandbox.wait_for(lambda: team.alerts().get("wrong_context"))
    assert ("only a CLAUDE.md" in message, "torn/SKILL.md" in message) == (True, True)
    assert team.record("lost")["details"]["Instructions"] == "../../AGENTS.md, ../AGENTS.md"


def test_an_untrusted_folder_waits_for_the_user_and_a_dead_server_is_named(sandbox, codex, team):
    elsewhere = sandbox.write(sandbox.root / "elsewhere/AGENTS.md", "Hello").parent
    sandbox.run("git", "init", "-q", elsewhere)
    sandbox.write(elsewhere / ".codex/config.toml", 'developer_instructions = "Answer in haiku"')
    team.up(toml("agents.w", cli="codex", dir=str(elsewhere)))
    request = team.send("w", "hello")
    decision = team.wait_decision()
    assert (decision["kind"], decision["summary"], decision["answerable"]) == (
        "dialog",
        "Trust this folder?",
        False,
    )
    assert team.state(request) == "queued"
    sandbox.pane("w").keys("Enter")
    team.wait_reply(request)
    assert team.decisions() == []
    assert [codex.seen("w")[0].system.count(text) for text in ("Answer in haiku", "You are w,")] == [1, 1]

    processes = team.processes("w")
    [p for p in processes if p.cmdline()[1:2] == ["app-server"]][-1].kill()
    assert "app-server ended" in sandbox.wait_status("w", "dead")["why"]
    team.wait_gone(processes)

    pane, processes = team.start("w")["pane"], team.processes("w")
    with team.without_hub():
        sandbox.tmux("kill-pane", "-t", pane)
        wait_for(lambda: not any(map(is_alive, processes)))
    sandbox.wait_status("w", "dead")


def test_logged_out_or_misconfigured(sandbox, team):
    trusted = toml(f'projects."{sandbox.project}"', trust_level="trusted")  # or v would wait for w's dialog
    config = sandbox.write(
        sandbox.home / ".codex/config.toml", f"check_for_update_on_startup = false\n{trusted}"
    )
    team.up(WORKER + toml("agents.v", cli="codex", args=["--enable", "no_such_feature"]))
    assert "not logged in" in team.start("w", "waiting")["why"]
    assert "Sign in" in team.wait_decision()["details"]
    team.start("v", "dead")
    assert "no_such_feature" in team.alerts()["agent_died"]
    assert "controlroom" not in config.read_text()


def test_missing_or_too_new(sandbox, team):
    folder = sandbox.root / "bin"
    folder.mkdir()
    for program in ("tmux", "sleep"):
        (folder / program).symlink_to(shutil.which(program))
    (folder / "controlroom").symlink_to(Path(sys.executable).with_name("controlroom"))
    sandbox.env["PATH"] = str(folder)
    team.up(WORKER)
    with pytest.raises(Refused, match="`codex` is not installed"):
        sandbox.call("resume", agent="w")
    assert sandbox.agent("coordinator")["pid"]

    later = Path(__file__).with_name("later_codex.py")
    sandbox.write(folder / "codex", f'#!/bin/sh\nexec "{sys.executable}" "{later}" "$@"').chmod(0o755)
    assert team.start("w", "unknown")["why"] == "The app-server of Codex 9.1.0 has no thread/loaded/list"
    assert team.record("w")["details"] == {"Codex": "9.1.0; tested with 0.177.4"}
    assert list(team.alerts()) == ["format_changed"]
    sandbox.call("stop", agent="w", force=True)


def test_a_turn_that_a_stop_cut_short_is_dated_by_the_stop(sandbox, codex, team):
    codex.on("w", "go slowly", Stream("Thinking", threading.Event()))
    team.up(WORKER)
    team.say("w", "go slowly")
    team.wait_said("w", "Thinking")
    sandbox.call("stop", agent="w", force=True)
    latest = time.time() + 1
    sandbox.wait_for(lambda: time.time() > latest)
    team.start("w")
    assert team.wait_said("w", "Interrupted")["time"] <= latest


def test_a_wrapper_script_with_its_own_folder_still_resumes(sandbox, codex, team):
    codex.home = codex.home.rename(sandbox.home / "work")
    script = f'#!/bin/sh\nCODEX_HOME={codex.home} {clis.BIN}/codex "$@"\n'
    sandbox.write(sandbox.root / "bin/codex", script).chmod(0o755)
    sandbox.env["PATH"] = f"{sandbox.root}/bin:{sandbox.env['PATH']}"
    team.up(toml("agents.w", cli="codex"))
    team.wait_reply(team.send("w", "first words"))
    assert sandbox.wait_for(lambda: team.record("w")["memory_mb"]) > 150
    sandbox.call("stop", agent="w", force=True)
    team.start("w")
    team.wait_reply(team.send("w", "later words"))
    assert "first words" in codex.seen("w", "later words")[0].everything
