"""The plain dialogs: text to read, a question to confirm, and a line to type."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from typing import Any

from controlroom.errors import Refused
from controlroom.ui.layout import Box
from controlroom.ui.lines import Line, brief, text_of, width_of, wrap
from controlroom.ui.view import Hint, View
lazy from controlroom.ui.desk import Desk

CURSOR = ("▌", "accent")  # starts the row that a dialog keeps in sight


class Dialog(View):
    """Scrolling lines over the panels, with some that stay put below them."""

    widest = 100
    fades = True  # the panels behind it

    def __init__(self, desk: Desk, name: str) -> None:
        super().__init__(desk)
        self.name = name
        self.offset = 0
        self.pending = "Loading…"  # what it says while it has no content
        self.input: tuple[int, int] = (
            0,
            1,
        )  # the first row of the body that the text box covers, and how many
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

    def edited(self, text: str) -> None:
        """The text box changed."""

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

    def agent(self) -> str | None:
        return None

    def open(self) -> None:
        self.desk.open(self)

    def close(self) -> None:
        self.desk.close(self)

    def fail(self) -> None:
        """Closing by itself would hand the user's next keys to the panel behind it."""
        self.pending = "That did not work. Press esc"

    def title(self) -> Line:
        return ((brief(self.name), "key"),)

    def note(self) -> Line:
        return ((f"↓ {self.unread} more lines", "warn"),) if self.unread > 0 else ()

    def hints(self) -> list[Hint]:
        return self.keys_for("back", "down", "up", "copy")

    def box(self, area: Box) -> Box:
        width = min(self.widest, area.width - 4 * (area.width >= 100))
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

    def do_details(self) -> None:
        self.close()

    def do_copy(self) -> None:
        self.desk.copy("\n".join(text_of(line).rstrip() for line in self.content(10_000)))

    def _content(self, width: int) -> list[Line]:
        state = (width, self.desk.theme, self.version())
        if state != self._cached[0]:
            self._cached, self._reached = (state, self.content(width)), 0
        return self._cached[1]


class Reader(Dialog):
    """Something that the hub is asked for."""

    widest = 120

    def __init__(self, desk: Desk, name: str) -> None:
        super().__init__(desk, name)
        self.result: Any = None
        self._draw: Callable[[Any, int], list[Line]] | None = None

    def show(self, result: Any, draw: Callable[[Any, int], list[Line]]) -> None:
        self.result, self._draw = result, draw

    def load(self, op: str, args: Mapping[str, Any], draw: Callable[[Any, int], list[Line]]) -> None:
        """Opens at once, so that the next key is its own, and fills when the hub answers."""
        self.open()
        self.desk.call(op, args, then=lambda result: self.show(result, draw), failed=self.fail)

    def version(self) -> object:
        return self._draw, id(self.result), self.pending

    def content(self, width: int) -> list[Line]:
        return self._draw(self.result, width) if self._draw else [((self.pending, "muted"),)]

    def do_copy(self) -> None:
        if isinstance(self.result, str):
            self.desk.copy(self.result)
        else:
            super().do_copy()


class Confirm(Reader):
    """Asks before something that is hard to undo. Only `y` agrees, once all of it has been in sight."""

    widest = 80

    def __init__(self, desk: Desk, name: str, text: str | None, agreed: Callable[[], None]) -> None:
        super().__init__(desk, name)
        self._agreed = agreed
        if text is not None:
            self.show(text, wrap)

    def foot(self, width: int) -> list[Line]:
        return [(), (("y", "key"), (" yes   ", ""), ("n", "key"), (" no", ""))]

    def hints(self) -> list[Hint]:
        return [("y", "yes"), ("n", "no"), *self.keys_for(*["page_down", "last"] * (self.unread > 0))]

    def press(self, key: str) -> bool:
        if key not in ("y", "n"):
            return False
        self.desk.keyboard.once()
        if key == "y" and (self.result is None or self.unread > 0):
            self.do_page_down()
            raise Refused("Read to the end first")
        self.close()
        if key == "y":
            self._agreed()
        return True


class Prompt(Dialog):
    """Asks for text and gives it to an operation. If that is refused, the text is still there."""

    widest = 80

    def __init__(
        self, desk: Desk, name: str, *, op: str = "", args: Callable[[str], Mapping[str, Any]] = lambda _: {}
    ) -> None:
        super().__init__(desk, name)
        self.typing = True
        self.about = self.done = self.text = ""
        self.optional = False
        self._op, self._args = op, args

    def content(self, width: int) -> list[Line]:
        return [*wrap(brief(self.about), width, "muted"), ()] if self.about else []

    def foot(self, width: int) -> list[Line]:
        return [((">", "key"),), *[()] * (min(self.desk.prompt.rows, 6) - 1)]

    def body(self, width: int, height: int) -> list[Line]:
        rows = super().body(width, height)
        self.input = (self._page, height - self._page)
        return rows

    def note(self) -> Line:
        return ()

    def hints(self) -> list[Hint]:
        return [("enter", "send"), ("esc", "cancel"), *self.keys_for("newline")]

    def edited(self, text: str) -> None:
        self.text = text

    def press(self, key: str) -> bool:
        if key == "enter":
            if not self.optional and not self.text.strip():
                raise Refused("Type something first, or press esc")
            self.desk.keyboard.once()
            self.submit(self.text.strip())
        return key == "enter"

    def submit(self, text: str) -> None:
        self.close()
        self.desk.call(self._op, self._args(text), done=self.done, failed=self._keep)

    def _keep(self) -> None:
        """Reopening unasked would catch keys that were meant for something else."""
        if self.text.strip():
            self.desk.unsent[self.name] = self.text


class Filter(Prompt):
    """Filters the active panel as the user types."""

    fades = False

    def __init__(self, desk: Desk) -> None:
        super().__init__(
            desk, f"{'Search' if desk.panel.place == 'stream' else 'Filter'} {desk.panel.name.title()}"
        )
        self.text, self.optional = desk.panel.query, True

    def box(self, area: Box) -> Box:
        return Box(0, area.y + area.height - 2, area.width, 3)

    def hints(self) -> list[Hint]:
        return [("enter", "keep"), ("esc", "clear")]

    def edited(self, text: str) -> None:
        super().edited(text)
        self.desk.panel.filter(text.strip())

    def press(self, key: str) -> bool:
        if key in ("enter", "escape"):
            self.close()
            if key == "escape":
                self.desk.panel.filter("")
        return key in ("enter", "escape")
