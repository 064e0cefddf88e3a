"""A real team in panes when things go wrong, or its lead is outside tmux."""

import os
import shutil
import threading

import pytest

from controlroom.errors import Refused
from controlroom.host.processes import Process
from tests.harness import ApiError, Stream, tool
from tests.harness.sandbox import Pane
from tests.teams import native
from tests.teams.native import decisions, log, once_active, spawn, statuses


def form_team(sandbox, **how):
    sandbox.model.on(None, "Form a team", spawn("bob"), "Formed.")
    lead = native.start(sandbox, "--teammate-mode", "tmux", **how)
    sandbox.wait_status("team-lead", "idle")
    sandbox.controlroom("say", "Form a team")
    sandbox.wait_for(lambda: log(sandbox, "idle_notification"))
    sandbox.wait_for(lambda: statuses(sandbox) == {"team-lead": "idle", "bob": "idle"})
    return lead


def test_a_teammate_that_asks_is_interrupted_fails_and_outlives_its_lead(sandbox, model):
    options = [{"label": label, "description": "d"} for label in ("SQLite", "Postgres")]
    question = {"question": "Which database?", "header": "DB", "multiSelect": False, "options": options}
    never = threading.Event()
    sandbox.on_close.insert(0, never.set)
    model.on(
        None, "Ask me", once_active(sandbox, "bob", tool("AskUserQuestion", questions=[question])), "Asked."
    )
    model.on(None, "Think long", Stream(never))
    model.on(None, "Break down", ApiError())
    lead = form_team(sandbox)
    bob = sandbox.agent("bob")

    sandbox.call("say", text="Ask me", to="bob")
    (asked,) = sandbox.wait_for(lambda: list(decisions(sandbox).values()))
    assert (asked["agent"], asked["kind"]) == ("bob", "question")
    as_bob = sandbox.controlroom(
        "decide", asked["id"], "SQLite", env={"CLAUDE_PID": str(bob["pid"])}, check=False
    )
    assert "Only the user" in as_bob.stderr
    lead.wait_for("Which database?")
    os.kill(sandbox.hub_pid(), 9)
    sandbox.wait_for(lambda: not sandbox.hub_pid())
    sandbox.wait_for(lambda: list(decisions(sandbox).values()) == [asked])
    sandbox.controlroom("decide", asked["id"], "Postgres")
    sandbox.wait_for(lambda: model.seen(None, '="Postgres"'))
    sandbox.wait_status("bob", "idle")

    sandbox.call("say", text="Think long", to="bob")
    sandbox.wait_for(lambda: model.seen(None, "Think long"))
    sandbox.wait_status("bob", "working")
    Pane(sandbox, bob["pane"]).keys("Escape")
    sandbox.wait_status("bob", "idle")
    Pane(sandbox, bob["pane"]).keys("C-u")  # Esc put the prompt back in the box

    sandbox.call("say", text="Break down", to="bob")
    sandbox.wait_for(lambda: "API error" in sandbox.agent("bob")["why"])

    # Nothing of ours has seen this team before.
    os.kill(lead.pid, 9)
    os.kill(sandbox.hub_pid(), 9)
    shutil.rmtree(sandbox.state)
    sandbox.wait_for(lambda: statuses(sandbox) == {"team-lead": "dead", "bob": "idle"})
    with pytest.raises(Refused, match="its lead, which is gone"):
        sandbox.call("stop", agent="bob")
    sandbox.call("end_teammate", agent="bob")
    assert not Process.find(bob["pid"])
    assert sandbox.status()["alerts"] == []


def test_a_lead_outside_tmux_is_reached_and_its_prompts_are_shown_but_not_pressed(sandbox, model):
    model.on(None, "Make the file", once_active(sandbox, "bob", tool("Bash", command="touch made.txt")))
    form_team(sandbox, in_tmux=False)
    assert sandbox.agent("team-lead")["pane"] is None
    assert "@bob" in "".join(sandbox.call("peek", agent="bob"))
    sandbox.call("say", text="Make the file", to="bob")
    (asked,) = sandbox.wait_for(lambda: list(decisions(sandbox).values()))
    assert not asked["answerable"]
    assert sandbox.controlroom("decide", asked["id"], "allow", check=False).returncode
    assert not (sandbox.project / "made.txt").exists()
