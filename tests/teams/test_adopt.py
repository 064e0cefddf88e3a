"""Adopting a running agent, and undoing that."""

import json
import os

import pytest

from controlroom.host.processes import Process
from tests.benchmarks.team_folders import TeamFolder
from tests.harness import room, tool
from tests.teams import native
from tests.teams.native import chat, decisions, log, statuses

THEIRS = '\ufeff{\r\n\t"model": "sonnet",\r\n\t"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]},\r\n\t"permissions": {"allow": ["Bash(controlroom ask *)"]}\r\n}'  # noqa: E501


def test_a_running_agent_becomes_the_coordinator_and_is_released(sandbox, model):
    model.on("solo", "Remember the word", "Remembered.")
    model.on("main", "Ship it", room("send_message", to="coordinator", text="Please ship"), "Passed on.")
    reply = "controlroom send main --kind reply - <<'EOF'\nShipped $1\nEOF"
    model.on(
        "solo", "Please ship", tool("Bash", command="touch shipped"), tool("Bash", command=reply), "Done."
    )
    pane = native.start(sandbox, "--name", "solo", teams=False)
    native.submit(pane, "Remember the word")
    pane.wait_for("Remembered.")
    settings = sandbox.project / ".claude/settings.local.json"

    assert "No answer" in sandbox.controlroom("adopt", check=False).stderr
    assert (statuses(sandbox), settings.exists()) == ({"solo": "idle"}, False)
    shown = sandbox.controlroom("adopt", input="y\n").stdout
    assert "Bash(controlroom send *)" in shown
    assert "solo is now the coordinator. Started main." in shown
    (told,) = sandbox.wait_for(lambda: model.seen("solo", "controlroom send NAME"))
    assert "Remember the word" in told.everything
    sandbox.wait_for(lambda: statuses(sandbox) == {"coordinator": "idle", "main": "idle"})
    coordinator = sandbox.agent("coordinator")
    assert (coordinator["pid"], coordinator["reports_to"], coordinator["origin"]) == (
        pane.pid,
        "main",
        "adopted",
    )

    def hooks_are_loaded():
        sandbox.call("say", text="Ping", to="coordinator")
        sandbox.wait_for(lambda: log(sandbox, "text")[-1]["state"] == "read")
        return sandbox.call("inspect", table="agent", key="coordinator")["heard_at"]

    sandbox.wait_for(hooks_are_loaded, every=0.5)
    os.kill(sandbox.hub_pid(), 9)
    sandbox.controlroom("say", "Ship it")
    (decision,) = sandbox.wait_for(lambda: list(decisions(sandbox).values()))
    assert (decision["agent"], decision["details"]) == ("coordinator", "touch shipped")
    sandbox.controlroom("decide", decision["id"], "allow")
    (answer,) = sandbox.wait_for(lambda: [each for each in log(sandbox, "reply") if each["to"] == "main"])
    assert (answer["from"], answer["text"].strip()) == ("coordinator", "Shipped $1")
    # main loads the same settings file, and must not be heard twice.
    assert chat(sandbox) == ["Ship it", "Passed on."]

    sandbox.controlroom("down")
    sandbox.wait_for(lambda: statuses(sandbox) == {"solo": "idle", "main": "stopped"})
    assert Process.find(pane.pid)
    sandbox.controlroom("adopt", "--undo")
    assert [file.name for file in sandbox.project.iterdir()] == ["shipped"]


@pytest.fixture
def settings(sandbox):
    """The settings file of an agent that is only a registry entry and a sleeping process."""
    team = TeamFolder(sandbox.home / ".claude", sandbox.project)
    team.lead(sandbox.open("sleep", "999").pid, name="api", version="2.0.1")
    file = sandbox.write(".claude/settings.local.json", "")
    file.write_bytes(THEIRS.encode())
    return file


def test_undo_takes_out_exactly_what_was_added(sandbox, settings):
    real = settings.rename(sandbox.home / "shared.json")
    settings.symlink_to(real)
    sandbox.controlroom("adopt", "--as", "worker", "--no-main", "--yes")
    assert (sandbox.agent("api")["role"], len([s for s in statuses(sandbox).values() if s != "stopped"])) == (
        "worker",
        1,
    )
    written = json.loads(real.read_bytes())
    assert len(written["hooks"]["Stop"]) == 2
    assert "MessageDisplay" not in written["hooks"]
    sandbox.controlroom("adopt", "--undo")
    assert (real.read_bytes(), settings.is_symlink()) == (THEIRS.encode(), True)

    sandbox.controlroom("adopt", "--no-main", "--yes")
    real.write_bytes(real.read_bytes().replace(b"sonnet", b"opus").replace(b'task *)"', b'task *)", "Read"'))
    sandbox.controlroom("adopt", "--undo")
    assert real.read_bytes() == THEIRS.replace("sonnet", "opus").replace('*)"]', '*)", "Read"]').encode()
    assert "Nothing to undo" in sandbox.controlroom("adopt", "--undo").stdout


def test_adopting_changes_nothing_without_consent_or_with_a_broken_file(sandbox, settings):
    settings.write_text("{broken")
    assert "not valid JSON" in sandbox.controlroom("adopt", "--no-main", "--yes", check=False).stderr
    assert "no agent 'nobody'" in sandbox.controlroom("adopt", "nobody", check=False).stderr
    settings.write_text("{}")
    assert (
        "Only the user" in sandbox.controlroom("adopt", "--yes", check=False, env={"CLAUDE_PID": "1"}).stderr
    )
    assert not sandbox.status()["up"]
    sandbox.controlroom("adopt", "--no-main", input="n\n")
    assert (sandbox.agent("coordinator")["origin"], settings.read_text()) == ("adopted", "{}")
