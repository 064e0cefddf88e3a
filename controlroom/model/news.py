"""Which decisions and alerts the user has yet to be notified of, at a pace that does not flood them."""

import math
from collections.abc import Iterable

from controlroom.model.records import HUB, name_of
from controlroom.model.room import Room
from controlroom.model.text import one_line

QUIET_SECONDS = 10.0  # what comes sooner after one notification waits for the next


def calls(room: Room) -> dict[str, str]:
    """The open decisions and alerts, in a line each."""
    decisions = {
        f"decision {d.id}": f"{name_of(d.agent or HUB)}: {d.summary}" for d in room.decisions.values()
    }
    return decisions | {f"alert {a.id}": a.message for a in room.alerts.values() if not a.dismissed}


class News:
    def __init__(self, told: Iterable[str] = ()) -> None:
        self.told = set(told)
        self._told_at = -math.inf

    def wait(self, room: Room, now: float) -> float | None:
        """Seconds until the user may be told what is new, or None if nothing is."""
        if calls(room).keys() <= self.told:
            return None
        return max(0.0, self._told_at + QUIET_SECONDS - now)

    def take(self, room: Room, now: float) -> tuple[str, str] | None:
        """A title and a text, one plain line each, for all that is new and still open."""
        open_now = calls(room)
        new = [text for key, text in open_now.items() if key not in self.told]
        self.told = set(open_now)
        if not new:
            return None
        self._told_at = now
        more = f" (and {len(new) - 1} more)" if len(new) > 1 else ""
        return f"controlroom {one_line(room.info.name, 40)}".strip(), one_line(new[0], 200) + more
