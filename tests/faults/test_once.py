"""The real Claude Code gets each thing once, whichever step comes first and wherever the hub dies."""

import json
import sqlite3
import threading
import time
from contextlib import closing, suppress
from datetime import UTC, datetime

import psutil
import pytest

from tests.claude.test_own_setup import hook, wrap
from tests.drivers.team import Team, toml
from tests.harness import Stream, room, tool

PATIENCE = 3.5  # seconds, by which a new hub has looked for what the last one sent


@pytest.fixture
def team(sandbox, model, hub_dies):
    """A room with one agent, `w`. The user's wrapper and hooks hold it up while the file `held` exists."""
    wait = "while [ -e held ]; do sleep 0.05; done"
    wrap(sandbox, f"{wait}; exec")
    waits = hook(wait)
    sandbox.write(".claude/settings.json", {"hooks": {"UserPromptSubmit": waits, "PreToolUse": waits}})
    team = Team(sandbox)
    team.up(toml("agents.w", cli="claude"))
    team.start("w")
    return team


def transcript(sandbox):
    return sandbox.wait_for(lambda: next(sandbox.home.glob(".claude/projects/*/*.jsonl"), None))


def read_to(sandbox):
    """How much of the transcript the journal has as read."""
    with closing(sqlite3.connect(sandbox.state / "journal.db")) as journal:
        (saved,) = journal.execute("SELECT value FROM notes WHERE key = 'claude:w'").fetchone()
    return json.loads(saved)["offset"]


def is_relay(process):
    with suppress(psutil.Error):
        return any(word.endswith("relay.py") for word in process.cmdline())


def answerable(team):
    (decision,) = team.sandbox.wait_for(lambda: [each for each in team.decisions() if each["answerable"]])
    return decision


def times_heard(team, *texts):
    """How often each is in the conversation, once all that was on its way has arrived."""
    sandbox, last = team.sandbox, f"mark {time.time_ns()}"
    team.wait_read(team.send("w", last))
    request = sandbox.wait_for(lambda: sandbox.model.seen("w", last))[-1]
    sandbox.wait_status("w", "idle")
    return [request.everything.count(text) for text in texts]


def test_mail_in_the_clis_queue_is_not_also_fetched_or_sent_again(team, sandbox, model):
    fetch, end, last = threading.Event(), threading.Event(), threading.Event()
    model.on("w", "look out", [Stream("Looking\n", fetch), room("read_messages")], Stream("Done\n", end))
    team.say("w", "look out")
    team.wait_said("w", "Looking")
    queued = team.send("w", "by socket")
    sandbox.wait_for(lambda: team.state(queued) == "delivered")
    team.send("w", "by tool", "fyi")
    fetch.set()
    team.wait_said("w", "Done")

    # Between a turn and a prompt that was typed ahead, it looks idle for a moment.
    riding = team.send("w", "by hook", "fyi")
    team.say("w", "typed ahead")
    sandbox.wait_for(lambda: team.state(riding) == "delivered")
    with transcript(sandbox).open("a") as rows:
        row = {"type": "system", "subtype": "turn_duration", "timestamp": datetime.now(UTC).isoformat()}
        rows.write(json.dumps(row) + "\n")
    sandbox.wait_status("w", "idle")
    assert team.state(riding) == "delivered"
    end.set()
    assert times_heard(team, "by socket", "by tool", "by hook") == [1, 1, 1]

    # It reads a message and dies, and no hub sees either.
    model.on("w", "go on", Stream("Going\n", last))
    model.on("w", "farewell", "Famous")
    team.say("w", "go on")
    team.wait_said("w", "Going")
    unseen, agent = team.say("w", "farewell"), team.processes("w")
    sandbox.wait_for(lambda: team.state(unseen) == "delivered")
    with team.without_hub():
        last.set()
        sandbox.wait_for(lambda: "Famous" in transcript(sandbox).read_text())
        agent[0].kill()
    sandbox.wait_status("w", "dead")
    assert team.state(unseen) == "read"

    # The hub dies while it starts again, and the next one still waits for it to have our tools.
    team.say("w", "first thing")
    held = sandbox.write("held", "")
    sandbox.call("resume", agent="w")
    registry = sandbox.home / f".claude/sessions/{sandbox.agent('w')['pid']}.json"
    with team.without_hub():
        held.unlink()
        sandbox.wait_for(lambda: registry.exists() and '"status"' in registry.read_text())
        (relay,) = sandbox.wait_for(lambda: [p for p in sandbox.processes() if is_relay(p)])
        relay.suspend()
    assert sandbox.agent("w")["status"] == "starting"
    relay.resume()
    (request,) = sandbox.wait_for(lambda: model.seen("w", "first thing"))
    assert "mcp__controlroom__send_message" in request.tools
    assert times_heard(team, "farewell", "first thing") == [1, 1]


def test_calls_prompts_and_stops_outlive_the_hub_at_the_worst_moment(team, sandbox, model, hub_dies):
    model.on("w", "write home", room("send_message", to="coordinator", text="Dear lead"), "Written")
    with hub_dies("after", "Dear lead', state"):
        team.say("w", "write home")
    team.wait_said("w", "Written")
    (letter,) = [message for message in team.log() if message["text"] == "Dear lead"]
    assert model.seen("w", f'"id": "{letter["id"]}"')

    # The hook of the first prompt outlives its Yes in the pane, and comes back beside that of the second.
    asks = [tool("Bash", command=f"echo {word} >> ran") for word in ("one", "two", "three")]
    model.on("w", "run them", *asks, "Ran")
    team.say("w", "run them")
    pane, held = sandbox.pane("w"), sandbox.project / "held"
    team.wait_decision()
    pane.wait_for("1. Yes")
    with team.without_hub():
        held.touch()
        pane.press_in_dialog("Enter")
        held.unlink()
        pane.wait_for("echo two", "1. Yes")
    asked = answerable(team)
    assert asked["summary"] == "Bash echo two >> ran"

    held.touch()
    with hub_dies("after", "answer='allow'"):
        sandbox.call("decide", id=asked["id"], option="allow")
    sandbox.wait_for(lambda: "echo three" in transcript(sandbox).read_text())
    sandbox.wait_for(lambda: read_to(sandbox) > transcript(sandbox).read_bytes().index(b"echo three"))
    with hub_dies("before", "kind='permission'"):
        held.unlink()
    asked = answerable(team)
    assert asked["summary"] == "Bash echo three >> ran"
    sandbox.call("decide", id=asked["id"], option="allow")
    team.wait_said("w", "Ran")
    assert (sandbox.project / "ran").read_text().split() == ["one", "two", "three"]

    # A prompt is in no record until the user's hooks have run.
    sandbox.wait_status("w", "idle")
    held.touch()
    with hub_dies("before", "state='read'"):
        team.say("w", "slow to pass")
    sandbox.status()
    time.sleep(PATIENCE)
    held.unlink()
    assert times_heard(team, "slow to pass") == [1]

    agent = team.processes("w")
    with hub_dies("before", "stopping=True"):
        sandbox.call("stop", agent="w")
    team.wait_gone(agent)
    assert (sandbox.agent("w")["status"], team.alerts()) == ("stopped", {})
