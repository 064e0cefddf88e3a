"""A list to choose from, narrowed by typing."""

from collections.abc import Callable
from typing import NamedTuple

from controlroom.ui.toolkit.box import Box
from controlroom.ui.toolkit.dialog import Dialog, DialogStack
from controlroom.ui.toolkit.keys import Hint, KeyRefused
from controlroom.ui.toolkit.lines import Line, brief, clip, fit, spread, tinted

ROWS = 16


class Choice(NamedTuple):
    label: str
    take: Callable[[], None]
    aside: str = ""


class Picker(Dialog):
    widest = 90

    def __init__(
        self, dialogs: DialogStack, name: str, choices: list[Choice] | None = None, none: str = ""
    ) -> None:
        super().__init__(dialogs, name)
        self.typing = True
        self._all = choices
        self._none = none
        self._words: list[str] = []
        self._at = 0

    def show(self, choices: list[Choice]) -> None:
        """Fills a picker that was opened without choices."""
        self._all = choices

    def found(self) -> list[Choice]:
        return [
            c for c in self._all or () if all(w in f"{c.label} {c.aside}".casefold() for w in self._words)
        ]

    def edited(self, text: str) -> None:
        self._words, self._at = text.casefold().split(), 0

    def box(self, area: Box) -> Box:
        width = min(self.widest, area.width)
        height = min(area.height, max(1, min(ROWS, len(self._all or ()))) + 4)
        return Box((area.width - width) // 2, area.y + (area.height - height) // 4, width, height)

    def body(self, width: int, height: int) -> list[Line]:
        found = self.found()
        self._page = max(1, height - 2)
        self.offset = max(min(self.offset, self._at), self._at - self._page + 1)
        self.shown = (
            (self.offset / len(found), min(1, (self.offset + self._page) / len(found))) if found else (0, 1)
        )
        rows: list[Line] = [((" >", "key"),), ((" " + "─" * (width - 2), "faint"),)]
        for number, choice in enumerate(found[self.offset : self.offset + self._page], self.offset):
            line = spread(
                ((brief(choice.label), ""),),
                clip(((brief(choice.aside), "muted"),), width * 2 // 5),
                width - 2,
            )
            chosen = tinted(fit((("▌", "accent"), *line), width), "selected")
            rows.append(chosen if number == self._at else ((" ", ""), *line))
        if not found:
            why = "Nothing matches" if self._all else self._none
            if self._all is None:
                why = self.pending
            rows.append(((f" {why}", "muted"),))
        return rows

    def note(self) -> Line:
        return ()

    def hints(self) -> list[Hint]:
        return [("enter", "choose"), ("↑↓", "move"), ("esc", "cancel")]

    def move(self, steps: int) -> None:
        self._at = max(0, min(len(self.found()) - 1, self._at + steps))

    def click(self, column: int, row: int) -> str | None:
        if not 0 <= row - 2 < min(self._page, len(self.found()) - self.offset):
            return None
        self._at = self.offset + row - 2
        return "enter"

    def press(self, key: str) -> bool:
        steps = {
            "down": 1,
            "ctrl+n": 1,
            "up": -1,
            "ctrl+p": -1,
            "pagedown": self._page,
            "pageup": -self._page,
        }
        if key in steps:
            self.move(steps[key])
        elif key == "enter":
            if not (found := self.found()):
                raise KeyRefused("There is nothing to choose")
            self.ui.repeats.spend()
            self.close()
            found[self._at].take()
        return key in steps or key == "enter"
