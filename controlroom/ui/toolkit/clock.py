"""Durations on screen, and when the first of them will next read differently."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from controlroom.model.text import span


class Clock:
    def __init__(self) -> None:
        self.due = math.inf
        self.skew = 0  # seconds that the clock which stamped what is being drawn is ahead of ours

    def now(self) -> float:
        return time.time() + self.skew

    def set_skew(self, skew: int) -> None:
        self.due += skew - self.skew
        self.skew = skew

    @contextmanager
    def skewed(self, skew: int) -> Iterator[None]:
        before = self.skew
        self.set_skew(skew)
        try:
            yield
        finally:
            self.set_skew(before)

    def steady(self) -> float:
        """Seconds from any start, for timing keys."""
        return time.monotonic()

    def label(self, when: float) -> str:
        """The time of day or, for what is older than one, the date. Five cells."""
        form = "%H:%M" if self.now() - when < 86400 else "%b%d"
        return time.strftime(form, time.localtime(when - self.skew))

    def since(self, then: float) -> str:
        seconds = max(0.0, self.now() - then)
        self._changes_in(_unit(seconds) - seconds % _unit(seconds))
        return span(seconds)

    def left(self, seconds: float) -> str:
        if seconds > 0:
            self._changes_in(seconds % _unit(seconds))
        return span(seconds)

    def _changes_in(self, seconds: float) -> None:
        """Whole seconds, so that many rows share one wake-up."""
        self.due = min(self.due, math.floor(self.now() + seconds) + 1)


def _unit(seconds: float) -> int:
    return 1 if seconds < 60 else 60 if seconds < 3600 else 3600
