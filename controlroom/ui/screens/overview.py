"""The first page: a room's six panels."""

from collections.abc import Callable

from textual.app import ComposeResult

from controlroom.ui.panels.base import Panel
from controlroom.ui.panels.group import PanelGroup
from controlroom.ui.screens import layout
from controlroom.ui.toolkit.box import Box
from controlroom.ui.toolkit.canvas import Sheet
from controlroom.ui.toolkit.dialog import DialogStack
from controlroom.ui.toolkit.page import Page
from controlroom.ui.toolkit.questions import Filter
from controlroom.ui.toolkit.textbox import TextBox


class Overview(Page):
    def __init__(self, dialogs: DialogStack, panels: PanelGroup, hide_notices: Callable[[], None]) -> None:
        super().__init__(dialogs)
        self.panels = panels
        self.zoomed = False
        self._hide_notices = hide_notices

    def compose(self) -> ComposeResult:
        yield from super().compose()
        yield self.panels.chat.composer

    def turn_to(self, panels: PanelGroup, hide_notices: Callable[[], None]) -> None:
        """Shows another room's panels. Each room has its own text box, with its own draft."""
        self.put(self.panels.chat.composer, None)
        self.panels, self._hide_notices = panels, hide_notices
        if panels.chat.composer not in self.children:
            self.put(panels.chat.composer, None)
            self.mount(panels.chat.composer)
            panels.chat.load_draft()
        panels.make_stale()

    def own_target(self) -> Panel:
        return self.panels.active

    def own_text_box(self) -> TextBox | None:
        return self.panels.chat.composer if self.panels.chat.typing else None

    def own_sheets(self, area: Box) -> dict[str, Sheet]:
        """Draws the panels that are stale or have moved, and keeps the lines of the others."""
        chat, dialog = self.panels.chat, self.dialogs.top
        chat.stale = chat.stale or (chat.writable and chat.box_rows != chat.composer.rows)
        if chat.unread_reports != (unread := self.panels.coordinator.unread()):
            chat.unread_reports, chat.stale = unread, True
        widths = layout.widths(area.width, self.zoomed)
        wants = {panel.name: panel.wants(widths[panel.name] - 4) + 2 for panel in self.panels}
        sheets = {}
        spare = "coordinator" if self.panels.coordinator.keys else "chat"
        boxes = layout.arrange(
            area, wants, self.panels.active.name, self.zoomed, spare=spare, report=unread > 0
        )
        for name, box in boxes.items():
            panel, before = self.panels.by_name[name], self.sheets.get(name)
            in_front = panel is self.front
            if before and before.box == box and panel.in_front == in_front and not panel.stale:
                lines = before.lines
            else:
                panel.in_front = in_front
                lines = panel.framed(box.width, box.height)
                panel.stale = False
            sheets[name] = Sheet(box, lines, faded=dialog is not None and dialog.fades)
        return sheets

    def place_widgets(self, area: Box) -> None:
        self.put(self.panels.chat.composer, self._composer_box())

    def do_back(self) -> None:
        if self.panels.chat.typing:
            self.panels.activate("chat", typing=False)
        elif not self.panels.active.clear_filter():
            self.zoomed = False
            self._hide_notices()

    def do_next_panel(self) -> None:
        self.panels.step(1)

    def do_previous_panel(self) -> None:
        self.panels.step(-1)

    def do_zoom(self) -> None:
        self.zoomed = not self.zoomed

    def do_filter(self) -> None:
        panel = self.panels.active
        verb = "Search" if panel.place == "stream" else "Filter"
        Filter(self.dialogs, f"{verb} {panel.name.title()}", panel).open()

    def do_chat(self) -> None:
        self.panels.activate("chat")

    def do_decisions(self) -> None:
        self.panels.activate("decisions")

    def do_agents(self) -> None:
        self.panels.activate("agents")

    def do_tasks(self) -> None:
        self.panels.activate("tasks")

    def do_coordinator(self) -> None:
        self.panels.activate("coordinator")

    def do_inbox(self) -> None:
        self.panels.activate("inbox")

    def _composer_box(self) -> Box | None:
        """None while the chat has no room for it, or something lies over it."""
        chat, rows = self.sheets.get("chat"), self.panels.chat.box_rows
        if chat is None or chat.box.height < layout.FRAMED or not rows:
            return None
        box = Box(chat.box.x + 4, chat.box.y + chat.box.height - 1 - rows, chat.box.width - 6, rows)
        over = (self.sheets.get(name) for name in ("footer", "dialog"))
        return None if any(sheet and sheet.box.meets(box) for sheet in over) else box
