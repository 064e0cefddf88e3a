"""An agent's pane, live and read-only."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

from rich.console import Console
from rich.style import Style
from rich.text import Text

from controlroom.ui import words
from controlroom.ui.dialogs.base import Dialog
from controlroom.ui.layout import Box
from controlroom.ui.lines import Line, clean
from controlroom.ui.view import Hint

if TYPE_CHECKING:
    from controlroom.ui.desk import Desk

REFRESH_SECONDS = 0.3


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
            if row.plain.strip() or (
                lines and lines[-1]
            ):  # a pane is often taller than this, and mostly gaps
                parts = row.render(console) if row.plain.strip() else ()
                lines.append(tuple((clean(part.text), _role(part.style)) for part in parts))
        return lines if self._rows else [((self.pending, "muted"),)]

    def box(self, area: Box) -> Box:
        return area

    def body(self, width: int, height: int) -> list[Line]:
        if self._at_end:
            self.offset = len(self._rows)
        return super().body(width, height)

    def note(self) -> Line:
        return ()

    def hints(self) -> list[Hint]:
        return self.keys_for("back", "open_pane", "copy")

    def move(self, steps: int) -> None:
        super().move(steps)
        self._at_end = steps > 0 and self.shown[1] == 1

    def press(self, key: str) -> bool:
        if closing := key in self.desk.keymap.actions["peek"].keys:
            self.close()
        return closing

    async def _follow(self) -> None:
        while self in self.desk.dialogs:
            rows = await self.desk.link.call("peek", agent=self._agent)
            if rows != self._rows:
                self._rows = rows
                self.desk.redraw_soon()
            await asyncio.sleep(REFRESH_SECONDS)


def _role(style: Style | None) -> str:
    """The pane's default colours become the theme's."""
    words = str(style.clear_meta_and_links()) if style else ""
    return words.replace("on default", "").replace("default", "").strip()
