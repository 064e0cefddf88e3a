"""Every alert: what causes it, how long it takes, and that it clears by itself."""

import pytest

from controlroom.hub.serving.arguments import Arguments
from controlroom.model.records import Entry, Message
from controlroom.rules.actions import Dispatch
from controlroom.rules.engine import Engine
from tests.hub.test_operations import requests
from tests.rules.world import World

CASES = []


def raises(code, after, *words):
    """Registers a function that causes an alert, and returns what ends the cause."""
    return lambda cause: CASES.append(pytest.param(cause, code, after, words, id=cause.__name__)) or cause


@raises("never_reported", 60, "api has not reported", "Open its pane")
def no_sign_after_launch(world):
    api = world.agent("api", status="starting", heard_at=0)
    return lambda: world.set(api, status="idle")


@raises("hooks_silent", 3, "hooks of api", "doctor")
def transcript_grows_with_no_hook(world):
    api = world.agent("api", status="working", heard_at=0, wrote_at=world.now + 1)
    return lambda: world.set(api, heard_at=world.now)


@raises("hooks_silent", 3, "hooks of api")
def hooks_stop_coming(world):
    api = world.agent("api", status="working")
    world.wait(20)
    world.set(api, wrote_at=world.now)
    return lambda: world.set(api, heard_at=world.now)


@raises("unread", 60, "1 message for main", "there is a draft")
def message_not_read(world):
    message = world.mail("user", "main", "text", why="there is a draft")
    return lambda: world.set(message, state="read")


@raises("unread", 1800, "api is working")
def message_not_read_in_a_very_long_turn(world):
    world.agent("api", status="working")
    message = world.mail("coordinator", "api", "reply", state="delivered")
    return lambda: world.set(message, state="read")


@raises("mail_waiting", 3, "the user stopped api", "Resume")
def mail_for_an_agent_that_is_down(world):
    api = world.agent("api", status="stopped", stopped_by="user")
    world.mail("coordinator", "api")
    return lambda: world.set(api, status="starting")


@raises("mail_failed", 0, "from coordinator to main (Which one?)", "it never reached the agent")
def mail_given_up_on(world):
    message = world.mail("coordinator", "main", summary="Which one?")
    world.set(message, state="failed", attempts=3, why="it never reached the agent")
    world.wait()
    world.engine = Engine(world.room, world.now, pytest.fail)
    return lambda: world.put(message)


@raises("unanswered", 60, "coordinator has not answered main (Add refunds)")
def request_left_by_an_agent_that_waits_on_nothing(world):
    request = world.mail("main", "coordinator", state="read", summary="Add refunds")
    return lambda: world.set(request, state="answered")


@raises("unanswered", 60, "coordinator has not answered api")
def request_from_the_owner_of_all_that_an_agent_waits_for(world):
    world.agent("api")
    world.mail("main", "coordinator", state="read")
    world.task("1", "api", status="in_progress", creator="coordinator")
    world.task("2", "docs", blocked_by=["1"], creator="coordinator")
    request = world.mail("api", "coordinator", state="read")
    return lambda: (
        world.set(request, state="answered"),
        world.set(world.room.agents["api"], status="working"),
    )


@raises("check_failed", 0, "Task 1 (Step 1) is not complete: the check `tests` failed.", "2 failed.")
def check_fails_after_the_user_marked_the_task(world):
    world.agent("api", status="working")
    refusal = "the check `tests` failed.\nFF\n2 failed"
    task = world.task("1", "api", status="in_progress", marked_by="user", refusal=refusal)
    return lambda: world.set(task, marked_by="api", checking=True)


@raises("task_not_started", 3, "Task 1 (Step 1)", "spec.md is missing")
def missing_input(world):
    task = world.task("1", "coordinator", missing=["/p/spec.md"])
    return lambda: world.set(task, missing=[])


@raises("task_not_started", 3, "no coordinator is running")
def nobody_to_take_a_task(world):
    lead = world.set(world.room.agents["coordinator"], status="stopped", stopped_by="user")
    world.task("1")
    return lambda: world.set(lead, status="idle")


@raises("task_not_started", 60, "draft in its pane")
def fresh_agent_that_cannot_be_renewed(world):
    wiki = world.agent("wiki", fresh=True, spent=True)
    task = world.task("1", "wiki")
    return lambda: (
        world.set(task, status="in_progress", told_at=world.now),
        world.set(wiki, status="working"),
    )


@raises("task_not_started", 60, "alice is idle, even after a reminder")
def native_owner_ignores_its_reminder(world):
    world.team("alice", origin="own")
    task = world.task("1", "t/alice", team="t", told_at=world.now)
    return lambda: world.set(task, status="in_progress")


@raises("owner_died", 3, "task 1 (Step 1)", "the user stopped api", "Resume it")
def owner_stopped_by_the_user(world):
    api = world.agent("api", status="stopped", stopped_by="user")
    world.task("1", "api", status="in_progress")
    return lambda: world.set(api, status="starting")


@raises("owner_died", 60, "its lead stopped api")
def owner_stopped_in_the_middle(world):
    world.agent("api", status="stopped", stopped_by="lead")
    task = world.task("1", "api", status="in_progress")
    return lambda: world.set(task, status="cancelled")


@raises("owner_died", 3, "api is no longer in the team")
def owner_left_the_config(world):
    task = world.task("1", "api")
    return lambda: world.set(task, owner=None)


@raises("owner_died", 3, "alice is dead", "lead")
def native_owner_dies(world):
    world.set(world.team("alice")[1], status="dead")
    task = world.task("1", "t/alice", team="t", status="in_progress")
    return lambda: world.set(task, owner=None, status="pending")


@raises("chain_stalled", 60, "holds up task 2", "coordinator has not released it", "Merge topic")
def release_forgotten(world):
    first = world.task("1", status="completed", released=False, branch="topic")
    world.task("2", "coordinator", blocked_by=["1"], creator="coordinator")
    return lambda: world.set(first, released=True)


@raises("chain_stalled", 60, "it was cancelled")
def blocker_cancelled(world):
    world.task("1", status="cancelled")
    second = world.task("2", "coordinator", blocked_by=["1"])
    return lambda: world.set(second, blocked_by=[])


@raises("chain_stalled", 60, "Task 2 (Step 2) is ready", "alice is idle")
def native_step_does_not_fire(world):
    world.team("alice")
    world.task("1", team="t", status="completed")
    second = world.task("2", "t/alice", team="t", blocked_by=["1"])
    return lambda: world.set(second, status="in_progress")


@raises("task_failed", 0, "failed: No sources.", "holds up task 2")
def step_fails(world):
    first = world.task("1", status="failed", reason="No sources", creator="coordinator")
    world.task("2", blocked_by=["1"])
    return lambda: world.set(first, status="pending")


@raises("unmarked_done", 63, "api is idle", "outputs are there")
def outputs_written_and_nudge_ignored(world):
    world.agent("api")
    task = world.task("1", "api", status="in_progress", outputs=["a"], written=True, nudged_at=world.now)
    return lambda: world.set(task, status="completed")


@raises("task_stalled", 63, "outputs are not all there")
def nothing_written_and_nudge_ignored(world):
    api = world.agent("api")
    world.task("1", "api", status="in_progress", outputs=["a"], nudged_at=world.now)
    return lambda: world.set(api, status="working")


@raises("api_stalled", 3, "api stopped on an API error (rate_limit)", "told to continue")
def turn_ends_in_an_api_error(world):
    api = world.agent("api", error="rate_limit")
    world.task("1", "api", status="in_progress")
    return lambda: world.set(api, status="working", error=None)


@raises("api_stalled", 60, "its CLI is retrying")
def retries_go_on(world):
    api = world.agent("api", status="working", retrying=True)
    return lambda: world.set(api, retrying=False)


@raises("api_stalled", 660, "nothing from its model for 10m")
def model_never_answers(world):
    api = world.agent("api", status="working", wrote_at=world.now)
    return lambda: world.set(api, activity="Bash pytest")


@raises("context_full", 0, "context of api", "Compact")
def context_nearly_full(world):
    api = world.agent("api", status="working", context_tokens=185_000, context_window=200_000)
    return lambda: world.set(api, context_tokens=30_000)


def rally(world, turns, between=lambda: None):
    for turn in range(turns):
        between()
        world.mail(*("api", "docs")[:: 1 if turn % 2 else -1], "reply", state="read")


@raises("message_loop", 0, "api and docs keep answering each other")
def two_agents_in_a_loop_with_no_lead_to_wake(world):
    world.agent("api", parent=None), world.agent("docs", parent=None)
    rally(
        world,
        12,
        lambda: world.put(
            Entry(id="e", time=world.now, agent="api", kind="ran", text="send_message", talk=True)
        ),
    )
    return lambda: world.wait(60)


@raises("teammate_idle", 60, "alice is idle")
def watched_teammate_with_nothing_left(world):
    _, alice = world.team("alice")
    return lambda: world.set(alice, pinned=True)


@pytest.mark.parametrize(("cause", "code", "after", "words"), CASES)
def test_an_alert_comes_in_time_names_its_cause_and_clears(world, cause, code, after, words):
    end = cause(world)
    if after:
        assert world.alerts(after - 1) == []
    assert world.alerts(2) == [code]
    alert = world.alert(code)
    assert all(part in alert.message for part in words), alert.message
    for fix in alert.fixes:
        Arguments(requests()[fix["op"]]).parse(fix["args"])
    end()
    assert world.alerts(1) == []


def test_a_dismissed_alert_stays_hidden_until_its_cause_comes_again(world):
    api = world.agent("api", status="working", context_tokens=95, context_window=100)
    world.wait()
    world.set(world.alert("context_full"), dismissed=True)
    world.wait(100)
    assert world.alert("context_full").dismissed
    for tokens in (10, 95):
        world.set(api, context_tokens=tokens)
        world.wait(1)
    assert not world.alert("context_full").dismissed


def test_a_failure_that_was_dismissed_does_not_come_back_with_the_room(world):
    world.task("1", status="failed", reason="No")
    world.wait()
    world.set(world.alert("task_failed"), dismissed=True)
    for up in (False, True):
        world.set(world.room.info, up=up)
        world.wait(1)
    assert world.alert("task_failed").dismissed


def test_an_alert_outlives_the_hub_and_sleep_raises_none(world):
    world.mail("main", "coordinator", state="read")
    world.wait(30)
    world.sleep(8 * 3600)
    assert world.alerts(29) == []
    world.wait(2)
    before = world.alert("unanswered")
    world.engine = Engine(world.room, world.now, pytest.fail)
    assert world.alerts(1) == ["unanswered"] and world.alert("unanswered") == before


def test_a_coordinator_that_delegates_and_goes_idle_is_healthy(world):
    world.agent("api", status="working", activity="Bash pytest", wrote_at=world.now)
    world.agent("docs", status="stopped")
    world.agent("tests", status="waiting")
    world.mail("main", "coordinator", state="read")
    world.mail("coordinator", "main", "fyi", state="held")
    world.task("1", "api", status="in_progress", creator="coordinator")
    world.task("2", "docs", blocked_by=["1"], creator="coordinator")
    world.task("3", "tests", status="in_progress", creator="coordinator")
    world.choice("tests")
    world.mail("coordinator", "tests", "reply")
    assert world.alerts(3600) == []


def test_what_was_written_while_no_hub_listened_says_nothing_of_hooks(world):
    world.agent("api", status="working", heard_at=world.now - 50, launched_at=0, wrote_at=world.now - 1)
    assert world.alerts(100) == []


def test_a_long_exchange_with_work_in_it_is_no_loop(world):
    world.agent("api"), world.agent("docs")
    rally(
        world, 40, lambda: world.put(Entry(id="e", time=world.now, agent="api", kind="ran", text="Bash ls"))
    )
    assert world.alerts() == []


def test_a_rule_that_fails_stops_no_other_and_clears_nothing():
    world, errors = World(), []
    api = world.agent("api", context_tokens=95, context_window=100)
    world.wait()
    world.engine = Engine(world.room, world.now, errors.append)
    world.set(api, context_window="broken")
    world.task("1", "api")
    assert len(world.did(Dispatch)) == 1 and errors and world.alerts() == ["context_full"]


def test_a_pass_is_skipped_while_its_answer_cannot_change(world):
    api = world.agent("api", status="working")
    world.wait()
    last = world.engine.clock.now
    world.wait(100)
    world.now = last + 0.5
    world.set(api, activity="Bash ls", heard_at=world.now)
    world.put(Message(id="seen", time=world.now, sender="t/bob", to="t/alice", kind="text"))
    world.wait()
    assert world.engine.clock.now == last
