"""Agents that wait for each other, and agents that wait for something far off."""

import pytest

from controlroom.rules.actions import Nudge, Stop
from controlroom.rules.routing import owed_now


def answers(world, name):
    return sorted(owed_now(world.room, world.room.agents[name]))


def test_a_lead_answers_the_workers_that_it_waits_for_and_nobody_else(world):
    world.mail("main", "coordinator", state="read")
    for id, name in enumerate(["api", "docs"], 1):
        world.agent(name)
        world.task(str(id), name, status="in_progress", creator="coordinator")
    world.task("3", "coordinator", blocked_by=["1", "2"], creator="coordinator")
    world.mail("api", "coordinator", state="read")
    assert answers(world, "coordinator") == []
    world.mail("docs", "coordinator", state="read")
    assert answers(world, "coordinator") == ["api", "docs"]
    world.choice("coordinator")
    assert answers(world, "coordinator") == []


def test_a_circle_of_requests_is_broken(world):
    for name in "abc":
        world.agent(name)
    world.mail("a", "b", state="read")
    world.mail("b", "c", state="read")
    assert answers(world, "b") == []
    world.mail("c", "a", state="read")
    assert answers(world, "b") == ["a"] and world.alerts(60) == ["unanswered"] * 3


FAR_OFF = {
    "another's task": lambda world: world.task("2", "coordinator", status="in_progress", checking=True),
    "a release": lambda world: world.task("2", status="completed", released=False),
    "a choice": lambda world: world.choice("coordinator", blocks=["3"]),
}


@pytest.mark.parametrize("cause", FAR_OFF.values(), ids=FAR_OFF)
def test_an_owner_whose_helper_waits_for_others_is_left_alone(world, cause):
    world.agent("api")
    world.agent("helper", parent="api")
    world.task("1", "api", status="in_progress")
    world.task("3", "helper", creator="api", blocked_by=["2"])
    cause(world)
    assert world.did(Nudge, 50) == [] and world.alerts() == []


def test_a_fresh_agent_is_renewed_though_it_set_a_task_that_waits_for_its_next(world):
    world.agent("wiki", fresh=True, spent=True)
    world.task("1", "wiki")
    world.task("2", creator="wiki", blocked_by=["1"])
    assert world.wait() == [Stop("wiki", to_renew=True)]


def test_a_worker_stays_while_its_own_worker_has_background_work(world):
    world.agent("api")
    world.agent("helper", parent="api", background=1)
    assert world.did(Stop, 100) == []
