"""The task tools, through a real hub, with agents that the test plays."""

import json

import pytest

from controlroom.errors import Refused
from tests.harness.puppets import Puppet, team


def task(sandbox, id):
    return sandbox.call("inspect", table="task", key=id)


def test_bad_tasks_are_refused_by_name_and_leave_nothing(sandbox):
    sandbox.up(team(api="") + '[checks]\ntests = "true"\n')

    def refusal(*words):
        done = sandbox.controlroom("task", *words, check=False)
        assert done.returncode and done.stderr.count("\n") == 1, done
        return done.stderr

    assert sandbox.controlroom("task", "add", "设计 [b]schema", "--owner", "api").stdout == "1\n"
    assert sandbox.controlroom("task", "add", "Build", "--blocked-by", "#1", "--owner", "api").stdout == "2\n"
    assert "no task '9'" in refusal("add", "x", "--blocked-by", "9")
    assert "cycle: 1 waits for 2 waits for 1" in refusal("update", "1", "--blocked-by", "2")
    for fields, words in [
        ({"subject": " "}, "needs a subject"),
        ({"owner": "nobody"}, "no agent 'nobody'"),
        ({"owner": "main"}, "takes no tasks"),
        ({"owner": "worker"}, "is a template"),
        ({"check": "rm -rf ."}, "goes by its name: tests"),
        ({"outputs": ["a\0b"]}, "is not a path"),
        ({"description": "x" * 50_001}, "Put it in a file"),
    ]:
        with pytest.raises(Refused, match=words):
            sandbox.call("create_task", **{"subject": "x"} | fields)
    for fields, words in [
        ({"blocked_by": ["2"]}, "cycle: 2 waits for 2"),
        ({"status": "completed"}, "while it waits for task 1"),
        ({"status": "failed"}, "Say why"),
    ]:
        with pytest.raises(Refused, match=words):
            sandbox.call("update_task", id="2", **fields)

    listed = json.loads(sandbox.controlroom("task", "list", "--json").stdout)
    assert [(t["id"], t["subject"], t["blocked"]) for t in listed] == [
        ("1", "设计 [b]schema", False),
        ("2", "Build", True),
    ]
    sandbox.controlroom("task", "update", "2", "--blocked-by", "", "--output", sandbox.project / "a/../b.md")
    assert (task(sandbox, "2")["blocked_by"], task(sandbox, "2")["outputs"]) == ([], ["b.md"])


def test_an_agent_changes_only_its_own_tasks_and_cannot_ease_them(sandbox):
    sandbox.up(team(api="", docs=""))
    main, lead, api, docs = (Puppet(sandbox, name) for name in ("main", "coordinator", "api", "docs"))
    lead.call("create_task", subject="Build", owner="api", outputs=["api.py"])
    assert "Task 1: Build" in sandbox.wait_for(api.read)[0]["text"]

    for agent, op, fields, words in [
        (main, "create_task", {"subject": "x"}, "not for the main agent"),
        (docs, "create_task", {"subject": "x", "owner": "api"}, "only to yourself and those below"),
        (docs, "update_task", {"id": "1", "status": "completed"}, "It is api's"),
        (docs, "claim_task", {"id": "1"}, "already api's"),
        (api, "update_task", {"id": "1", "outputs": [], "status": "completed"}, "drop its outputs"),
        (api, "update_task", {"id": "1", "status": "cancelled"}, "cancel it"),
        (api, "update_task", {"id": "1", "owner": "docs"}, "only to yourself and those below"),
        (api, "release_task", {"id": "1"}, "Only a completed task"),
    ]:
        with pytest.raises(Refused, match=words):
            agent.call(op, **fields)

    lead.call("update_task", id="1", description="Use REST")
    assert "Use REST" in api.read()[0]["text"]
    lead.call("update_task", id="1", owner="docs")
    assert "went to docs. Do no more work" in api.read()[0]["text"]
    assert "Use REST" in sandbox.wait_for(docs.read)[0]["text"]

    docs.call("update_task", id="1", status="failed", reason="No spec")
    assert [(m["kind"], m["text"]) for m in lead.read()] == [("notice", "Task 1 (Build) failed.\nNo spec")]
    with pytest.raises(Refused, match="already failed"):
        docs.call("update_task", id="1", status="completed")
    lead.call("update_task", id="1", status="pending")
    assert sandbox.wait_for(docs.read)[0]["kind"] == "task"
    assert lead.call("update_task", id="1", status="cancelled")["status"] == "cancelled"
    assert "was cancelled" in docs.read()[0]["text"]
    with pytest.raises(Refused, match="only whoever set it"):
        docs.call("update_task", id="1", status="pending")


def test_of_two_claims_one_wins_and_a_blocked_task_cannot_be_claimed(sandbox):
    sandbox.up(team(a="", b=""))
    rivals = [Puppet(sandbox, name) for name in "ab"]
    sandbox.call("create_task", subject="First")
    sandbox.call("create_task", subject="Second", blocked_by=["1"])
    with pytest.raises(Refused, match="blocked: it waits for task 1"):
        rivals[0].call("claim_task", id="2")

    for rival in rivals:
        rival.begin("claim_task", id="1")
    outcomes = {}
    for rival in rivals:
        try:
            outcomes[rival.name] = rival.finish()["brief"]
        except Refused as error:
            outcomes[rival.name] = str(error)

    winner = task(sandbox, "1")["owner"]
    assert outcomes.pop(winner).startswith("Task 1: First")
    assert list(outcomes.values()) == [f"Task 1 is already {winner}'s"]
    assert "No task is ready" in rivals[0].controlroom("task", "claim", check=False).stderr


def test_an_owner_cannot_ease_its_task_by_handing_it_on(sandbox):
    sandbox.up(team(api="", helper='reports_to = "api"'))
    sandbox.call("create_task", subject="Build", owner="api", outputs=["out.txt"])
    api = Puppet(sandbox, "api")
    sandbox.wait_for(api.read)
    assert api.call("update_task", id="1", owner="helper")["owner"] == "helper"
    for change in ({"outputs": []}, {"status": "cancelled"}):
        with pytest.raises(Refused, match="only whoever set it"):
            api.call("update_task", id="1", **change)
    assert api.call("update_task", id="1", owner="api")["owner"] == "api"
