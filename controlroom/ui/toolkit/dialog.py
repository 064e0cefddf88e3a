"""A dialog: scrolling lines in a frame, over a page.

Dialogs are drawn here and are not Textual's modal screens, because one must be there for the very next key,
and must know which of its lines have been in sight before a key may agree to them.
"""

import sys

from controlroom.ui.toolkit.box import Box
from controlroom.ui.toolkit.context import ViewContext
from controlroom.ui.toolkit.keys import Hint
from controlroom.ui.toolkit.lines import Line, brief, text_of, width_of
from controlroom.ui.toolkit.textbox import TextBox
from controlroom.ui.toolkit.view import View

CURSOR = ("▌", "accent")  # starts the row that a dialog keeps in sight


class Dialog(View):
    """Scrolling lines over the page, with some that stay put below them."""

    widest = 100
    fades = True  # what is behind it

    def __init__(self, dialogs: DialogStack, name: str) -> None:
        super().__init__(dialogs.ui)
        self.dialogs, self.name = dialogs, name
        self.in_front = True  # only the top one is drawn
        self.offset = 0
        self.pending = "Loading…"  # what it says while it has no content
        self.input = (0, 1)  # the first row of the body that the text box covers, and how many
        self.unread = 1  # lines below the last that was ever in sight
        self._reached = 0
        self._page = 1
        self._foot: tuple[int, list[Line]] = (0, [])  # its first row in the body, and its lines as last drawn
        self._cached: tuple[object, list[Line]] = (None, [])

    @property
    def read_whole(self) -> bool:
        """Whether the last line of its content has been in sight."""
        return self._cached[0] is not None and self._reached >= len(self._cached[1])

    def content(self, width: int) -> list[Line]:
        raise NotImplementedError

    def version(self) -> object:
        """Changes whenever `content` would."""
        return object()

    def foot(self, width: int) -> list[Line]:
        return []

    def press(self, key: str) -> bool:
        """Takes a key of its own, ahead of the action table."""
        return False

    def click(self, column: int, row: int) -> str | None:
        """The key that a click in the body stands for: that of the foot's words under the pointer."""
        top, foot = self._foot
        if self.typing or row < 0 or not 0 <= row - top < len(foot):
            return None
        *above, line = foot[: row - top + 1]
        key = next((text for earlier in reversed(above) for text, role in earlier if role == "key"), "")
        column -= 1
        for text, role in line:
            key = text if role == "key" else key
            if 0 <= column < width_of([(text.rstrip(), role)]):
                return key.strip()
            column -= width_of([(text, role)])
        return None

    def open(self) -> None:
        self.dialogs.open.append(self)
        if self.typing:
            self.dialogs.text_box.set("")

    def close(self) -> None:
        if self in self.dialogs.open:
            self.dialogs.open.remove(self)

    def fail(self) -> None:
        """Closing by itself would hand the user's next keys to the panel behind it."""
        self.pending = "That did not work. Press esc"

    def title(self) -> Line:
        return ((brief(self.name), "key"),)

    def note(self) -> Line:
        return (
            ((f"↓ {self.unread} more {'line' if self.unread == 1 else 'lines'}", "other"),)
            if self.unread > 0
            else ()
        )

    def hints(self) -> list[Hint]:
        return self.ui.hints("back", "down", "up", "copy")

    def box(self, area: Box) -> Box:
        margins = 4 if area.width >= 100 else 0
        width = min(self.widest, area.width - margins)
        rows = len(self._content(width - 4)) + len(self.foot(width - 4))
        height = min(area.height, max(1, rows) + 2)
        return Box((area.width - width) // 2, area.y + (area.height - height) // 3, width, height)

    def body(self, width: int, height: int) -> list[Line]:
        lines, foot = self._content(width - 2), self.foot(width - 2)
        most = max(1, height - min(len(lines), height // 3))
        cursor, choices, above = None, foot, len(lines)
        if self.typing:
            foot = foot[:most]
        elif len(foot) > most:  # too tall to stay put
            cursor = next((at for at, line in enumerate(foot, len(lines)) if line[:1] == (CURSOR,)), None)
            lines, foot = [*lines, *foot], []
        self._page = height - len(foot)
        if cursor is not None:
            self.offset = min(cursor, max(self.offset, cursor + 2 - self._page))
        self.offset = max(0, min(self.offset, len(lines) - self._page))
        end = self.offset + self._page
        self._foot = (self._page, foot) if foot else (above - self.offset, choices[: max(0, end - above)])
        self._reached = max(self._reached, end)
        self.unread = len(lines) - self._reached
        self.shown = (self.offset / len(lines), min(1, end / len(lines))) if lines else (0, 1)
        rows = lines[self.offset : end]
        return [((" ", ""), *line) for line in (*rows, *[()] * (self._page - len(rows)), *foot)]

    def move(self, steps: int) -> None:
        self.offset += steps

    def do_down(self) -> None:
        self.move(1)

    def do_up(self) -> None:
        self.move(-1)

    def do_page_down(self) -> None:
        self.move(max(1, self._page - 1))

    def do_page_up(self) -> None:
        self.move(-max(1, self._page - 1))

    def do_first(self) -> None:
        self.offset = 0

    def do_last(self) -> None:
        self.offset = sys.maxsize

    def do_back(self) -> None:
        self.close()

    def do_details(self) -> None:
        self.close()

    def do_copy(self) -> None:
        self.ui.copy("\n".join(text_of(line).rstrip() for line in self.content(10_000)))

    def _content(self, width: int) -> list[Line]:
        state = (width, self.ui.theme, self.version())
        if state != self._cached[0]:
            self._cached, self._reached = (state, self.content(width)), 0
        return self._cached[1]


class DialogStack:
    """The dialogs that are open on one page, of which the last has the keys."""

    def __init__(self, ui: ViewContext) -> None:
        self.ui = ui
        self.open: list[Dialog] = []
        self.text_box = TextBox("prompt")
        self.unsent: dict[str, str] = {}  # text that was refused, by its prompt's name

    @property
    def top(self) -> Dialog | None:
        return self.open[-1] if self.open else None
