"""Pages: Textual screens with a header, a footer and dialogs, whose keys come from the action table."""

from collections.abc import Callable
from typing import Protocol

from textual.app import ComposeResult
from textual.screen import Screen
from textual.widget import Widget

from controlroom.ui.toolkit.box import Box
from controlroom.ui.toolkit.canvas import Canvas, Sheet
from controlroom.ui.toolkit.dialog import DialogStack
from controlroom.ui.toolkit.keys import Hint
from controlroom.ui.toolkit.lines import Line, hanging, width_of, wrap
from controlroom.ui.toolkit.textbox import TextBox

LEAST_WIDTH, LEAST_HEIGHT = 20, 6
FLASH_ROWS = 4


class KeyTarget(Protocol):
    """What keys go to. Its methods `do_<name>` carry out the actions."""

    place: str

    def hints(self) -> list[Hint]: ...
    def edited(self, text: str) -> None: ...


class Page(Screen[None]):
    AUTO_FOCUS = ""

    def __init__(self, dialogs: DialogStack) -> None:
        super().__init__()
        self.ui, self.dialogs = dialogs.ui, dialogs
        self.canvas = Canvas("canvas")
        self.sheets: dict[str, Sheet] = {}  # as last painted, from the back to the front
        self._placed: dict[Widget, Box | None] = {}

    @property
    def front(self) -> KeyTarget:
        return self.dialogs.top or self.own_target()

    @property
    def text_box(self) -> TextBox | None:
        """The text box that keys go to."""
        if dialog := self.dialogs.top:
            return self.dialogs.text_box if dialog.typing else None
        return self.own_text_box()

    @property
    def keeps_keys(self) -> bool:
        """Whether the actions of the place `anywhere` are out of reach."""
        return self.dialogs.top is not None

    def own_target(self) -> KeyTarget:
        """What has the keys while no dialog is open."""
        raise NotImplementedError

    def own_text_box(self) -> TextBox | None:
        raise NotImplementedError

    def own_sheets(self, area: Box) -> dict[str, Sheet]:
        """What it draws by itself between the header and the footer."""
        return {}

    def place_widgets(self, area: Box) -> None:
        """Puts its widgets in place, once all sheets are known."""

    def compose(self) -> ComposeResult:
        yield from (self.canvas, self.dialogs.text_box)

    def paint(self, width: int, height: int, header: Callable[[int, int], list[Line]]) -> None:
        width, height = max(width, LEAST_WIDTH), max(height, LEAST_HEIGHT)
        top = header(width, height)
        area = Box(0, len(top), width, height - len(top) - 1)
        sheets = {"header": Sheet(Box(0, 0, width, len(top)), top), **self.own_sheets(area)}
        over, field = {}, None
        if dialog := self.dialogs.top:
            box = dialog.box(area)
            over["dialog"] = Sheet(box, dialog.framed(box.width, box.height))
            if dialog.typing:
                field = Box(box.x + 4, box.y + 1 + dialog.input[0], box.width - 6, dialog.input[1])
        bottom = self._footer(width)  # after the dialog, whose hints depend on what it showed
        sheets["footer"] = Sheet(Box(0, height - len(bottom), width, len(bottom)), bottom)
        self.sheets = sheets | over
        self.canvas.show(self.sheets.values(), self.ui.theme)
        self.put(self.dialogs.text_box, field)
        self.place_widgets(area)

    def show_cursor(self) -> None:
        """Gives Textual's focus to the text box that keys go to."""
        if self.focused is not self.text_box:
            self.set_focus(self.text_box, scroll_visible=False)

    def at(self, x: int, y: int) -> tuple[str, int, int]:
        """The name of the sheet at a point, and the column and row inside its frame."""
        for name, sheet in reversed(self.sheets.items()):
            if sheet.box.meets(Box(x, y, 1, 1)):
                return name, x - sheet.box.x - 1, y - sheet.box.y - 1
        return "", x, y

    def put(self, widget: Widget, box: Box | None) -> None:
        """Lays a widget over the canvas, or hides it."""
        if widget in self._placed and self._placed[widget] == box:
            return
        self._placed[widget] = box
        widget.display = box is not None
        if box:
            widget.styles.offset = (box.x, box.y)
            widget.styles.width, widget.styles.height = box.width, box.height

    def _footer(self, width: int) -> list[Line]:
        if self.ui.flash:
            text, role = self.ui.flash
            mark = " ✓ " if role == "good" else " ! "
            return hanging(((mark, role),), wrap(text, width - 4, role)[:FLASH_ROWS])
        hints = self.front.hints()
        general = [] if self.keeps_keys or self.text_box else self.ui.hints("palette", "help", "leave")
        while hints and width_of(_hint_line(hints + general)) > width:
            if len(general) == 3:
                del general[0]
            elif len(general) == 2 and width < 70:
                del general[1]
            else:
                hints.pop()
        left, right = _hint_line(hints), _hint_line(general)
        return [(*left, (" " * (width - width_of(left + right)), ""), *right)]


def _hint_line(hints: list[Hint]) -> Line:
    return tuple(span for key, label in hints for span in ((f" {key}", "key"), (f" {label} ", "muted")))
