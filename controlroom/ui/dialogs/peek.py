"""An agent's pane, live and read-only."""

from __future__ import annotations

import asyncio
import re

from rich.console import Console
from rich.style import Style
from rich.text import Text

from controlroom.ui import words
from controlroom.ui.dialogs.base import Dialog
from controlroom.ui.layout import Box
from controlroom.ui.lines import Line, clean
from controlroom.ui.view import Hint
lazy from controlroom.ui.desk import Desk

REFRESH_SECONDS = 0.3
_BLANK = "Its pane is blank"
_FILLER = re.compile(r"([ \u2500-\u259f])\1{3,}")


class Peek(Dialog):
    def __init__(self, desk: Desk, agent: str) -> None:
        super().__init__(desk, f"Pane of {words.who(desk.room, agent)} · read-only")
        self._agent = agent
        self._rows: list[str] = []
        self._at_end = True
        desk.start(self._follow(), failed=self.fail)

    def agent(self) -> str:
        return self._agent

    def version(self) -> object:
        return self._rows, self.pending

    def content(self, width: int) -> list[Line]:
        console = Console(color_system="truecolor")
        lines: list[Line] = []
        for row in Text.from_ansi("\n".join(self._rows)).split("\n", allow_blank=True):
            if row.plain.strip():
                for piece in _narrowed(row, width).wrap(console, width, overflow="fold"):
                    lines.append(tuple((clean(p.text), _role(p.style)) for p in piece.render(console)))
            elif lines and lines[-1]:  # a pane is often taller than this, and mostly gaps
                lines.append(())
        return lines or [((self.pending, "muted"),)]

    def box(self, area: Box) -> Box:
        return area

    def body(self, width: int, height: int) -> list[Line]:
        if self._at_end:
            self.offset = len(self._content(width - 2))
        return super().body(width, height)

    def note(self) -> Line:
        return ()

    def hints(self) -> list[Hint]:
        return self.keys_for("back", "open_pane", "copy")

    def move(self, steps: int) -> None:
        super().move(steps)
        self._at_end = steps > 0 and self.shown[1] == 1

    def fail(self) -> None:
        """Its last rows would pass for live ones."""
        self._rows, self.pending = [], "Its pane cannot be shown. Press esc"

    def do_first(self) -> None:
        self.offset, self._at_end = 0, False

    def do_last(self) -> None:
        self._at_end = True

    def press(self, key: str) -> bool:
        if closing := key in self.desk.keymap.actions["peek"].keys:
            self.close()
        return closing

    async def _follow(self) -> None:
        while self in self.desk.dialogs:
            rows = await self.desk.link.call("peek", agent=self._agent)
            if (rows, _BLANK) != (self._rows, self.pending):
                self._rows, self.pending = rows, _BLANK
                self.desk.redraw_soon()
            await asyncio.sleep(REFRESH_SECONDS)


def _narrowed(row: Text, width: int) -> Text:
    """A row that is too wide gives up its rules and its padding, longest first, before it is wrapped."""
    row.rstrip()
    while (extra := row.cell_len - width) > 0 and (runs := list(_FILLER.finditer(row.plain))):
        start, end = max(runs, key=lambda run: len(run[0])).span()
        head, _, tail = row.divide([max(start + 2, end - extra), end])
        row = head + tail
    return row


def _role(style: Style | None) -> str:
    """The pane's default colours become the theme's."""
    words = str(style.clear_meta_and_links()) if style else ""
    return words.replace("on default", "").replace("default", "").strip()
