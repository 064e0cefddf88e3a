"""Nudges, interrupted work, idle shutdown and native teams."""

import pytest

from controlroom.rules.actions import ApplyDefault, Ask, Check, Continue, Nudge, Start, Stop
from tests.rules.world import World


def nudged(world, seconds):
    return [(action.task.key, action.agent) for action in world.did(Nudge, seconds)]


@pytest.mark.parametrize("outputs", [[], ["a.md"]])
def test_an_idle_owner_is_nudged_once(world, outputs):
    world.agent("api")
    task = world.task("1", "api", status="in_progress", outputs=outputs, written=bool(outputs))
    assert nudged(world, 2) == []
    assert nudged(world, 1) == [("1", "api")]
    world.set(task, nudged_at=world.now)
    assert nudged(world, 100) == []


OUTSTANDING = {
    "a request": lambda world: world.mail("api", "coordinator", state="delivered"),
    "unread mail": lambda world: world.mail("coordinator", "api", "reply"),
    "a decision": lambda world: world.choice("api"),
    "background work": lambda world: world.set(world.room.agents["api"], background=1),
    "a busy worker": lambda world: world.agent("helper", parent="api", status="working"),
}


@pytest.mark.parametrize("cause", OUTSTANDING.values(), ids=OUTSTANDING)
def test_an_owner_that_waits_on_something_is_left_alone(world, cause):
    world.agent("api")
    world.task("1", "api", status="in_progress")
    cause(world)
    assert nudged(world, 50) == [] and world.alerts() == []


def test_an_owner_is_nudged_though_it_has_set_tasks_that_wait_for_its_own(world):
    world.agent("api")
    world.task("1", "coordinator", status="in_progress", creator="coordinator")
    world.task("2", "api", blocked_by=["1"], creator="coordinator")
    assert nudged(world, 3) == [("1", "coordinator")]


def test_a_nudge_never_restarts_what_the_user_interrupted(world):
    world.agent("api", interrupted=True)
    world.task("1", "api", status="in_progress")
    assert nudged(world, 59) == [] and world.alerts() == []
    assert nudged(world, 500) == [] and world.alerts() == ["task_stalled"]


def test_a_nudge_leaves_the_user_time_to_reply(world):
    world.agent("api", for_user=True)
    world.task("1", "api", status="in_progress")
    assert nudged(world, 59) == []
    assert nudged(world, 1) == [("1", "api")]


def test_a_task_being_checked_is_checked_and_nothing_else(world):
    world.agent("api")
    task = world.task("1", "api", status="in_progress", check="tests", checking=True)
    assert world.wait() == [Check(task)] and world.alerts(200) == []


def test_the_third_refusal_becomes_a_decision(world):
    world.agent("api", status="working")
    task = world.task("1", "api", status="in_progress", tries=2, refusal="a.md is empty")
    assert world.wait() == []
    world.set(task, tries=3)
    (ask,) = world.did(Ask)
    assert ask.decision.blocks == ["1"] and "a.md is empty" in ask.decision.details


def test_a_default_applies_only_at_a_deadline_and_sleep_does_not_count(world):
    world.choice("coordinator", default="Yes", time=world.now)
    timed = world.choice("coordinator", default="No", time=world.now, deadline=20)
    world.sleep(1000)
    assert world.wait(19) == []
    assert world.wait(1) == [ApplyDefault(timed, "No")]


def test_after_up_the_owner_of_an_open_task_is_resumed_and_told_once(world):
    api = world.agent("api", status="stopped", stopped_by="down")
    task = world.task("1", "api", status="in_progress")
    assert world.wait() == [Start("api")]
    world.set(api, status="starting", launched_at=world.now)
    assert world.wait() == [Continue("api", [task])]
    world.set(task, told_at=world.now)
    assert world.wait() == []


def test_after_a_rate_limit_the_owner_continues_with_back_off(world):
    api = world.agent("api")
    task = world.task("1", "api", status="in_progress")
    for retries, pause in enumerate([30, 60, 120]):
        world.set(task, retries=retries, told_at=world.now)
        world.set(api, status="idle", error="rate_limit")
        assert world.wait(pause - 1) == []
        assert [action.after_error for action in world.did(Continue, 1)] == [True]
    world.set(api, status="idle", error=None)
    world.wait()
    assert world.room.tasks["1"].retries == 0


def test_an_error_that_will_not_pass_is_not_retried(world):
    world.agent("api", error="authentication_failed")
    world.task("1", "api", status="in_progress")
    assert world.wait(2000) == []


def test_a_worker_that_is_done_counts_down_and_is_stopped_but_never_a_lead(world):
    api = world.agent("api")
    world.task("1", "coordinator", status="in_progress", checking=True)
    world.task("2", "api", blocked_by=["1"])
    world.mail("coordinator", "api", "fyi", state="held")
    world.wait()
    assert world.room.agents["api"].stops_at == world.now + 60
    assert world.did(Stop, 30) == []
    world.sleep(5000)
    assert world.did(Stop, 29) == []
    assert world.room.agents["api"].stops_at == pytest.approx(world.now + 1)
    assert world.did(Stop, 2) == [Stop("api")]
    world.set(api, status="working")
    assert world.did(Stop) == [] and world.room.agents["api"].stops_at is None


KEEPS = OUTSTANDING | {
    "a task under way": lambda world: world.task("1", "api", status="in_progress"),
    "a ready task": lambda world: world.task("1", "api"),
    "a request that it owes": lambda world: world.mail("coordinator", "api", state="read"),
    "a pin": lambda world: world.set(world.room.agents["api"], pinned=True),
    "no evidence": lambda world: world.set(world.room.agents["api"], status="unknown"),
    "adoption": lambda world: world.set(world.room.agents["api"], origin="adopted"),
    "an open native task": lambda world: (
        world.set(world.room.agents["api"], leads="t"),
        world.task("1", team="t"),
    ),
}


@pytest.mark.parametrize("cause", KEEPS.values(), ids=KEEPS)
def test_idle_shutdown_needs_proof_that_nothing_is_left(world, cause):
    world.agent("api")
    world.wait(30)
    cause(world)
    assert world.did(Stop, 100) == [] and world.room.agents["api"].stops_at is None


def test_under_our_own_agent_a_native_teams_ready_tasks_are_started(world):
    world.team("alice", "bob", origin="own")
    first = world.task("1", "t/alice", team="t", status="in_progress", checking=True)
    world.task("2", "t/bob", team="t", blocked_by=["1"])
    world.task("3", team="t", blocked_by=["1"])
    assert nudged(world, 100) == []
    world.set(first, status="completed", checking=False)
    assert nudged(world, 3) == [("t/2", "t/bob"), ("t/3", "lead")]


def test_finished_teammates_of_our_own_agent_are_shut_down(world):
    world.team("alice", "bob", origin="own")
    world.task("1", "lead", team="t", status="in_progress", checking=True)
    world.task("2", "t/bob", team="t", blocked_by=["1"])
    assert world.did(Stop, 61) == [Stop("t/alice")]


def test_in_a_watched_team_each_of_those_is_a_key_until_the_user_turns_them_on():
    world = World(up=False)
    world.team("alice", "bob", "carol")
    world.task("1", "t/alice", team="t")
    world.task("2", "t/bob", team="t", status="in_progress")
    assert world.wait(61) == []
    assert {alert.code: [fix["op"] for fix in alert.fixes] for alert in world.room.alerts.values()} == {
        "task_not_started": ["nudge_task", "manage_team"],
        "unmarked_done": ["complete_task", "nudge_task", "manage_team"],
        "teammate_idle": ["stop", "manage_team"],
    }
    world.set(world.room.info, managed_teams=["t"])
    assert [type(action) for action in world.wait(61)] == [Nudge, Nudge, Stop] and world.alerts() == []


def test_a_left_over_team_and_a_lone_session_raise_nothing(world):
    (lead,) = world.team()
    world.task("1", team="t")
    world.task("2", team="t", status="in_progress")
    assert world.alerts(200) == []
    world.team("alice")
    world.set(lead, status="dead")
    assert world.alerts(200) == []


def test_a_lead_may_name_an_owner_before_it_spawns_it(world):
    (lead,) = world.team(origin="own")
    world.set(lead, status="working")
    world.task("1", "t/alice", team="t", status="in_progress")
    assert world.alerts(100) == []
    world.set(lead, status="idle")
    assert world.alerts(3) == ["owner_died"]


def test_native_tasks_that_wait_for_busy_teammates_are_healthy(world):
    _, alice = world.team("alice", origin="own")
    world.set(alice, status="working")
    world.task("1", "t/alice", team="t", status="in_progress")
    world.task("2", "t/alice", team="t")
    world.task("3", team="t")
    assert world.wait(200) == [] and world.alerts() == []
