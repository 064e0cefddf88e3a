"""The budget, on the rules alone."""

from dataclasses import replace

import pytest

from controlroom.model.records import Account
from controlroom.model.usage import day_of, midnight
from controlroom.rules.actions import Ask, Deliver, Dispatch, Withdraw
from tests.rules.world import World


@pytest.fixture
def world():
    world = World(usd_per_day=20, max_usage=90)
    world.agent("api")
    return world


def spend(world, cost, cli="claude"):
    world.put(Account(cli=cli, title=cli.title(), day=day_of(world.now), cost_that_day=cost))


def fill(world, percent, seconds=600):
    window = {"name": "5h", "used_percent": percent, "resets_at": world.now + seconds}
    world.put(Account(cli="claude", title="Claude", windows=[window]))


def asked(world):
    """Opens the one decision that the rules ask for, as the hub would."""
    (ask,) = world.wait()
    assert isinstance(ask, Ask)
    return world.put(replace(ask.decision, id="9"))


def answer(world, decision, go_on):
    world.set(decision, answered_at=world.now)
    until = midnight(world.now, days_on=1)
    world.set(world.room.info, budget_answers={decision.ref: {"go_on": go_on, "until": until}})


def test_below_both_figures_tasks_start(world):
    spend(world, 19.99, "other")
    fill(world, 89)
    world.task("1", "api")
    assert world.did(Dispatch)


def test_past_the_days_cost_no_task_starts_and_one_decision_offers_to_go_on(world):
    spend(world, 12)
    spend(world, 8, "other")
    assert world.wait() == []
    world.agent("web", cli="codex")
    for id, owner in (("1", "api"), ("2", "web"), ("3", None), ("4", "coordinator")):
        world.task(id, owner)
    decision = asked(world)
    assert "today's budget of $20.00 is spent" in decision.summary and not decision.deadline
    assert world.wait(200) == [] and world.alerts() == []
    assert all("budget" in task.waiting for task in world.room.tasks.values())
    answer(world, decision, go_on=True)
    assert len(world.did(Dispatch)) == 4


def test_work_under_way_and_the_chat_continue(world):
    spend(world, 25)
    world.task("1", "api", status="in_progress")
    world.mail("coordinator", "api")
    world.mail("user", "main", "text")
    assert sorted((type(action), action.agent) for action in world.wait()) == [
        (Deliver, "api"),
        (Deliver, "main"),
    ]


def test_after_a_no_it_is_not_asked_again_and_tasks_start_the_next_day(world):
    spend(world, 25)
    world.task("1", "api")
    answer(world, asked(world), go_on=False)
    assert world.wait(5) == []
    assert [fix["op"] for fix in world.alert("over_budget").fixes] == ["go_past_budget"]
    world.sleep(86400)
    assert world.did(Dispatch) and world.alerts() == []
    spend(world, 25)
    assert asked(world)


def test_a_full_window_holds_back_its_own_cli_until_it_resets(world):
    fill(world, 90, seconds=30)
    world.task("1", "api")
    decision = asked(world)
    assert "5h window of Claude" in decision.summary
    world.agent("web", cli="codex")
    other = world.task("2", "web")
    assert [action.owner for action in world.wait()] == ["web"]
    world.set(other, status="completed")
    assert {type(action) for action in world.wait(31)} == {Dispatch, Withdraw}


def test_at_a_usage_limit_there_is_nothing_to_decide(world):
    fill(world, 100)
    world.set(world.room.accounts["claude"], limited_until=world.now + 600)
    world.task("1", "api")
    assert world.wait(5) == [] and world.alerts() == ["usage_limit"]
