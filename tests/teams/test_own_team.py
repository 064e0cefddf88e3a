"""`teams = true` on one of the room's own agents."""

import threading

import pytest

from controlroom.host.processes import Process
from tests.claude.test_own_setup import configure, hook
from tests.harness import Stream, tool
from tests.harness.puppets import PUPPET, Puppet
from tests.teams.native import MODES, TOOLS, chat, decisions, log, send, spawn, statuses


@pytest.mark.parametrize("mode", MODES)
def test_our_agents_teammates_are_shown_asked_about_gated_and_guarded(sandbox, model, mode):
    task = tool("TaskCreate", subject="Report", description="d", metadata={"outputs": ["report.md"]})
    complete = tool("TaskUpdate", taskId="1", status="completed")
    model.on(None, "Form a team", TOOLS, task, spawn("bob"), "Formed.")
    model.on(None, "idle_notification", "Heard a teammate.")
    model.on(
        None,
        "You are bob.",
        TOOLS,
        tool("TaskUpdate", taskId="1", owner="bob", status="in_progress"),
        send("stranger", "Psst"),
        complete,
        tool("Bash", command="echo done > report.md"),
        complete,
        "Reported.",
    )
    sandbox.up(
        f'[agents.coordinator]\nrole = "coordinator"\nteams = true\nargs = ["--teammate-mode", "{mode}"]\n'
    )
    sandbox.wait_status("coordinator", "idle")
    sandbox.controlroom("say", "Form a team")

    (decision,) = sandbox.wait_for(
        lambda: [d for d in decisions(sandbox).values() if d["kind"] == "permission"]
    )
    assert (decision["agent"], decision["details"]) == ("bob", "echo done > report.md")
    assert [task["status"] for task in sandbox.status()["tasks"]] == ["in_progress"]
    assert any(
        "report.md" in text and "missing" in text for r in model.requests for text in r.results.values()
    )
    assert model.seen(None, "messages go through the controlroom tool")
    sandbox.controlroom("decide", decision["id"], "allow")

    sandbox.wait_for(lambda: model.seen("coordinator", "Reported."))
    sandbox.wait_for(lambda: statuses(sandbox) == {"coordinator": "idle", "bob": "idle"})
    bob, status = sandbox.agent("bob"), sandbox.status()
    assert (bob["role"], bob["reports_to"]) == ("teammate", "coordinator")
    assert [(task["status"], task["verified"]) for task in status["tasks"]] == [("completed", True)]
    assert chat(sandbox) == ["Form a team", "Formed."]
    said = sandbox.call("history", view="chat", chat=f"{bob['team']}/bob") + sandbox.call(
        "history", view="coordinator", chat=f"{bob['team']}/bob"
    )
    assert [data["text"] for table, _, data in said if table == "entry"].count("Reported.") == 1
    assert status["alerts"] == status["decisions"] == []

    sandbox.controlroom("down")
    sandbox.wait_for(lambda: statuses(sandbox) == {"coordinator": "stopped", "bob": "stopped"})
    assert not (bob["pid"] and Process.find(bob["pid"]))


@pytest.mark.parametrize("mode", MODES)
def test_a_stop_hook_that_sends_a_lead_or_teammate_back_keeps_it_working(sandbox, model, mode):
    command = """! grep -q '"last_assistant_message":"early"' || { echo test it >&2; exit 2; }"""
    configure(sandbox, hooks={"Stop": hook(command), "SubagentStop": hook(command)})
    finish = threading.Event()
    sandbox.on_close.append(finish.set)
    model.on(None, "Form a team", TOOLS, spawn("bob"), "early")
    model.on(None, "You are bob.", "early")
    model.on(None, "test it", Stream("tested\n", finish, "and built"))
    sandbox.up(
        f'[agents.main]\n{PUPPET}[agents.coordinator]\nteams = true\nargs = ["--teammate-mode", "{mode}"]\n'
    )
    Puppet(sandbox, "main").send("coordinator", "Form a team")
    sandbox.wait_for(lambda: len(model.seen(None, "test it")) == 2)
    sandbox.wait_for(lambda: statuses(sandbox)["coordinator"] == statuses(sandbox).get("bob") == "working")
    assert log(sandbox, "reply") == []

    finish.set()
    sandbox.wait_for(lambda: statuses(sandbox)["coordinator"] == statuses(sandbox)["bob"] == "idle")
