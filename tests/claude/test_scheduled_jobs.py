"""A job that an agent set itself is never ended silently."""

from tests.claude.team import ALONE
from tests.harness import room, tool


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
