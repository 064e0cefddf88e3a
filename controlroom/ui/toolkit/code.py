"""A line of code as rows, with no character dropped and none left unseen."""

import re
from collections.abc import Iterator
from functools import lru_cache

from rich.cells import cell_len

from controlroom.model.text import visible
from controlroom.ui.toolkit.lines import Line, Span, chop_line

TAB_CELLS = 4
_CONTROL_OR_WIDE = re.compile(r"([\x00-\x1f]|[^\x00-~]+)")


@lru_cache(512)
def code_rows(line: Line, width: int) -> list[Line]:
    """The line broken at the margin. Whoever shows the rows marks those that only continue it."""
    return chop_line(spelled(line), width)


def spelled(line: Line) -> Line:
    """Tabs become arrows, and unseen characters their codes, in a style that no written `\\r` has."""
    spans: list[Span] = []
    column = 0
    for span in line:
        for text, role in _parts(*span):
            if text == "\t":
                text, role = "→".ljust(TAB_CELLS - column % TAB_CELLS), f"{role}+faint"
            spans.append((text, role))
            column += cell_len(text)
    return tuple(spans)


def _parts(text: str, role: str) -> Iterator[Span]:
    if text.isascii() and text.isprintable():
        yield text, role
        return
    for run in filter(None, _CONTROL_OR_WIDE.split(text)):
        if run == "\n":
            yield "\\n", f"{role}+unseen"
        elif visible(run) == run:
            yield run, role
        else:
            for character in run:
                shown = visible(character)
                yield shown, role if shown == character else f"{role}+unseen"
