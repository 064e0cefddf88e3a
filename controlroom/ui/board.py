"""Places the panels, the dialog and the text boxes, and paints what is stale."""

from __future__ import annotations

from collections.abc import Iterator

from textual.widget import Widget

from controlroom.ui import bars, layout
from controlroom.ui.layout import Box
from controlroom.ui.lines import Line
from controlroom.ui.widgets import Canvas, place
lazy from controlroom.ui.desk import Desk

LEAST_WIDTH, LEAST_HEIGHT = 20, 6


class Board:
    def __init__(self, desk: Desk) -> None:
        self.desk = desk
        self.canvases = {name: Canvas(name) for name in ("header", *desk.panels, "footer", "dialog")}
        self.boxes: dict[str, Box | None] = {}

    def widgets(self) -> Iterator[Widget]:
        yield from self.canvases.values()
        yield from (self.desk.composer, self.desk.prompt)

    def paint(self, width: int, height: int) -> None:
        desk = self.desk
        width, height = max(width, LEAST_WIDTH), max(height, LEAST_HEIGHT)
        top = bars.header(desk, width) + bars.notes(desk, width, height // 4)
        area = Box(0, len(top), width, height - len(top) - 1)
        widths = layout.widths(width, desk.zoomed)
        wants = {name: panel.wants(widths[name] - 4) + 2 for name, panel in desk.panels.items()}
        boxes = layout.arrange(area, wants, desk.panel.name, desk.zoomed)
        for name, panel in desk.panels.items():
            moved = self._place(self.canvases[name], box := boxes.get(name))
            self.canvases[name].fade(bool(desk.dialogs) and desk.dialogs[-1].fades)
            if box and (moved or panel.stale):
                self.canvases[name].show(panel.framed(box.width, box.height), desk.theme)
                panel.stale = False
        self._paint_dialog(area)
        self._show("header", Box(0, 0, width, len(top)), top)
        bottom = bars.footer(desk, width)
        self._show("footer", Box(0, height - len(bottom), width, len(bottom)), bottom)
        self._place_composer(boxes.get("chat"))

    def at(self, x: int, y: int) -> tuple[str, int, int]:
        """The name of what is at a point, and the column and row of its body."""
        for name in ("dialog", "footer", *self.desk.panels):
            box = self.boxes.get(name)
            if box and 0 <= x - box.x < box.width and 0 <= y - box.y < box.height:
                return name, x - box.x - 1, y - box.y - 1
        return "header", x, y

    def _paint_dialog(self, area: Box) -> None:
        field = None
        if self.desk.dialogs:
            dialog = self.desk.dialogs[-1]
            box = dialog.box(area)
            self._show("dialog", box, dialog.framed(box.width, box.height))
            if dialog.typing:
                field = Box(box.x + 4, box.y + 1 + dialog.input[0], box.width - 6, dialog.input[1])
        else:
            self._place(self.canvases["dialog"], None)
        self._place(self.desk.prompt, field)

    def _place_composer(self, chat: Box | None) -> None:
        rows = self.desk.chat.box_rows
        if chat is None or chat.height < layout.FRAMED or not rows:
            self._place(self.desk.composer, None)
        else:
            self._place(
                self.desk.composer, Box(chat.x + 4, chat.y + chat.height - 1 - rows, chat.width - 6, rows)
            )

    def _show(self, name: str, box: Box, lines: list[Line]) -> None:
        self._place(self.canvases[name], box)
        self.canvases[name].show(lines, self.desk.theme)

    def _place(self, widget: Widget, box: Box | None) -> bool:
        name = widget.id or ""
        moved = name not in self.boxes or self.boxes[name] != box
        if moved:
            self.boxes[name] = box
            place(widget, box)
        return moved
