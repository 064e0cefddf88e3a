"""The widget that shows lines which were laid out elsewhere."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from rich.segment import Segment
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from controlroom.model.text import plain
from controlroom.ui.toolkit.box import Box
from controlroom.ui.toolkit.lines import Line, text_of
from controlroom.ui.toolkit.theme import Theme


class Sheet(NamedTuple):
    """Lines at a place on a canvas."""

    box: Box
    lines: list[Line]
    faded: bool = False


class _Piece(NamedTuple):
    """One row of a sheet."""

    x: int
    width: int
    line: Line
    faded: bool


class Canvas(Widget):
    """Shows sheets, the later over the earlier, and repaints only the rows that changed.

    Sheets are not widgets of their own, because Textual cuts a widget at the edges of all that lie under it,
    and loses any wide character that such a cut goes through.
    """

    ALLOW_SELECT = False

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.auto_links = False
        self._rows: dict[int, tuple[_Piece, ...]] = {}
        self._theme: Theme | None = None

    def show(self, sheets: Iterable[Sheet], theme: Theme) -> None:
        rows: dict[int, tuple[_Piece, ...]] = {}
        for box, lines, faded in sheets:
            for y, line in enumerate(lines[: box.height], box.y):
                rows[y] = (*rows.get(y, ()), _Piece(box.x, box.width, line, faded))
        before, self._rows = self._rows, rows
        if theme is not self._theme:
            self._theme = theme
            self.refresh()
        elif changed := [y for y in rows.keys() | before.keys() if rows.get(y) != before.get(y)]:
            self.refresh(*(Region(0, y, self.size.width, 1) for y in changed))

    def render_lines(self, crop: Region) -> list[Strip]:
        """Goes round Textual's own cache, which is slower than ours."""
        width, theme = self.size.width, self._theme
        if theme is None:
            return [Strip.blank(crop.width)] * crop.height
        strips = [_row(self._rows.get(y, ()), width, theme) for y in crop.line_range]
        background = self.background_colors[1]
        for line_filter in self.get_line_filters():
            strips = [strip.apply_filter(line_filter, background) for strip in strips]
        return strips if crop.width == width else [strip.crop(crop.x, crop.right) for strip in strips]


@lru_cache(256)
def _row(pieces: tuple[_Piece, ...], width: int, theme: Theme) -> Strip:
    row, blank = Strip([], 0), theme.style("")
    for piece in pieces:
        left = row.adjust_cell_length(piece.x, blank)
        right = row.crop(piece.x + piece.width)
        row = Strip.join([left, _strip(piece.line, piece.width, piece.faded, theme), right])
    return row.adjust_cell_length(width, blank)


@lru_cache(512)
def _strip(line: Line, width: int, faded: bool, theme: Theme) -> Strip:
    """Whatever a panel may have missed, no control character gets past here."""
    spans = ((text_of(line), "faint"),) if faded else line
    segments = [Segment(_one_row(text), theme.style(role)) for text, role in spans if text]
    return Strip(segments).adjust_cell_length(width, theme.style("")).simplify()


def _one_row(text: str) -> str:
    return text if text.isprintable() else plain(text).replace("\n", "").replace("\t", "")
