"""Seeded storms of keys, clicks, resizes and changes."""

import random
from dataclasses import replace

import pytest
from textual.events import MouseDown, MouseScrollDown, MouseScrollUp

from controlroom.errors import Refused
from controlroom.ui.actions import ACTIONS
from tests.ui import rooms

LEAVING = [key for action in ACTIONS if action.name in ("leave", "clear", "editor") for key in action.keys]
KEYS = [key for action in ACTIONS for key in action.keys if key not in LEAVING]
KEYS += ["escape"] * 12 + ["enter", "y", "0", "backspace", "你"] * 3
ASKED = ("doctor", "teams", "diff", "peek", "visit", "stop_done", "up", "adopt_preview", "complete_task")
ASKED += ("start_agent", "task_results", "files_named", "list_grants")


def change(dice, hub, step):
    room = hub.store.room
    blockers = dice.sample(range(1, 30), dice.randint(0, 3))
    status = dice.choice(["pending", "in_progress", "completed", "completed", "failed"])
    for record in dice.sample(
        [
            rooms.task(dice.randint(1, 25), *blockers, status=status, owner="api"),
            rooms.agent(f"w{dice.randint(1, 5)}", parent=f"w{dice.randint(1, 5)}"),
            rooms.permission(10 + step, "make " * dice.randint(1, 200)),
            rooms.choice(10 + step, "Why?", blocks=[str(id) for id in blockers]),
            rooms.message(10 + step, protocol=dice.random() < 0.5),
            rooms.said(step // 20, "```\na\n\n" * dice.randint(0, 9), streaming=dice.random() < 0.5),
            rooms.alert(10 + step, "trouble " * dice.randint(1, 40)),
        ],
        2,
    ):
        hub.store.put(record)
    if closable := [*room.decisions.values(), *room.alerts.values()]:
        gone = dice.choice(closable)
        hub.store.put(replace(gone, **{"cleared_at" if gone.TABLE == "alert" else "answered_at": rooms.NOW}))
    if dice.random() < 0.3:
        hub.store.drop(dice.choice([*room.agents.values(), *room.tasks.values()]))


@pytest.mark.anyio
@pytest.mark.parametrize("seed", range(2))
async def test_the_screen_stays_whole(screen, seed):
    dice = random.Random(seed)
    async with screen(rooms.orders(), size=(120, 30)) as s:
        s.results |= dict.fromkeys(ASKED, Refused("Not here"))
        for step in range(150):
            s.later(0.5)
            if dice.random() < 0.4:
                change(dice, s.hub, step)
            if dice.random() < 0.04:
                await s.pilot.resize_terminal(dice.randint(20, 150), dice.randint(6, 45))
            if dice.random() < 0.2:
                kind = dice.choice([MouseDown, MouseScrollDown, MouseScrollUp])
                await s.mouse(kind, dice.randrange(s.app.size.width), dice.randrange(s.app.size.height))
            await s.press(*dice.choices(KEYS, k=4))
            assert s.app.room.state.tasks.tasks == s.hub.store.room.tasks
            assert s.dialogs or s.app.ui.flash or "┏━ " in s.text()
