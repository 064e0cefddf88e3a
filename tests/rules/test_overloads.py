"""An overload is retried for every member, whether or not it has a task."""

import pytest

from controlroom.rules.actions import Continue, GoOn


@pytest.mark.parametrize("name", ["main", "coordinator", "api"])
def test_an_agent_with_no_task_is_told_to_go_on_after_a_longer_pause_each_time(world, name):
    world.agent("api", pinned=name != "api")
    for retries, pause in enumerate([30, 60, 120]):
        world.set(world.room.agents[name], status="idle", error="server_error", retries=retries)
        assert world.wait(pause - 1) == []
        assert "will be told to continue" in world.alert("api_stalled").message
        assert world.wait(1) == [GoOn(name)]


def test_an_owner_is_told_once_and_an_agent_that_is_only_watched_never(world):
    world.agent("other", origin="watched", role="agent", parent=None, error="server_error")
    world.agent("api", error="server_error")
    world.task("1", "api", status="in_progress")
    assert [type(action) for action in world.wait(31)] == [Continue]


@pytest.mark.parametrize("error", ["usage_limit", "billing_error"])
def test_a_request_is_not_forgotten_with_an_agent_that_was_stopped_after_an_error(world, error):
    world.agent("api", status="stopped", stopped_by="down", error=error)
    world.mail("coordinator", "api", state="read")
    assert world.alerts(61) == ["unanswered"]
