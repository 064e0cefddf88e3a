"""An agent's pane, live and read-only."""

import asyncio
import re

from rich.console import Console
from rich.style import Style
from rich.text import Text
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from controlroom.api.agents import Peek
from controlroom.errors import Refused
from controlroom.ui.room.requests import HubRequests
from controlroom.ui.toolkit.context import ViewContext
from controlroom.ui.toolkit.keys import Hint
from controlroom.ui.toolkit.lines import clean
from controlroom.ui.toolkit.theme import Theme
from controlroom.ui.toolkit.widget_page import WidgetPage

REFRESH_SECONDS = 0.3
_FRAME_CELLS = 5  # the border, the padding and the scroll bar
_FILLER = re.compile(r"([ \u2500-\u259f])\1{3,}")


class PeekPage(WidgetPage):
    place = "agents"

    def __init__(self, ui: ViewContext, hub: HubRequests, agent: str, name: str) -> None:
        self._pane = Static("Loading…")
        super().__init__(ui, VerticalScroll(self._pane, id="content"))
        self.content.border_title = Content(f"Pane of {name} · read-only")
        self._hub, self._agent = hub, agent
        self._text = Text()

    def on_mount(self) -> None:
        self.content.anchor()
        self.run_worker(self._follow())

    def agent(self) -> str:
        return self._agent

    def hints(self) -> list[Hint]:
        return self.ui.hints("back", "open_pane", "copy")

    def do_peek(self) -> None:
        self.do_back()

    def do_details(self) -> None:
        self.do_back()

    def do_copy(self) -> None:
        self.ui.copy(self._text.plain)

    async def _follow(self) -> None:
        shown = None
        try:
            while True:
                rows = await self._hub.call(Peek(agent=self._agent))
                width = self.app.size.width - _FRAME_CELLS
                if (rows, width) != shown:
                    shown = (rows, width)
                    self._text = _pane_text(rows, width, self.ui.theme)
                    self._pane.update(self._text or "Its pane is blank")
                await asyncio.sleep(REFRESH_SECONDS)
        except Refused as error:
            self._pane.update("Its pane cannot be shown. Press esc")  # its last rows would pass for live ones
            self.ui.complain(str(error))


def _pane_text(rows: list[str], width: int, theme: Theme) -> Text:
    console = Console(color_system="truecolor")
    lines: list[Text] = []
    for row in Text.from_ansi("\n".join(rows)).split("\n", allow_blank=True):
        if row.plain.strip():
            parts = _narrowed(row, width).render(console)
            lines.append(Text.assemble(*((clean(p.text), theme.style(_role(p.style))) for p in parts)))
        elif lines and lines[-1]:  # a pane is often taller than this, and mostly gaps
            lines.append(Text())
    return Text("\n").join(lines)


def _narrowed(row: Text, width: int) -> Text:
    """A row that is too wide gives up its rules and its padding, longest first, before it is wrapped."""
    row.rstrip()
    while row.cell_len > width:
        runs = list(_FILLER.finditer(row.plain))
        if not runs:
            break
        extra = row.cell_len - width
        start, end = max(runs, key=lambda run: len(run[0])).span()
        head, _, tail = row.divide([max(start + 2, end - extra), end])
        row = head + tail
    return row


def _role(style: Style | None) -> str:
    """The pane's default colours become the theme's."""
    words = str(style.clear_meta_and_links()) if style else ""
    return words.replace("on default", "").replace("default", "").strip()
