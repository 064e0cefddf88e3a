"""Waiting out a usage limit, on the rules alone."""

import pytest

from controlroom.model.records import Account
from controlroom.model.usage import moment
from controlroom.rules.actions import Continue, Deliver, Dispatch, GoOn, Start, Stop
from controlroom.rules.engine import Engine
from controlroom.rules.usage_limits import GRACE


def limit(world, seconds=900, cli="claude", **fields):
    until = world.now + seconds
    return world.put(Account(cli=cli, title=cli.title(), limited_at=world.now, limited_until=until, **fields))


def cut_short(world, name="api", task="1", **fields):
    agent = world.agent(name, error="usage_limit", **fields)
    world.task(task, name, status="in_progress")
    return agent


def everything(world, seconds):
    """Every action of each second, and not only the last."""
    return [action for _ in range(seconds) for action in world.wait(1)]


def test_it_is_one_alert_however_much_it_holds_up(world):
    account = limit(world)
    cut_short(world, "api", "1")
    cut_short(world, "web", "2")
    world.agent("docs", status="stopped", stopped_by="idle")
    world.task("3", "docs")
    world.task("4")
    world.mail("coordinator", "web")
    world.mail("user", "main", "text")
    world.mail("api", "coordinator", state="read")
    assert everything(world, 200) == []
    assert world.alerts() == ["usage_limit"]
    until = moment(account.limited_until, world.now)
    assert f"until {until}. Waiting: 4 tasks and 2 messages" in world.alert("usage_limit").message
    assert all(f"until {until}" in task.waiting for task in world.room.tasks.values())
    assert all(f"until {until}" in m.why for m in world.room.messages.values() if m.unread)


def test_agents_on_another_cli_carry_on_and_get_the_slots(world):
    world.set(world.room.info, max_working=1)
    limit(world)
    world.agent("api", template="worker")
    world.mail("coordinator", "api")
    world.mail("controlroom", "api", "notice")
    world.agent("web", cli="codex", template="other")
    world.task("1")
    assert [(action.task.id, action.owner) for action in world.did(Dispatch)] == [("1", "web")]
    world.mail("coordinator", "web", "reply")
    assert [action.agent for action in world.did(Deliver)] == ["web"]


def test_a_worker_that_was_cut_short_is_not_shut_down_as_idle(world):
    limit(world)
    world.agent("api", error="usage_limit")
    world.agent("spare")
    assert {action.agent for action in everything(world, 70) if isinstance(action, Stop)} == {"spare"}


def test_at_the_reset_work_goes_on_once_and_its_mail_goes_along(world):
    limit(world, 10)
    api = cut_short(world)
    world.mail("coordinator", "api")
    assert everything(world, 10 + GRACE - 1) == []
    assert world.wait(1) == [GoOn("api")]
    assert world.alerts() == [] and world.room.tasks["1"].waiting == ""
    world.set(api, error=None)
    assert [type(action) for action in world.wait()] == [Deliver]


def test_time_asleep_counts_towards_the_reset(world):
    limit(world, 3600)
    cut_short(world)
    world.wait()
    world.sleep(8 * 3600)
    assert world.wait() == [GoOn("api")]


@pytest.mark.parametrize(("away", "expected"), [(10, []), (2000, [GoOn("api")])])
def test_a_new_hub_takes_up_the_wait(world, away, expected):
    limit(world)
    cut_short(world)
    world.wait()
    world.sleep(away)
    world.engine = Engine(world.room, world.now, world._fail)
    assert world.wait() == expected
    assert world.alerts() == ([] if expected else ["usage_limit"])


def test_an_agent_that_went_on_by_itself_is_not_told_to(world):
    limit(world, 5)
    api = cut_short(world)
    world.wait()
    world.set(api, status="working", error=None)
    assert everything(world, 20) == []


def test_work_that_was_cut_short_gets_its_slot_back_before_new_work(world):
    world.set(world.room.info, max_working=1)
    limit(world, 1)
    cut_short(world)
    world.agent("web")
    world.task("2", "web")
    assert world.wait(1 + GRACE) == [GoOn("api")]


def test_a_dialog_that_outlasts_the_limit_is_got_past(world):
    limit(world, 1)
    world.agent("api", limit_dialog=True, pinned=True)
    assert world.wait() == []
    assert world.wait(1 + GRACE) == [GoOn("api")]


def test_an_agent_that_is_only_watched_is_left_to_its_user(world):
    world.agent("other", origin="watched", role="agent", parent=None, error="usage_limit")
    assert everything(world, 100) == [] and world.alerts() == []
    assert world.alerts(100) == ["api_stalled"]


def test_the_keys_offer_only_templates_on_a_cli_with_room(world):
    world.set(world.room.info, template_clis={"worker": "claude", "builder": "codex", "script": "command"})
    limit(world)
    world.wait()
    assert [fix["op"] for fix in world.alert("usage_limit").fixes] == ["try_now"]
    cut_short(world)
    world.wait()
    assert [fix["args"].get("template") for fix in world.alert("usage_limit").fixes[1:]] == [
        "builder",
        "script",
    ]
    limit(world, cli="codex")
    world.wait()
    offered = {fix["args"].get("template") for alert in world.room.alerts.values() for fix in alert.fixes}
    assert offered == {None, "script"}


def test_mail_waits_a_moment_to_learn_which_kind_of_refusal_it_was(world):
    world.agent("api", error="rate_limit")
    world.mail("coordinator", "api")
    assert world.did(Deliver) == []
    assert world.did(Deliver, 3)


@pytest.mark.parametrize(
    ("error", "words", "retried"),
    [
        ("billing_error", "has no credit. Add credit", False),
        ("authentication_failed", "login or key was refused. Log in again", False),
        ("server_error", "overloaded or out of reach. It will be told to continue", True),
    ],
)
def test_each_other_failure_has_its_message_and_only_an_overload_is_retried(world, error, words, retried):
    world.agent("api", error=error)
    world.task("1", "api", status="in_progress")
    actions = everything(world, 100)
    assert words in world.alert("api_stalled").message
    assert any(isinstance(action, Continue | GoOn | Start) for action in actions) == retried
