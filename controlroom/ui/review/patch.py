"""One file's hunks as numbered lines. Nothing is worked out for a file until it is looked at."""

import re
import string
from functools import cached_property
from typing import NamedTuple

from controlroom.model.reviews import Side
from controlroom.ui.toolkit.highlight import LONGEST_LINE, Source

_WORD = string.ascii_letters + string.digits + "_"
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
_CHANGE = re.compile(r"[+-](?:[ \\]{0,6}[+-])*+")  # git joins changes this near into one hunk
_REPLACEMENT = re.compile(r"(-++)(\+*)")


class DiffLine(NamedTuple):
    sign: str  # "+", "-" or " "; "@" starts a hunk, and "\" is git's remark on a missing last newline
    text: str
    old: int  # its number before the change, or 0
    new: int

    @property
    def side(self) -> Side:
        return "old" if self.sign == "-" else "new"

    @property
    def number(self) -> int:
        return self.new or self.old


class Patch:
    def __init__(self, path: str, text: str) -> None:
        self._path, self._text = path, text

    @cached_property
    def size(self) -> int:
        return self._text.count("\n")

    @cached_property
    def digits(self) -> int:
        """Of its highest line number, but enough for most files to line up."""
        olds, news = self._numbers
        return max(3, len(str(max(olds + news, default=0))))

    @cached_property
    def changes(self) -> list[int]:
        """The first changed line of each hunk, also where more context has joined the hunks."""
        return [change.start() for change in _CHANGE.finditer(self._signs)]

    def line(self, index: int) -> DiffLine:
        sign, row = self._signs[index], self._rows[index]
        olds, news = self._numbers
        return DiffLine(sign, row if sign in "@\\" else row[1:], olds[index], news[index])

    def index_near(self, line: DiffLine) -> int:
        """Where a line of the same file is, or else the nearest that this patch has."""
        numbers = self._numbers[0 if line.side == "old" else 1]
        numbered = (index for index, number in enumerate(numbers) if number)
        return min(numbered, key=lambda index: abs(numbers[index] - line.number), default=0)

    def matching(self, query: str) -> list[int]:
        return [index for index, text in enumerate(self._searchable) if query in text]

    def changed_part(self, index: int) -> tuple[int, int] | None:
        """The words in which a line differs from the one that it replaces, if the two are alike."""
        if index not in self._partners:
            return None
        own, other = self._rows[index][1:], self._rows[self._partners[index]][1:]
        if max(len(own), len(other)) > LONGEST_LINE:
            return None
        start = _shared_start(own, other)
        end = _shared_start(own[start:][::-1], other[start:][::-1])
        start = len(own[:start].rstrip(_WORD))
        end = len(own[len(own) - end :].lstrip(_WORD))
        kept = own[:start].strip() + own[len(own) - end :].strip()
        alike = len(kept) * 3 >= min(len(own.strip()), len(other.strip()))
        return (start, len(own) - end) if alike else None

    def source_of(self, line: DiffLine) -> tuple[Source, int] | None:
        """The unbroken stretch of the file that holds a line, and the line's index there."""
        for first, source in self._sources[line.side]:
            index = line.number - first
            if 0 <= index < len(source.lines) and source.lines[index] == line.text:
                return source, index
        return None

    @cached_property
    def _rows(self) -> list[str]:
        return self._text.split("\n")[:-1]

    @cached_property
    def _searchable(self) -> list[str]:
        return ["" if row.startswith("@") else row[1:] for row in self._text.lower().split("\n")[:-1]]

    @cached_property
    def _signs(self) -> str:
        return "".join([row[:1] or " " for row in self._rows])

    @cached_property
    def _numbers(self) -> tuple[list[int], list[int]]:
        olds, news = [0] * self.size, [0] * self.size
        old = new = 0
        for index, sign in enumerate(self._signs):
            if sign == "@":
                old, new = _starts(self._rows[index])
            if sign in " -":
                olds[index], old = old, old + 1
            if sign in " +":
                news[index], new = new, new + 1
        return olds, news

    @cached_property
    def _partners(self) -> dict[int, int]:
        """Pairs removed lines, in their order, with the added lines that follow them."""
        partners: dict[int, int] = {}
        for found in _REPLACEMENT.finditer(self._signs):
            for removed, added in zip(range(*found.span(1)), range(*found.span(2)), strict=False):
                partners[removed], partners[added] = added, removed
        return partners

    @cached_property
    def _sources(self) -> dict[Side, list[tuple[int, Source]]]:
        """Each hunk as it reads on each side, with the number of its first line."""
        sources: dict[Side, list[tuple[int, Source]]] = {"old": [], "new": []}
        for hunk in re.finditer("@[^@]*", self._signs):
            header, *rows = self._rows[hunk.start() : hunk.end()]
            old, new = _starts(header)
            sources["old"].append((old, Source(self._path, [row[1:] for row in rows if row[:1] in " -"])))
            sources["new"].append((new, Source(self._path, [row[1:] for row in rows if row[:1] in " +"])))
        return sources


def _shared_start(one: str, other: str) -> int:
    differing = (at for at, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(one), len(other)))


def _starts(header: str) -> tuple[int, int]:
    found = _HUNK.match(header)
    assert found
    return int(found[1]), int(found[2])
