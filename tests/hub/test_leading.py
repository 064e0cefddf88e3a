"""A lead's tools for the agents below it, and what the next owner of a task is told, through a real hub."""

import json
import os
import signal
from pathlib import Path

import pytest

from controlroom.errors import Refused
from tests.harness.puppets import Puppet, team
from tests.rules.test_completion import letter


def codes(sandbox):
    return [alert["code"] for alert in sandbox.status()["alerts"]]


def kill(sandbox, name):
    os.kill(sandbox.wait_status(name, "unknown", "idle", "working")["pid"], signal.SIGKILL)
    sandbox.wait_status(name, "dead")


def on_task(sandbox, lead, owner):
    """Gives an agent a task, and returns it once it has read the brief."""
    lead.call("create_task", subject="Schema", owner=owner)
    sandbox.wait_for(lambda: sandbox.status()["tasks"][-1]["status"] == "in_progress")
    worker = Puppet(sandbox, owner)
    letter(worker)
    return worker


def test_a_lead_mends_two_deaths_and_the_third_is_the_users(sandbox, puppet):
    lead = puppet("coordinator")
    on_task(sandbox, lead, "api")
    for _ in range(2):
        kill(sandbox, "api")
        assert "api died" in letter(lead) and codes(sandbox) == []
        assert lead.call("resume_agent", name="api")["status"] == "starting"
        assert "Your work on task 1 (Schema) was interrupted" in letter(Puppet(sandbox, "api"))
    kill(sandbox, "api")
    assert "third time" in letter(lead) and "agent_died" in codes(sandbox)
    with pytest.raises(Refused, match="only the user resumes it"):
        lead.call("resume_agent", name="api")
    assert lead.call("stop_agent", name="api")["status"] == "dead"
    sandbox.controlroom("resume", "api")
    assert "agent_died" not in codes(sandbox)


def test_a_lead_acts_only_below_itself_and_never_resumes_what_the_user_stopped(sandbox, puppet):
    lead, api = puppet("coordinator"), puppet("api")
    for op in ("inspect_agent", "interrupt_agent", "resume_agent"):
        for name in ("api", "docs", "coordinator"):
            with pytest.raises(Refused, match="only to the agents below you"):
                api.call(op, name=name)
    sandbox.call("stop", agent="api", force=True)
    lead.call("stop_agent", name="api")
    with pytest.raises(Refused, match="The user stopped api"):
        lead.call("resume_agent", name="api")
    assert lead.call("inspect_agent", name="api")["why"] == "by the user"

    lead.call("resume_agent", name="linter")  # which is two levels down
    kill(sandbox, "linter")
    assert "agent_died" in codes(sandbox)  # since its own lead is stopped
    assert lead.call("stop_agent", name="linter")["status"] == "stopped"
    sandbox.wait_for(lambda: "agent_died" not in codes(sandbox))


def test_a_loop_is_seen_inspected_and_handed_on_with_an_account(sandbox, puppet):
    sandbox.run("git", "init", "-q")
    lead = puppet("coordinator")
    api = on_task(sandbox, lead, "api")
    sandbox.write("schema.sql", "create table")
    api.call("report", text="The table is there; now the tests.", running="Edit schema.sql")
    for _ in range(11):
        api.call("report", running="pytest -x", failed=True)
    api.controlroom("report", "--running", "pytest -x", "--failed")
    assert "api keeps running one call that fails: pytest -x" in letter(lead)
    assert sandbox.agent("api")["trouble"] == "repeats a failing call" and codes(sandbox) == []

    report = json.loads(lead.controlroom("agent", "inspect", "api", "--json").stdout)
    assert report["recent_calls"] == ["Edit schema.sql", "pytest -x (failed 12 times)"]
    assert (report["status"], report["tasks"]) == ("working", ["1 (Schema)"])
    assert "schema.sql" in report["changed_files"]
    assert "Last words: The table is there" in sandbox.controlroom("agent", "inspect", "api").stdout

    lead.call("update_task", id="1", owner="docs")
    brief = letter(Puppet(sandbox, "docs"))
    assert "api has worked on this task already" in brief and "The table is there" in brief
    assert "- pytest -x (failed 12 times)" in brief


def test_the_words_of_a_worker_that_rests_on_its_task_go_to_its_lead(sandbox):
    sandbox.up(team("alert_after = 1", api=""))
    lead = Puppet(sandbox, "coordinator")
    api = on_task(sandbox, lead, "api")
    api.rest("Which database should I use?")
    assert "is still open" in letter(api)
    api.rest("I am waiting for that answer.")
    assert "It said: Which database should I use?\nThen it said: I am waiting" in letter(lead)
    assert "Which database should I use?" in sandbox.controlroom("status").stdout
    sandbox.wait_for(lambda: "unmarked_done" in codes(sandbox))


def test_whoever_takes_over_from_a_dead_worker_starts_from_its_work_committed_or_not(sandbox):
    sandbox.run("git", "init", "-q")
    sandbox.run("git", "commit", "-qm", "First", "--allow-empty")
    sandbox.up(team(api="worktree = true", docs="worktree = true"))
    lead = Puppet(sandbox, "coordinator")
    on_task(sandbox, lead, "api")
    first = Path(sandbox.agent("api")["cwd"])
    sandbox.write(first / "schema.sql", "committed")
    sandbox.run("git", "add", "-A", cwd=first)
    sandbox.run("git", "commit", "-qm", "Schema", cwd=first)
    sandbox.write(first / "index.sql", "half done")
    kill(sandbox, "api")
    changed = lead.call("inspect_agent", name="api")["changed_files"]
    assert changed == ["index.sql (uncommitted)", "schema.sql"]

    lead.call("update_task", id="1", owner="docs")
    sandbox.wait_for(lambda: sandbox.status()["tasks"][0]["status"] == "in_progress")
    assert "It has the work so far" in letter(Puppet(sandbox, "docs"))
    second = Path(sandbox.agent("docs")["cwd"])
    assert (second / "schema.sql").read_text() == "committed"
    assert (second / "index.sql").read_text() == "half done"
