"""When the next frame is drawn."""

import asyncio
import math
from collections.abc import Callable

from controlroom.ui.toolkit.clock import Clock

FRAME_SECONDS = 1 / 100


class FrameTimer:
    def __init__(self, clock: Clock, redraw: Callable[[], object], tick: Callable[[], object]) -> None:
        """`tick` is called when a duration that was drawn would read differently."""
        self._clock, self._redraw, self._tick = clock, redraw, tick
        self._next_frame = 0.0
        self._tick_due = math.inf
        self._soon: asyncio.Handle | None = None
        self._ticking: asyncio.Handle | None = None

    def soon(self) -> None:
        """Asks for a frame: at once when all is quiet, and in a burst for at most half of the time."""
        if self._soon is None:
            self._soon = asyncio.get_running_loop().call_at(self._next_frame, self._redraw)

    def draw(self, paint: Callable[[], None]) -> None:
        if self._soon:
            self._soon.cancel()
            self._soon = None
        loop = asyncio.get_running_loop()
        began = loop.time()
        paint()
        self._next_frame = loop.time() + max(FRAME_SECONDS, loop.time() - began)
        if self._clock.due != self._tick_due:
            self._tick_due = self._clock.due
            if self._ticking:
                self._ticking.cancel()
            self._ticking = loop.call_later(max(0, self._clock.due - self._clock.now()), self._ticked)

    def _ticked(self) -> None:
        self._clock.due = self._tick_due = math.inf
        self._tick()
