"""The plain dialogs: text to read, a question to confirm, a line to type, and a list's filter."""

from collections.abc import Callable

from controlroom.ui.toolkit.box import Box
from controlroom.ui.toolkit.dialog import Dialog, DialogStack
from controlroom.ui.toolkit.keys import Hint, KeyRefused
from controlroom.ui.toolkit.lines import Line, brief, wrap
from controlroom.ui.toolkit.listing import ListView

Drawing = Callable[[int], list[Line]]  # gives the lines for a width

PROMPT_ROWS = 6


class Reader(Dialog):
    """Text to read. It can open before it has any, so that the next key is already its own."""

    widest = 120

    def __init__(self, dialogs: DialogStack, name: str) -> None:
        super().__init__(dialogs, name)
        self._draw: Drawing | None = None
        self._source: str | None = None

    def show(self, draw: Drawing, source: str | None = None) -> None:
        """`source` is what the copy key takes, where that is not the lines as drawn."""
        self._draw, self._source = draw, source

    def version(self) -> object:
        return self._draw, self.pending

    def content(self, width: int) -> list[Line]:
        return self._draw(width) if self._draw else [((self.pending, "muted"),)]

    def do_copy(self) -> None:
        if self._source is None:
            super().do_copy()
        else:
            self.ui.copy(self._source)


class Confirm(Reader):
    """Asks before something that is hard to undo. Only `y` agrees, once all of it has been in sight."""

    widest = 80

    def __init__(self, dialogs: DialogStack, name: str, text: str | None, agreed: Callable[[], None]) -> None:
        super().__init__(dialogs, name)
        self._agreed = agreed
        if text is not None:
            self.show(lambda width: wrap(text, width), text)

    def foot(self, width: int) -> list[Line]:
        return [(), (("y", "key"), (" yes   ", ""), ("n", "key"), (" no", ""))]

    def hints(self) -> list[Hint]:
        reading = self.ui.hints("page_down", "last") if self.unread > 0 else []
        return [("y", "yes"), ("n", "no"), *reading]

    def press(self, key: str) -> bool:
        if key not in ("y", "n"):
            return False
        self.ui.repeats.spend()
        if key == "y" and (self._draw is None or not self.read_whole):
            self.do_page_down()
            raise KeyRefused("Read to the end first")
        self.close()
        if key == "y":
            self._agreed()
        return True


class Prompt(Dialog):
    """Asks for text. A subclass says in `submit` what becomes of it."""

    widest = 80

    def __init__(self, dialogs: DialogStack, name: str, *, about: str = "", optional: bool = False) -> None:
        super().__init__(dialogs, name)
        self.typing = True
        self.text = ""
        self._about, self._optional = about, optional

    @property
    def holds_unsent_text(self) -> bool:
        return bool(self.text)

    def submit(self, text: str) -> None:
        raise NotImplementedError

    def open(self) -> None:
        super().open()
        self.text = self.dialogs.unsent.pop(self.name, self.text)
        self.dialogs.text_box.set(self.text)

    def keep(self) -> None:
        """Saves the text for the next prompt of this name. Reopening unasked would catch other keys."""
        if self.text.strip():
            self.dialogs.unsent[self.name] = self.text

    def content(self, width: int) -> list[Line]:
        return [*wrap(brief(self._about), width, "muted"), ()] if self._about else []

    def foot(self, width: int) -> list[Line]:
        rows = min(self.dialogs.text_box.rows, PROMPT_ROWS)
        return [((">", "key"),), *[()] * (rows - 1)]

    def body(self, width: int, height: int) -> list[Line]:
        rows = super().body(width, height)
        self.input = (self._page, height - self._page)
        return rows

    def note(self) -> Line:
        return ()

    def hints(self) -> list[Hint]:
        return [("enter", "send"), ("esc", "cancel"), *self.ui.hints("newline")]

    def edited(self, text: str) -> None:
        self.text = text

    def press(self, key: str) -> bool:
        if key != "enter":
            return False
        if not self._optional and not self.text.strip():
            raise KeyRefused("Type something first, or press esc")
        self.ui.repeats.spend()
        self.submit(self.text.strip())
        return True


class Filter(Prompt):
    """Filters a list as the user types."""

    fades = False

    def __init__(self, dialogs: DialogStack, name: str, listed: ListView) -> None:
        super().__init__(dialogs, name)
        self._listed = listed
        self.text = listed.query

    @property
    def holds_unsent_text(self) -> bool:
        return False

    def box(self, area: Box) -> Box:
        return Box(0, area.y + area.height - 2, area.width, 3)

    def hints(self) -> list[Hint]:
        return [("enter", "keep"), ("esc", "clear")]

    def edited(self, text: str) -> None:
        super().edited(text)
        self._listed.filter(text.strip())

    def press(self, key: str) -> bool:
        if key not in ("enter", "escape"):
            return False
        self.close()
        if key == "escape":
            self._listed.filter("")
        return True
