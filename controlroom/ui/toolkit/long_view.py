"""A view of a document of any length, with a cursor and a search. Only the rows in sight are laid out."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, takewhile
from typing import NamedTuple

from controlroom.ui.toolkit.context import ViewContext
from controlroom.ui.toolkit.keys import KeyRefused
from controlroom.ui.toolkit.lines import Line, Span, brief, restyled, text_of
from controlroom.ui.toolkit.view import View

MARGIN = "margin"  # the first role of what stands beside the text, such as a line number, and is not searched


class Document:
    """Numbered items, of one row or more each. It is asked at every frame, so it may change at any time."""

    complete = True  # False while more items are to come

    def __len__(self) -> int:
        raise NotImplementedError

    def rows(self, item: int, width: int) -> Sequence[Line]:
        raise NotImplementedError

    def text(self, item: int) -> str:
        """What is searched and copied."""
        raise NotImplementedError

    def title(self, item: int) -> Line:
        """The view's title while the cursor is on that item."""
        raise NotImplementedError

    def matching(self, query: str) -> list[int]:
        """The items that hold a query, which is in lower case."""
        return [item for item in range(len(self)) if query in self.text(item).lower()]


class Position(NamedTuple):
    item: int
    row: int = 0


class LongView(View):
    def __init__(self, ui: ViewContext, document: Document) -> None:
        super().__init__(ui)
        self.in_front = True
        self.document = document
        self.cursor = self.top = Position(0)
        self.following = False  # the cursor stays on the last row, until the user moves it up
        self.end_seen = False  # whether the last row of the complete document has been in sight
        self.query = ""
        self.width, self.height = 78, 20  # of the text, as last drawn
        self._matches: list[int] = []
        self._searched: object = None  # what the matches were found for

    def title(self) -> Line:
        return self.document.title(self.cursor.item)

    def note(self) -> Line:
        if not self.query:
            return ()
        matches = self.matches()
        passed = bisect_right(matches, self.cursor.item)
        count = f"{passed:,} of {len(matches):,}" if matches else "no match"
        return ((f"/{brief(self.query, 30)}", "badge"), (f" {count}", "muted"))

    def body(self, width: int, height: int) -> list[Line]:
        self.width, self.height = width - 1, height
        count = len(self.document)
        if not count:
            return []
        self._keep_cursor_in_sight()
        lines: list[Line] = []
        item, first = self.top
        while item < count and len(lines) < height:
            rows = self._rows(item)
            last = min(len(rows), first + height - len(lines))
            lines += [self._marked(rows, Position(item, row)) for row in range(first, last)]
            if item == count - 1 and last == len(rows) and self.document.complete:
                self.end_seen = True
            item, first = item + 1, 0
        self.shown = (self.top.item / count, item / count)
        return lines

    def go_to(self, item: int, *, above: int = 0) -> None:
        """Puts the cursor on an item, with that many rows in sight above it."""
        self.cursor, self.following = Position(item), False
        self.top = self._step(self.cursor, -above)

    def move(self, rows: int) -> None:
        self.cursor = self._step(self.cursor, rows)
        self.following = self.following and rows > 0

    def scroll(self, rows: int) -> None:
        """Moves the text, and the cursor with it."""
        self.top = self._step(self.top, rows)
        self.move(rows)

    def go_to_end(self) -> None:
        self.cursor = self._end()

    def point_at(self, row: int) -> None:
        """Puts the cursor on one of the rows in sight."""
        self.cursor, self.following = self._step(self.top, row), False

    def search(self, query: str) -> None:
        """Marks a text, and goes to its first match from the cursor on."""
        self.query = query
        if matches := self.matches():
            item = matches[bisect_left(matches, self.cursor.item) % len(matches)]
            self._show_match(Position(item, self._matching_rows(item)[0]))

    def matches(self) -> list[int]:
        searched = (self.query, self.document, len(self.document))
        if searched != self._searched:
            self._searched = searched
            self._matches = self.document.matching(self.query.lower()) if self.query else []
        return self._matches

    def next_match(self) -> None:
        matches, (item, row) = self._require_matches(), self.cursor
        later = [each for each in self._matching_rows(item) if each > row] if item in matches else []
        if not later:
            item = matches[bisect_right(matches, item) % len(matches)]
            later = self._matching_rows(item)
        self._show_match(Position(item, later[0]))

    def previous_match(self) -> None:
        matches, (item, row) = self._require_matches(), self.cursor
        earlier = [each for each in self._matching_rows(item) if each < row] if item in matches else []
        if not earlier:
            item = matches[bisect_left(matches, item) - 1]
            earlier = self._matching_rows(item)
        self._show_match(Position(item, earlier[-1]))

    def _require_matches(self) -> list[int]:
        if not self.query:
            raise KeyRefused(f"{self.ui.keymap.key('search')} starts a search")
        if not self.matches():
            raise KeyRefused(f"Nothing matches {self.query!r}")
        return self.matches()

    def _matching_rows(self, item: int) -> list[int]:
        """The rows of a matching item on which a match starts, or its first if it is drawn otherwise."""
        texts = [_without_margins(row) for row in self._rows(item)]
        ends = list(accumulate(map(len, texts)))
        return sorted({bisect_right(ends, match.start()) for match in self._find("".join(texts))}) or [0]

    def _find(self, text: str) -> Iterator[re.Match[str]]:
        return re.finditer(re.escape(self.query), text, re.IGNORECASE)

    def _show_match(self, match: Position) -> None:
        self.cursor, self.following = match, False
        if not self.top <= match <= self._step(self.top, self.height - 1):
            self.top = self._step(match, -(self.height // 3))

    def _keep_cursor_in_sight(self) -> None:
        """Also brings both back into a document that has shrunk or been wrapped anew."""
        self.cursor = self._end() if self.following else self._step(self.cursor, 0)
        self.top = self._step(self.top, 0)
        self.top = max(min(self.top, self.cursor), self._step(self.cursor, 1 - self.height))
        if len(self.document) - self.top.item < self.height:
            self.top = min(self.top, self._step(self._end(), 1 - self.height))

    def _end(self) -> Position:
        last = len(self.document) - 1
        return Position(last, len(self._rows(last)) - 1) if last >= 0 else Position(0)

    def _step(self, start: Position, rows: int) -> Position:
        """The position that many rows on, as far as the document goes."""
        last = len(self.document) - 1
        if last < 0:
            return Position(0)
        item = min(start.item, last)
        size = len(self._rows(item))
        row = min(start.row, size - 1) + rows
        while row < 0 and item > 0:
            item -= 1
            size = len(self._rows(item))
            row += size
        while row >= size and item < last:
            item, row = item + 1, row - size
            size = len(self._rows(item))
        return Position(item, max(0, min(row, size - 1)))

    def _rows(self, item: int) -> Sequence[Line]:
        return self.document.rows(item, self.width) or [()]

    def _marked(self, rows: Sequence[Line], at: Position) -> Line:
        """A row with the cursor and the matches, of which one may begin or end on the next row."""
        line = rows[at.row]
        if self.query:
            before = _without_margins(rows[at.row - 1]) if at.row else ""
            own = _without_margins(line)
            after = "".join(map(_without_margins, rows[at.row + 1 : at.row + 2]))
            margin = len(text_of(tuple(takewhile(_is_margin, line))))
            for match in self._find(before + own + after):
                start, end = (max(0, min(edge - len(before), len(own))) for edge in match.span())
                line = restyled(line, margin + start, margin + end, "badge")
        return (("▌", "accent") if at == self.cursor else (" ", ""), *line)


def _is_margin(span: Span) -> bool:
    return span[1].startswith(MARGIN)


def _without_margins(line: Line) -> str:
    return "".join(span[0] for span in line if not _is_margin(span))
