"""Cutting a turn short, with Esc in its pane."""

import asyncio
import time

from controlroom.drivers.base import NotNow
from controlroom.drivers.claude.delivery import Delivery
from controlroom.drivers.claude.pane import WHY_NOT
from controlroom.drivers.claude.turns import Turns
from controlroom.drivers.ports import Feed
from controlroom.errors import Refused

ESC, CTRL_C = "\x1b", "\x03"
RETURN_SECONDS, RETURN_LOOKS = 3, 6  # how long and how often to look for a prompt that returns to the box


async def interrupt(feed: Feed, delivery: Delivery, turns: Turns) -> None:
    name, turn = feed.agent.name, turns.latest
    if feed.agent.status != "working":
        raise Refused(f"{name} is not in the middle of a turn")
    screen = await delivery.look()
    try:
        if screen.showing not in ("empty", "draft"):
            raise NotNow(WHY_NOT[screen.showing])
        await delivery.press(ESC)
        if screen.inserting:
            await asyncio.sleep(0.3)
            if feed.agent.status == "working" and turns.latest is turn:
                await delivery.press(ESC)
        if turn and turn.pasted and screen.showing == "empty":
            await take_back_prompt(feed, delivery, turns)
    except NotNow as why:
        raise Refused(f"{name} cannot be interrupted now: {why}") from None


async def take_back_prompt(feed: Feed, delivery: Delivery, turns: Turns) -> None:
    """An early Esc, or a hook that blocks it, puts our paste back in the box, where it holds up all mail."""
    turn = turns.latest
    deadline = time.monotonic() + RETURN_SECONDS
    looks = 0
    while looks < RETURN_LOOKS and time.monotonic() < deadline and turns.latest is turn:
        await asyncio.sleep(0.05)
        if feed.agent.status == "idle":
            looks += 1
            if (await delivery.look()).showing == "draft":
                await delivery.press(CTRL_C)
                return
