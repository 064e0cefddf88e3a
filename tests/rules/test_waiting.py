"""Agents that wait for each other, and agents that wait for something far off."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from controlroom.rules.actions import Look, Nudge, Stop
from controlroom.rules.routing import owed_now
from tests.rules.world import World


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


def test_a_lead_that_waits_for_the_asker_only_by_way_of_a_blocker_answers_too(world):
    world.agent("api")
    world.task("1", "api", status="in_progress")
    world.task("2", creator="coordinator", blocked_by=["1"])
    world.mail("api", "coordinator", state="read")
    assert answers(world, "coordinator") == ["api"]


def test_owners_whose_tasks_wait_for_each_other_are_nudged(world):
    world.agent("api")
    world.task("1", "coordinator", status="in_progress")
    world.task("2", "api", status="in_progress", creator="coordinator")
    world.task("3", creator="api", blocked_by=["1"])
    assert {action.agent for action in world.did(Nudge, 3)} == {"api", "coordinator"}


_NAMES = st.sampled_from(["coordinator", "a", "b"])
_STATUSES = st.sampled_from(["pending", "in_progress", "completed", "failed", "cancelled"])
_TASKS = st.tuples(_STATUSES, st.none() | _NAMES, st.just("user") | _NAMES, st.sets(st.integers(0, 2)))


@settings(max_examples=300)
@given(st.lists(_TASKS, max_size=4), st.sets(st.tuples(_NAMES, _NAMES), max_size=3), st.booleans())
def test_where_all_are_idle_and_work_is_open_something_happens(tasks, requests, fresh):
    world = World(alert_after=1)
    world.agent("a", fresh=fresh, spent=True, pinned=True)
    world.agent("b", parent="a", template="worker", pinned=True)
    for id, (status, owner, creator, before) in enumerate(tasks):
        blockers = [str(other) for other in before if other < id]
        task = world.task(str(id), owner, creator=creator, blocked_by=blockers, released=id % 2 == 0)
        if status != "in_progress" or (owner and world.room.ready(task)):
            world.set(task, status=status, told_at=world.now - 1)
    for sender, to in sorted(requests):
        if sender != to:
            world.mail(sender, to, state="read")
    if world.room.messages or any(task.open for task in world.room.tasks.values()):
        assert [action for action in world.wait(3) if not isinstance(action, Look)] or world.alerts()
