"""Noticing that a turn is only retrying a failed request, which for minutes shows nowhere but in the pane."""

import asyncio
import time

lazy from controlroom.drivers.claude.observer import ClaudeObserver

LOOK_EVERY = 4.0  # seconds, while it works in silence


class Retries:
    def __init__(self, observer: ClaudeObserver) -> None:
        self._observer, self._feed = observer, observer.feed
        self._task: asyncio.Task[None] | None = None
        self._seen, self._seen_at = "", 0.0

    @property
    def why(self) -> str:
        """What the pane last said, unless the agent has been heard from since."""
        return self._seen if self._seen_at > self._last_sign() else ""

    def check(self) -> None:
        if (
            self._feed.agent.status == "working"
            and self._feed.agent.pane
            and (not self._task or self._task.done())
        ):
            self._task = self._feed.port.spawn(self._follow())

    def close(self) -> None:
        if self._task:
            self._task.cancel()

    def _last_sign(self) -> float:
        agent = self._feed.agent
        return max(agent.heard_at, agent.wrote_at, agent.since)

    async def _follow(self) -> None:
        while self._feed.agent.status == "working":
            await asyncio.sleep(LOOK_EVERY)
            agent, now = self._feed.agent, time.time()
            if agent.status == "working" and not agent.activity and now - self._last_sign() > LOOK_EVERY / 2:
                self._seen, self._seen_at = (await self._observer.delivery.look()).retry, now
                self._observer.report()
