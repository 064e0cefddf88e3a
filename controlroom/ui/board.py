"""Places the panels, the dialog and the text boxes, and paints what is stale."""

from __future__ import annotations

from collections.abc import Iterator

from textual.widget import Widget

from controlroom.ui import bars, layout
from controlroom.ui.layout import Box
from controlroom.ui.widgets import Canvas, Sheet, place
lazy from controlroom.ui.desk import Desk

LEAST_WIDTH, LEAST_HEIGHT = 20, 6


class Board:
    def __init__(self, desk: Desk) -> None:
        self.desk = desk
        self.canvas = Canvas("board")
        self.sheets: dict[str, Sheet] = {}  # from the back to the front
        self._placed: dict[Widget, Box | None] = {}

    def widgets(self) -> Iterator[Widget]:
        yield from (self.canvas, self.desk.composer, self.desk.prompt)

    def paint(self, width: int, height: int) -> None:
        desk = self.desk
        width, height = max(width, LEAST_WIDTH), max(height, LEAST_HEIGHT)
        top = bars.header(desk, width) + bars.notes(desk, width, height // 4)
        area = Box(0, len(top), width, height - len(top) - 1)
        panels = self._panels(area)
        self.sheets = {"header": Sheet(Box(0, 0, width, len(top)), top), **panels}
        field = None
        if desk.dialogs:
            dialog = desk.dialogs[-1]
            box = dialog.box(area)
            front = {"dialog": Sheet(box, dialog.framed(box.width, box.height))}
            if dialog.typing:
                field = Box(box.x + 4, box.y + 1 + dialog.input[0], box.width - 6, dialog.input[1])
        else:
            front = {}
        bottom = bars.footer(desk, width)
        self.sheets |= {"footer": Sheet(Box(0, height - len(bottom), width, len(bottom)), bottom), **front}
        self.canvas.show(self.sheets.values(), desk.theme)
        self._place(desk.prompt, field)
        self._place(desk.composer, self._composer_box())

    def at(self, x: int, y: int) -> tuple[str, int, int]:
        """The name of what is at a point, and the column and row of its body."""
        for name, sheet in reversed(self.sheets.items()):
            if sheet.box.meets(Box(x, y, 1, 1)):
                return name, x - sheet.box.x - 1, y - sheet.box.y - 1
        return "header", x, y

    def _panels(self, area: Box) -> dict[str, Sheet]:
        desk = self.desk
        widths = layout.widths(area.width, desk.zoomed)
        wants = {name: panel.wants(widths[name] - 4) + 2 for name, panel in desk.panels.items()}
        faded = bool(desk.dialogs) and desk.dialogs[-1].fades
        sheets = {}
        for name, box in layout.arrange(area, wants, desk.panel.name, desk.zoomed).items():
            panel, before = desk.panels[name], self.sheets.get(name)
            if before and before.box == box and not panel.stale:
                sheets[name] = Sheet(box, before.lines, faded)
            else:
                sheets[name] = Sheet(box, panel.framed(box.width, box.height), faded)
                panel.stale = False
        return sheets

    def _composer_box(self) -> Box | None:
        """None while the chat has no room for it, or something lies over it."""
        chat, rows = self.sheets.get("chat"), self.desk.chat.box_rows
        if chat is None or chat.box.height < layout.FRAMED or not rows:
            return None
        box = Box(chat.box.x + 4, chat.box.y + chat.box.height - 1 - rows, chat.box.width - 6, rows)
        over = (self.sheets.get(name) for name in ("footer", "dialog"))
        return None if any(sheet and sheet.box.meets(box) for sheet in over) else box

    def _place(self, widget: Widget, box: Box | None) -> None:
        if widget not in self._placed or self._placed[widget] != box:
            self._placed[widget] = box
            place(widget, box)
