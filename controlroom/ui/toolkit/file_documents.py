"""A file's text as a document to read: highlighted source, or typeset Markdown."""

import re
from bisect import bisect_right
from collections.abc import Sequence

from controlroom.ui.toolkit.code import code_rows
from controlroom.ui.toolkit.context import ViewContext
from controlroom.ui.toolkit.highlight import Highlighter, Source
from controlroom.ui.toolkit.lines import Line, wrap
from controlroom.ui.toolkit.long_view import MARGIN, Document
from controlroom.ui.toolkit.prose import markdown

_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})")


class FileDocument(Document):
    heading: Line = ()

    def title(self, item: int) -> Line:
        return self.heading

    def line_of(self, item: int) -> int:
        """The index in the file of an item's first line."""
        return item

    def item_at(self, line: int) -> int:
        return min(line, len(self) - 1)


class Remark(FileDocument):
    """A sentence in place of a file's content."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __len__(self) -> int:
        return 1

    def rows(self, item: int, width: int) -> Sequence[Line]:
        return wrap(self._text, width, "muted")

    def text(self, item: int) -> str:
        return self._text


class SourceDocument(FileDocument):
    def __init__(self, ui: ViewContext, path: str, lines: list[str]) -> None:
        self._source, self._highlighter = Source(path, lines), Highlighter(ui.redraw_soon)
        self._digits = len(str(len(lines)))

    def __len__(self) -> int:
        return len(self._source.lines)

    def rows(self, item: int, width: int) -> Sequence[Line]:
        rows = code_rows(self._highlighter.line(self._source, item), max(2, width - self._digits - 1)) or [()]
        return [
            ((f"{'↪' if at else item + 1:>{self._digits}} ", f"{MARGIN}+muted"), *row)
            for at, row in enumerate(rows)
        ]

    def text(self, item: int) -> str:
        return self._source.lines[item]


class MarkdownDocument(FileDocument):
    """Each item is a block, which is typeset when it comes into sight."""

    def __init__(self, ui: ViewContext, lines: list[str]) -> None:
        self._ui, self._lines = ui, lines
        self._starts = [*_block_starts(lines), len(lines)]
        self._drawn: dict[int, list[Line]] = {}
        self._drawn_for: object = None

    def __len__(self) -> int:
        return len(self._starts) - 1

    def rows(self, item: int, width: int) -> Sequence[Line]:
        if self._drawn_for != (width, self._ui.theme):
            self._drawn, self._drawn_for = {}, (width, self._ui.theme)
        if item not in self._drawn:
            self._drawn[item] = [*markdown(self.text(item), width, self._ui.theme), ()]
        return self._drawn[item]

    def text(self, item: int) -> str:
        return "\n".join(self._lines[self._starts[item] : self._starts[item + 1]]).rstrip()

    def line_of(self, item: int) -> int:
        return self._starts[item]

    def item_at(self, line: int) -> int:
        return bisect_right(self._starts, line, hi=len(self)) - 1


def _block_starts(lines: list[str]) -> list[int]:
    """A block starts at an unindented line that follows a blank one, outside fenced code."""
    starts, fence = [0], ""
    for number, line in enumerate(lines):
        if number and not fence and line[:1].strip() and not lines[number - 1].strip():
            starts.append(number)
        if found := _FENCE.match(line):
            if not fence:
                fence = found[1]
            elif found[1].startswith(fence):
                fence = ""
    return starts
