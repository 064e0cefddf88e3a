"""Time as the rules see it."""

import math
from collections.abc import Hashable

from controlroom.model.room import Room

SOON = 3.0  # seconds: a state that lasts this long is not just the gap between two events


class Clock:
    """The present, for how long each condition has held, and when a rule's answer could next change.

    A condition holds for as long as every pass asks about it. Time asleep does not count.
    """

    def __init__(self, room: Room, now: float) -> None:
        self.now = self.started = now
        self.due = now
        self._room = room
        self._since: dict[Hashable, float] = {}
        self._before: dict[Hashable, float] = {}

    @property
    def patience(self) -> float:
        """The seconds for which something may be amiss before the user is told."""
        return self._room.info.alert_after

    @property
    def soon(self) -> float:
        return min(SOON, self.patience)

    def begin_pass(self, now: float) -> None:
        self.now, self.due = now, math.inf
        self._before, self._since = self._since, {}

    def wake_in(self, seconds: float) -> None:
        self.due = min(self.due, self.now + seconds)

    def left(self, since: float, seconds: float) -> float:
        """The seconds that remain of a timer that began at `since`. The rules run again when it ends."""
        left = seconds - self._room.age(since, self.now)
        if left > 0:
            self.wake_in(left)
        return left

    def past(self, since: float, seconds: float) -> bool:
        return self.left(since, seconds) <= 0

    def since(self, condition: Hashable) -> float:
        """When a condition began to hold. Asking says that it still does."""
        # A clock that was set back must not hold every timer up until it has caught up.
        began = self._since[condition] = min(self._before.get(condition, self.now), self.now)
        return began

    def restart(self, condition: Hashable) -> None:
        self._since.pop(condition, None)
        self.wake_in(0)

    def lasted(self, condition: Hashable, seconds: float) -> bool:
        return self.past(self.since(condition), seconds)
