"""How the hub keeps windows, limits and totals, and how the budget is read."""

import time
from dataclasses import replace

import pytest

from controlroom import config
from controlroom.api.usage import Usage
from controlroom.errors import Refused
from controlroom.hub.storage.store import Store
from controlroom.hub.usage import accounts
from controlroom.hub.usage.meter import UsageMeter
from controlroom.hub.usage.report import UsageReports
from controlroom.model.records import Agent, Message, Task
from controlroom.model.usage import cost_today, day_of, midnight

API = Agent(name="api", cli="claude")
WEB = Agent(name="web", cli="codex")


@pytest.fixture
def store(tmp_path):
    made = Store(tmp_path / "journal.db")
    yield made
    made.journal.close()


@pytest.fixture
def now(monkeypatch):
    """A list of the time, which the test may change."""
    moment = [midnight(1_800_000_000) + 12 * 3600]
    monkeypatch.setattr(time, "time", lambda: moment[0])
    return moment


def window(name, percent, resets_at):
    return {"name": name, "used_percent": percent, "resets_at": resets_at}


def until(store):
    return store.room.accounts["codex"].limited_until


def test_a_limit_with_no_reset_lasts_until_the_last_full_window_resets(store, now):
    accounts.note_windows(store, "codex", [window("5h", 40, now[0] + 50), window("7d", 100, now[0] + 900)])
    accounts.note_windows(store, "codex", [window("5h", 100, now[0] + 50)])
    accounts.note_limit(store, "codex", None, None)
    assert until(store) == now[0] + 900


def test_a_reset_that_is_unknown_or_overdue_is_not_tried_in_a_loop(store, now):
    accounts.note_limit(store, "codex", None, None)
    assert until(store) == now[0] + 900 and not store.room.accounts["codex"].reset_known
    accounts.note_limit(store, "codex", now[0] - 5, None)
    assert until(store) == now[0] + 60


def test_a_limit_that_ended_while_no_hub_ran_holds_nothing(store, now):
    accounts.note_limit(store, "codex", now[0] - 100, now[0] - 5000)
    assert store.room.accounts == {}


def test_only_an_answer_to_a_later_turn_ends_a_limit_early(store, now):
    meter = UsageMeter(store)
    meter.turn_started(WEB)
    now[0] += 1
    accounts.note_limit(store, "codex", now[0] + 900, None)
    meter.turn_answered(WEB)
    assert until(store)
    now[0] += 1
    meter.turn_started(WEB)
    meter.turn_answered(WEB)
    assert until(store) is None


def test_totals_go_to_the_day_the_agent_and_the_task_in_hand(store, now):
    meter, first_day = UsageMeter(store), day_of(now[0])
    first = Task(id="1", subject="First", owner="api", status="in_progress")
    store.put(first)
    meter.turn_started(API)
    meter.add(API, 100, 0.5)
    store.update(first, status="completed")
    store.put(replace(first, id="2"))
    store.put(Message(id="m1", time=0, sender="controlroom", to="api", kind="task", task="2", routed=True))
    meter.add(API, 10, 0.25)
    meter.add(WEB, 7, None)
    meter.add(replace(API, origin="watched"), 999, 9.0)
    now[0] += 86400
    meter.turn_started(API)
    store.drop(store.room.messages["m1"])
    meter.add(API, 1000, 2.0)

    report = UsageReports(store).usage(None, Usage(since=0))
    assert report["days"] == [
        {"day": first_day, "tokens": 117, "cost": 0.75},
        {"day": day_of(now[0]), "tokens": 1000, "cost": 2.0},
    ]
    assert [(row["agent"], row["tokens"], row["cost"]) for row in report["agents"]] == [
        ("api", 1110, 2.75),
        ("web", 7, None),
    ]
    assert [(row["task"], row["tokens"]) for row in report["tasks"]] == [("1", 110), ("2", 1000)]
    assert [(task.tokens_used, task.cost) for task in store.room.tasks.values()] == [(110, 0.75), (1000, 2.0)]
    assert cost_today(store.room, now[0]) == 2.0
    assert UsageReports(store).usage(None, Usage(since=midnight(now[0])))["total"]["tokens"] == 1000


@pytest.mark.parametrize(
    "line",
    ['usd_per_day = "$20"', "usd_per_day = 0", "usd_per_day = nan", "max_usage = 101", "max_usage = true"],
)
def test_a_bad_amount_is_refused_with_its_key_and_an_example(sandbox, line):
    sandbox.write("controlroom.toml", f"[budget]\n{line}\n")
    key = line.split()[0]
    with sandbox.inside(), pytest.raises(Refused, match=rf"budget\.{key}: .* as in {key} = \d+$"):
        config.load(sandbox.project)
