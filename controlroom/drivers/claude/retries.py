"""Noticing that a turn is only retrying a failed request, which for minutes shows nowhere but in the pane."""

import asyncio
import time
from collections.abc import Callable

from controlroom.drivers.claude.delivery import Delivery
from controlroom.drivers.ports import Feed

LOOK_EVERY = 4.0  # seconds, while it works in silence


class Retries:
    def __init__(self, feed: Feed, delivery: Delivery, report: Callable[[], None]) -> None:
        self._feed, self._delivery, self._report = feed, delivery, report
        self._task: asyncio.Task[None] | None = None
        self._seen, self._seen_at = "", 0.0

    @property
    def why(self) -> str:
        """What the pane last said, unless the agent has been heard from since."""
        return self._seen if self._seen_at > self._last_sign_of_life() else ""

    def check(self) -> None:
        agent = self._feed.agent
        following = self._task is not None and not self._task.done()
        if agent.status == "working" and agent.pane and not following:
            self._task = self._feed.port.spawn(self._follow())

    def close(self) -> None:
        if self._task:
            self._task.cancel()

    def _last_sign_of_life(self) -> float:
        agent = self._feed.agent
        return max(agent.heard_at, agent.wrote_at, agent.since)

    async def _follow(self) -> None:
        while self._feed.agent.status == "working":
            await asyncio.sleep(LOOK_EVERY)
            agent, now = self._feed.agent, time.time()
            if (
                agent.status == "working"
                and not agent.activity
                and now - self._last_sign_of_life() > LOOK_EVERY / 2
            ):
                self._seen, self._seen_at = (await self._delivery.look()).retry, now
                self._report()
