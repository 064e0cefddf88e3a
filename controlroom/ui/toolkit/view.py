"""What panels and dialogs have in common: lines in a frame."""

from controlroom.ui.toolkit.context import ViewContext
from controlroom.ui.toolkit.keys import Hint
from controlroom.ui.toolkit.lines import Line, clip, fit, width_of


class View:
    place = ""  # whose keys it has, in the action table

    def __init__(self, ui: ViewContext) -> None:
        self.ui = ui
        self.typing = False  # whether keys go to its text box
        self.in_front = False  # whether keys go to it at all
        self.stale = True  # whether it must be drawn again
        self.shown = (0.0, 1.0)  # the part of its content that is in sight

    @property
    def typing_place(self) -> str:
        """Whose keys come before those of its text box just now, if any do."""
        return ""

    def title(self) -> Line:
        raise NotImplementedError

    def body(self, width: int, height: int) -> list[Line]:
        raise NotImplementedError

    def note(self) -> Line:
        """A few words for the bottom border."""
        return ()

    def hints(self) -> list[Hint]:
        """The keys for the footer, most useful first."""
        return []

    def border(self) -> str:
        return "accent" if self.in_front else "faint"

    def edited(self, text: str) -> None:
        """Its text box changed."""

    def framed(self, width: int, height: int) -> list[Line]:
        """The view in exactly that many cells. The one in front has the heavy border."""
        role = self.border()
        flat, side, thumb, corners = ("━", "┃", "█", "┏┓┗┛") if self.in_front else ("─", "│", "┃", "╭╮╰╯")
        inner = width - 2
        body = self.body(inner, height - 2) if height > 2 else []
        title = clip(((flat + " ", role), *self.title()), inner - 1)
        top = fit((*title, (" ", "")), inner, (flat, role))
        if height < 3:
            return [((flat, role), *top, (flat, role))]
        lines: list[Line] = [((corners[0], role), *top, (corners[1], role))]
        start, end = (part * (height - 2) for part in self.shown)
        for y in range(height - 2):
            scrolled = self.shown != (0, 1) and start < y + 1 and y < end
            row = fit(body[y] if y < len(body) else (), inner)
            lines.append(((side, role), *row, (thumb if scrolled else side, role)))
        note = clip(self.note(), inner - 3)
        note = ((" ", ""), *note, (" " + flat, role)) if note else ()
        return [*lines, ((corners[2] + flat * (inner - width_of(note)), role), *note, (corners[3], role))]
