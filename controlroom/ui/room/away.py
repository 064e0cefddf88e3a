"""Noticing that the user was away, and the digest that greets them."""

import asyncio
from contextlib import suppress

from controlroom.api.screen import Digest, DigestLines, Seen
from controlroom.errors import Refused
from controlroom.model.text import span
from controlroom.ui.room.requests import HubRequests
from controlroom.ui.room.state import RoomState
from controlroom.ui.toolkit.context import ViewContext
from controlroom.ui.toolkit.dialog import DialogStack
from controlroom.ui.toolkit.lines import Line, brief, hanging, joined, wrap
from controlroom.ui.toolkit.questions import Reader

AWAY_SECONDS = 600
REPORT_SECONDS = 60  # how often the hub hears that the user is here
_LISTED = 12


class AwayDigest:
    def __init__(self, ui: ViewContext, state: RoomState, hub: HubRequests) -> None:
        self._ui, self._state, self._hub = ui, state, hub
        self.banner: Line = ()
        self._here_at = self._reported_at = self._left_at = 0.0

    def opened(self) -> None:
        self._here_at = self._left_at = self._state.room.info.seen_at or self._ui.clock.now()
        self.touched(reading_reports=False)

    def touched(self, *, reading_reports: bool) -> None:
        """The user pressed a key or clicked."""
        state = self._state
        if not state.loaded or state.outage:
            return
        now = self._ui.clock.now()
        last = max(self._here_at, state.room.info.seen_at)  # they may have been at another screen
        if now - last >= AWAY_SECONDS:
            self._left_at = last
            self._hub.ask(Digest(since=last, team=state.team), then=self._greet)
        self._here_at = now
        if not self._ui.read_only and (reading_reports or now - self._reported_at >= REPORT_SECONDS):
            self._reported_at = now
            self._hub.ask(Seen(reports=reading_reports))

    def dismiss(self) -> None:
        self.banner = ()

    def show(self, dialogs: DialogStack) -> None:
        self.dismiss()
        reader = Reader(dialogs, f"In the last {span(self._ui.clock.now() - self._left_at)}")
        reader.widest = 90
        reader.open()
        self._hub.ask(
            Digest(since=self._left_at, team=self._state.team),
            then=lambda digest: reader.show(lambda width: _lines(digest, width)),
            failed=reader.fail,
        )

    async def leave(self) -> None:
        recent = self._ui.clock.now() - self._here_at < REPORT_SECONDS
        if recent and not self._ui.read_only:
            with suppress(Refused, TimeoutError):
                await asyncio.wait_for(self._hub.call(Seen()), 0.5)

    def _greet(self, digest: DigestLines) -> None:
        counts = [(f"{len(items)} {name}", role) for name, items, _, role in reversed(_parts(digest))]
        if counts:
            self.banner = (
                (f" Away {span(self._ui.clock.now() - self._left_at)}: ", "bold"),
                *joined(counts),
                (f"  {self._ui.keymap.key('digest')}", "key"),
                (" shows them", "muted"),
            )


def _parts(digest: DigestLines) -> list[tuple[str, list[str], str, str]]:
    """The name, lines, mark and colour of each part that has any lines."""
    parts = [
        ("waiting", digest["waiting"], "◆", "warn"),
        ("failed", digest["failed"], "✗", "bad"),
        ("finished", digest["finished"], "✓", "good"),
    ]
    return [part for part in parts if part[1]]


def _lines(digest: DigestLines, width: int) -> list[Line]:
    lines: list[Line] = []
    for name, items, mark, role in _parts(digest):
        lines += [(), ((f"{name.title()} ({len(items)})", "bold"),)]
        for item in items[:_LISTED]:
            lines += hanging(((f"{mark} ", role),), wrap(brief(item), width - 2))
        if len(items) > _LISTED:
            lines.append(((f"  and {len(items) - _LISTED} more", "muted"),))
    return lines[1:] or wrap("Nothing finished, nothing failed, and nothing waits for you.", width)
