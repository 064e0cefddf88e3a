"""Runs and tasks that are left half done: by a failed step, a change in review or a usage limit."""

import pytest

from controlroom.errors import Refused
from controlroom.model.records import Schedule
from tests.drivers.team import Team, toml
from tests.harness import ApiError
from tests.harness.plans import CodexPlan
from tests.harness.puppets import PUPPET
from tests.harness.responses_api import shell
from tests.merging.workshop import BUILDER, shop  # noqa: F401
from tests.rules.world import World

NOTES = 'owner = "a"\nprompt = "Write"\noutputs = ["notes"]\n'


@pytest.mark.parametrize(("status", "code"), [("failed", "task_failed"), ("cancelled", "chain_stalled")])
def test_the_alert_of_a_step_that_ended_names_the_runs_that_it_holds_up(status, code):
    world = World()
    world.put(Schedule(name="news", tasks=["1", "2", "3"], next_at=world.now + 900))
    run = {"pipeline": "article", "schedule": "news"}
    world.task("1", status=status, **run)
    world.task("2", blocked_by=["1"], **run)
    world.task("3", blocked_by=["2"], **run)
    world.task("4", pipeline="article", queued_behind=["3"])
    world.wait(61)
    assert "Queued behind this run: task 4. The schedule news is skipped" in world.alert(code).message


def test_a_run_is_open_until_its_change_has_landed(shop):  # noqa: F811
    sandbox = shop.sandbox
    shop.open(f'[schedules.notes]\nevery = "1d"\n{NOTES}[[pipelines.more.steps]]\n{NOTES}', builders="a")
    sandbox.call("run_schedule", name="notes")
    shop.begin("1")
    shop.complete("1", "write notes 1")
    assert sandbox.call("schedules")[0]["last_result"] == "open"
    with pytest.raises(Refused, match="still open"):
        sandbox.call("run_schedule", name="notes")
    assert sandbox.call("run_pipeline", name="more", topic="tea")[0]["blocked"]

    shop.merge("1")
    assert sandbox.call("schedules")[0]["last_result"] == "completed"
    shop.begin("2")
    assert shop.sh("cat notes", "a") == "1"


def test_a_task_in_a_worktree_moves_with_its_work_and_only_to_a_worktree(shop):  # noqa: F811
    sandbox, codex = shop.sandbox, shop.sandbox.codex
    edit = shell("echo begun > half")
    codex.on("w", "Task 1: ", ["Half is written", edit], CodexPlan(sandbox).runs_out(86400))
    templates = f"[templates.plain]\n{PUPPET}[templates.builder]\n{BUILDER}"
    shop.up(toml("agents.w", cli="codex", worktree=True) + templates)
    shop.wait(shop.add("w"), status="in_progress")
    shop.wait_said("w", "Half is written")
    shop.alert("usage_limit")
    sandbox.wait_status("w", "idle")
    with pytest.raises(Refused, match="worktree = true"):
        sandbox.call("move_waiting_tasks", cli="codex", template="plain")
    (alert,) = sandbox.status()["alerts"]
    _, move = sandbox.call("inspect", table="alert", key=alert["id"])["fixes"]
    assert sandbox.call(move["op"], **move["args"]) == ["1"]

    brief = shop.begin("1")
    assert "Half is written" in brief and str(shop.folder("w")) not in brief
    assert shop.sh("git show HEAD:half", "builder-1") == "begun"
    shop.complete("1", "write rest 1")
    shop.merge("1")
    assert {"half", "rest"} <= set(shop.files())


def test_an_agent_with_no_task_goes_on_after_an_overload(sandbox):
    codex, team = sandbox.codex, Team(sandbox)
    codex.on("w", "Hello", ApiError(503, "server_is_overloaded"))
    codex.on("w", "The provider was overloaded", "Here again")
    sandbox.up(f"[room]\nalert_after = 4\n[agents.coordinator]\n{PUPPET}" + toml("agents.w", cli="codex"))
    team.say("w", "Hello")
    team.wait_said("w", "Here again")
    sandbox.wait_for(lambda: team.record("w")["retries"] == 0, "the count to start again")
    assert len(codex.seen("w", "The provider was overloaded")) == 1
