"""Changing a task from the screen, and starting a worker."""

from dataclasses import replace

import pytest

from controlroom.errors import Refused
from tests.ui.rooms import agent, task, team

pytestmark = pytest.mark.anyio


def room(**first):
    return [
        *team(checks=["lint", "tests"], templates=["worker", "builder"]),
        agent("docs"),
        task(1, **{"subject": "退款", "description": "Old", "owner": "api"} | first),
        task(2, subject="[b]Schema"),
        task(3, 1, subject="Afterwards"),
    ]


def sent(s):
    return [(op, {name: value for name, value in args.items() if value is not None}) for op, args in s.acts]


async def test_keys_typed_ahead_change_every_field(screen):
    async with screen(room(), size=(80, 24)) as s:
        await s.press("escape", "4", "g", "e")
        await s.shows("退款", "● api", "[ ] #2 [b]Schema", "○ tests", "Goes first", "Outputs")
        assert "Afterwards" not in s.text()  # which would close a cycle
        text = [*"接口", "tab", "ctrl+j", *"q1", "tab"]
        lists = ["down", "tab", "space", "tab", "G", "tab", "space", "tab"]
        await s.press(*text, *lists, *"a.md", "ctrl+j", *"b c.md", "enter")
        changes = {"subject": "退款接口", "description": "Old\nq1", "owner": "docs", "blocked_by": ["2"]}
        assert sent(s) == [
            ("put_first", {"id": "1", "first": True}),
            ("update_task", {"id": "1", **changes, "outputs": ["a.md", "b c.md"], "check": "tests"}),
        ]
        await s.shows("Task 1 is saved", "4 Tasks")


async def test_only_what_was_changed_is_sent_and_a_refusal_loses_nothing(screen):
    async with screen(room()) as s:
        s.results["update_task"] = Refused("Not now")
        await s.press("escape", "4", "g", "e", "!")
        await s.put(task(1, subject="退款", description="An agent's", owner="api"))
        await s.press("enter")
        assert sent(s) == [("update_task", {"id": "1", "subject": "退款!"})]
        await s.shows("Not now. e brings your changes back")
        await s.press("e")
        await s.shows("退款!", "An agent's")
        await s.press("escape")
        await s.shows("Discard your changes?")
        await s.press("y", "e", "escape")
        await s.shows("4 Tasks")


async def test_retrying_reopening_and_giving_away(screen):
    async with screen(room(status="failed")) as s:
        await s.press("escape", "4", "g", "r", *"换个办法", "enter", "t", *"docs", "enter")
        await s.press("e")
        await s.shows("save and reopen")
        await s.press("ctrl+s")
        assert [args for _, args in sent(s)] == [
            {"id": "1", "status": "pending", "reason": "换个办法"},
            {"id": "1", "status": "pending", "owner": "docs"},
            {"id": "1", "status": "pending"},
        ]


async def test_a_native_task_has_no_form(screen):
    async with screen([*team(), task(1, team="crew")]) as s:
        await s.press("escape", "4", "e")
        await s.shows("only that team changes")


async def test_a_worker_is_started_from_a_template(screen):
    async with screen(room()) as s:
        s.results["start_agent"] = {"name": "builder-1", "status": "starting"}
        await s.put(replace(s.hub.store.room.info, template_descriptions={"builder": "Changes files"}))
        await s.press("escape", "3", "s")
        assert "Changes files" in s.row("builder")
        await s.press("down", "enter")
        assert s.acts == [("start_agent", {"template": "builder"})]
        await s.shows("builder-1: starting")


async def test_a_changed_config_is_shown_and_applied_as_shown(screen):
    async with screen(team(config_changed=True)) as s:
        s.results["config_changes"] = {"diff": "+ room.max_working = 5", "digest": "d"}
        s.results["apply_config"] = {"notes": [], "agents": []}
        await s.shows("controlroom.toml has changed · U shows how")
        await s.press("escape", "U")
        await s.shows("+ room.max_working = 5")
        await s.press("y")
        assert s.acts[-1] == ("apply_config", {"config": "d"})
