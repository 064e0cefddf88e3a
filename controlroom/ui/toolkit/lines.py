"""Styled lines, measured in terminal cells. A line is plain data, so two are quick to compare."""

import re
import time
from collections.abc import Iterable
from functools import lru_cache

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.console import Console
from rich.text import Text

from controlroom.model.text import one_line, plain

Span = tuple[str, str]  # text, and theme roles joined by "+"
Line = tuple[Span, ...]

PROSE_LIMIT = 30_000  # characters that are worth typesetting
_STRETCH = 4096

# Terminals disagree on the width of joined, toned and restyled emoji, but not on that of their parts.
_EMOJI_GLUE = re.compile(
    "[\ufe0e\ufe0f\u20e3\U0001f3fb-\U0001f3ff]|\u200d(?=[\u2190-\u2bff\U0001f000-\U0001faff])"
)
_CONSOLE = Console(color_system=None)


def clean(text: str) -> str:
    """Outside text as it can be measured and shown."""
    return _EMOJI_GLUE.sub("", plain(text)).expandtabs(4)


def brief(text: str, limit: int = 300) -> str:
    """Outside text for one row."""
    return _EMOJI_GLUE.sub("", one_line(text, limit))


def width_of(line: Iterable[Span]) -> int:
    return sum(cell_len(text) for text, _ in line)


def text_of(line: Line) -> str:
    return "".join(text for text, _ in line)


def cell(text: str, width: int) -> str:
    """The text in exactly that many cells."""
    if cell_len(text) > width > 0:
        return set_cell_size(text, width - 1) + "…"
    return set_cell_size(text, max(width, 0))


def clip(line: Line, width: int) -> Line:
    """The line, ending in an ellipsis if it is wider than that."""
    if width_of(line) <= width:
        return line
    kept: list[Span] = []
    for text, role in line:
        if (size := cell_len(text)) >= width:
            return (*kept, (cell(text + "  ", width), role))
        kept.append((text, role))
        width -= size
    return tuple(kept)


def fit(line: Line, width: int, fill: Span = (" ", "")) -> Line:
    """The line in exactly that many cells."""
    spare = width - width_of(line)
    return clip(line, width) if spare <= 0 else (*line, (fill[0] * spare, fill[1]))


def spread(left: Line, right: Line, width: int) -> Line:
    """One part at each margin. The left gives way first."""
    if not right:
        return left
    right = clip(right, width * 2 // 3)
    return (*fit(left, width - width_of(right) - 1), (" ", ""), *right)


def joined(parts: Iterable[Span], separator: str = " · ") -> Line:
    """The parts that have text, with a separator between them."""
    spans = [span for part in parts if part[0] for span in ((separator, "muted"), part)]
    return tuple(spans[1:])


def tinted(line: Line, role: str) -> Line:
    return tuple((text, f"{own}+{role}") for text, own in line)


def restyled(line: Line, start: int, end: int, role: str) -> Line:
    """The line with a role added to its characters from `start` up to `end`."""
    spans: list[Span] = []
    for text, own in line:
        low, high = max(start, 0), max(end, 0)
        spans += [(text[:low], own), (text[low:high], f"{own}+{role}"), (text[high:], own)]
        start, end = start - len(text), end - len(text)
    return tuple(span for span in spans if span[0])


def hanging(head: Line, lines: Iterable[Line]) -> list[Line]:
    """The lines indented, with `head` in front of the first."""
    indent: Line = ((" " * width_of(head), ""),)
    return [(*(indent if number else head), *line) for number, line in enumerate(lines)] or [head]


def wrap(text: str, width: int, role: str = "") -> list[Line]:
    """Outside text, broken between words, and cut short past PROSE_LIMIT."""
    if len(text) > PROSE_LIMIT:
        text = f"{text[:PROSE_LIMIT]}… ({len(text) - PROSE_LIMIT:,} more characters)"
    return [((row, role),) for row in _wrapped(text, max(width, 2))]


def wrap_to(text: str, width: int, rows: int, role: str = "") -> list[Line]:
    """The start of some outside text, as one paragraph of at most that many rows."""
    lines = wrap(brief(text, max(width, 2) * (rows + 1)), width, role)
    if len(lines) > rows:
        lines[rows - 1] = clip(((f"{text_of(lines[rows - 1])} {text_of(lines[rows])} …", role),), width)
    return lines[:rows]


def chop(text: str, width: int, role: str = "") -> list[Line]:
    """All of some outside text, broken at the margin with every space kept."""
    return [((row, role),) for line in clean(text).split("\n") for row in _chopped(line, max(width, 2))]


def chop_line(line: Line, width: int) -> list[Line]:
    """A styled line, broken at the margin."""
    if width_of(line) <= width:
        return [line]
    rows: list[Line] = []
    index = taken = 0  # the span that the next row starts in, and how much of it is placed
    for row in _chopped(text_of(line), max(width, 2)):
        spans: list[Span] = []
        missing = len(row)
        while missing:
            text, role = line[index]
            part = text[taken : taken + missing]
            spans.append((part, role))
            missing, taken = missing - len(part), taken + len(part)
            if taken == len(text):
                index, taken = index + 1, 0
        rows.append(tuple(spans))
    return rows


def date_time(when: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(when))


@lru_cache(256)
def _wrapped(text: str, width: int) -> list[str]:
    return [row.plain.rstrip() for row in Text(clean(text)).wrap(_CONSOLE, width, overflow="fold")]


def _chopped(line: str, width: int) -> list[str]:
    """In stretches, since Rich is a hundred times quicker on one that has no wide character."""
    rows = [""]
    for start in range(0, len(line), _STRETCH):
        rows += chop_cells(rows.pop() + line[start : start + _STRETCH], width)
    return rows
