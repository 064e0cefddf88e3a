"""The rules on Claude Code's own teams: acting under our agents, and offering keys where we only watch."""

import json
import time

import pytest

from controlroom.errors import Refused
from tests.benchmarks.team_folders import TeamFolder
from tests.harness import tool
from tests.rules.test_real_agents import alerts_ever
from tests.teams import native
from tests.teams.native import TOOLS, spawn

CONFIG = """
[room]
idle_shutdown = 2
[agents.coordinator]
teams = true
args = ["--permission-mode", "acceptEdits"]
[checks]
tables = "grep -q table schema.sql"
"""


def mark(id, status):
    return tool("TaskUpdate", taskId=id, status=status)


def test_our_agents_teammates_are_gated_started_nudged_and_shut_down(sandbox, model):
    metadata = {"outputs": ["schema.sql"], "check": "tables"}
    model.on(
        None,
        "Build the service",
        TOOLS,
        tool("TaskCreate", subject="Design schema", description="Tables", metadata=metadata),
        tool("TaskCreate", subject="Build API", description="Endpoints"),
        tool("TaskUpdate", taskId="1", owner="alice", status="in_progress"),
        tool("TaskUpdate", taskId="2", addBlockedBy=["1"], owner="bob"),
        [spawn("alice"), spawn("bob")],
        "The team is running.",
    )
    schema = tool("Write", file_path=f"{sandbox.project}/schema.sql", content="create table")
    model.on(
        None, "You are alice.", TOOLS, mark("1", "completed"), schema, mark("1", "completed"), "Designed."
    )
    model.on(None, "Task 2 (Build API) is ready", TOOLS, mark("2", "in_progress"), "Built.")
    model.on(None, "Task 2 (Build API) is still open", mark("2", "completed"), "Marked.")
    native.script_shutdowns(model)

    sandbox.up(CONFIG)
    sandbox.call("say", text="Build the service")
    sandbox.wait_for(lambda: model.seen(None, "Task 2 (Build API) is still open"), timeout=60)
    sandbox.wait_for(lambda: [native.statuses(sandbox)[name] for name in ("alice", "bob")] == ["stopped"] * 2)

    assert model.seen(None, "schema.sql is missing") and model.seen(None, "The check `tables` is running")
    assert len(model.seen(None, "Task 2 (Build API) is ready")) == 1
    tasks = sandbox.status()["tasks"]
    assert [(task["status"], task["verified"]) for task in tasks] == [
        ("completed", True),
        ("completed", False),
    ]
    assert alerts_ever(sandbox) == []


def test_in_a_watched_team_nothing_happens_until_the_user_presses_a_key(sandbox):
    sandbox.write("controlroom.toml", "[room]\nalert_after = 1")
    team = TeamFolder(sandbox.home / ".claude", sandbox.project)
    team.config["createdAt"] = int(time.time() - 60) * 1000
    for name in ("alice", "bob"):
        team.join(name)
        team.record(name, team.receiving(team.letter("team-lead", "Hello")))
    team.lead(sandbox.open("sleep", "3600").pid)
    first = team.task(1, "Design", "in_progress", owner="alice", metadata={"outputs": ["schema.sql"]})
    team.task(2, "Build", owner="bob", blockedBy=["1"])
    inbox = team.folder / "inboxes/bob.json"

    def keys_of(code):
        found = sandbox.wait_for(lambda: [a for a in sandbox.status()["alerts"] if a["code"] == code], code)
        return {
            fix["op"]: fix["args"]
            for fix in sandbox.call("inspect", table="alert", key=found[0]["id"])["fixes"]
        }

    keys_of("task_stalled")
    with pytest.raises(Refused, match=r"schema\.sql is missing"):
        sandbox.call("complete_task", id="crew/1")
    sandbox.write("schema.sql", "create table")
    assert sandbox.call("complete_task", **keys_of("unmarked_done")["complete_task"])["verified"]
    assert json.loads(first.read_text())["status"] == "completed"

    keys = keys_of("chain_stalled")
    assert not inbox.exists() and "nudge_task" in keys
    sandbox.call("manage_team", **keys["manage_team"])
    sandbox.wait_for(lambda: inbox.exists() and "Task 2 (Build) is ready" in inbox.read_text())
