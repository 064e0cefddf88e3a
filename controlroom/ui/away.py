"""Noticing that the user was away, and the digest that greets them."""

from __future__ import annotations

import asyncio
from contextlib import suppress

from controlroom.errors import Refused
from controlroom.model.text import span
from controlroom.ui.dialogs.base import Reader
from controlroom.ui.lines import Line, brief, hanging, joined, wrap
lazy from controlroom.ui.desk import Desk

AWAY_SECONDS = 600
REPORT_SECONDS = 60  # how often the hub hears that the user is here
_PARTS = {"waiting": ("◆", "warn"), "failed": ("✗", "bad"), "finished": ("✓", "good")}
_LISTED = 12


class Away:
    def __init__(self, desk: Desk) -> None:
        self.desk = desk
        self.banner: Line = ()
        self._here_at = self._reported_at = self._left_at = 0.0

    def opened(self) -> None:
        self._here_at = self.desk.room.info.seen_at or self.desk.clock.now()
        self._left_at = self._here_at
        self.touched()

    def touched(self) -> None:
        """The user pressed a key or clicked."""
        desk = self.desk
        if not desk.loaded or desk.offline:
            return
        now = desk.clock.now()
        last = max(self._here_at, desk.room.info.seen_at)  # they may have been at another screen
        if now - last >= AWAY_SECONDS:
            self._left_at = last
            desk.call("digest", {"since": last, "team": desk.team}, then=self._greet)
        self._here_at = now
        reports = desk.panel is desk.coordinator and desk.coordinator.unread() > 0
        if not desk.read_only and (reports or now - self._reported_at >= REPORT_SECONDS):
            self._reported_at = now
            desk.call("seen", {"reports": reports})

    def dismiss(self) -> None:
        self.banner = ()

    def show(self) -> None:
        self.dismiss()
        reader = Reader(self.desk, f"In the last {span(self.desk.clock.now() - self._left_at)}")
        reader.widest = 90
        reader.load("digest", {"since": self._left_at, "team": self.desk.team}, _digest)

    async def leave(self) -> None:
        recent = self.desk.clock.now() - self._here_at < REPORT_SECONDS
        if recent and not self.desk.read_only:
            with suppress(Refused, TimeoutError):
                await asyncio.wait_for(self.desk.link.call("seen"), 0.5)

    def _greet(self, digest: dict[str, list[str]]) -> None:
        counts = [(f"{len(digest[p])} {p}", role) for p, (_, role) in reversed(_PARTS.items()) if digest[p]]
        if counts:
            away = f" Away {span(self.desk.clock.now() - self._left_at)}: "
            self.banner = (
                (away, "bold"),
                *joined(counts),
                (f"  {self.desk.keymap.key('digest')}", "key"),
                (" shows them", "muted"),
            )


def _digest(digest: dict[str, list[str]], width: int) -> list[Line]:
    lines: list[Line] = []
    for part, (mark, role) in _PARTS.items():
        if items := digest[part]:
            lines += [(), ((f"{part.title()} ({len(items)})", "bold"),)]
            for item in items[:_LISTED]:
                lines += hanging(((f"{mark} ", role),), wrap(brief(item), width - 2))
            if len(items) > _LISTED:
                lines.append(((f"  and {len(items) - _LISTED} more", "muted"),))
    return lines[1:] or wrap("Nothing finished, nothing failed, and nothing waits for you.", width)
