"""A job that an agent set itself is never ended silently, and hides no stall."""

import pytest

from controlroom.rules.actions import Nudge
from tests.claude.team import ALONE
from tests.harness import room, tool
from tests.rules.world import World


def test_the_restart_of_a_fresh_worker_says_that_its_job_will_not_run(team, sandbox, model):
    job = tool("CronCreate", cron="0 3 1 1 *", prompt="Tidy up", recurring=True, durable=True)
    model.on(
        "night",
        lambda request: "Plan the night" in request.news and not request.results,
        job,
        room("update_task", id="1", status="completed"),
        "Set.",
    )
    team.up(f"{ALONE}[agents.night]\nfresh = true\n")
    team.call("create_task", subject="Plan the night", owner="night")
    team.wait_for(lambda: team.record("night").scheduled == 1)
    assert team.alerts() == []
    team.call("create_task", subject="Something else", owner="night")
    team.hears("night", "Something else")
    assert "jobs_ended" in team.alerts()


@pytest.mark.parametrize(("has", "nudged"), [({"scheduled": 1}, True), ({"background": 1}, False)])
def test_a_job_for_later_does_not_excuse_resting_on_a_task(has, nudged):
    world = World()
    world.agent("night", **has)
    world.task("1", "night", status="in_progress")
    assert bool(world.did(Nudge, seconds=120)) == nudged
