"""The two widgets that the screen is made of."""

from functools import lru_cache

from rich.segment import Segment
from textual.binding import Binding
from textual.content import Content
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets import TextArea

from controlroom.model.text import plain
from controlroom.ui.layout import Box
from controlroom.ui.lines import Line, text_of
from controlroom.ui.theme import Theme


class Canvas(Widget):
    """Shows lines, and repaints only those that changed."""

    ALLOW_SELECT = False

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.auto_links = False
        self.lines: list[Line] = []
        self.faded = False
        self._theme: Theme | None = None

    def fade(self, faded: bool) -> None:
        if faded != self.faded:
            self.faded = faded
            self.refresh()

    def show(self, lines: list[Line], theme: Theme) -> None:
        before, self.lines = self.lines, lines
        if theme is not self._theme or len(lines) != len(before):
            self._theme = theme
            self.refresh()
        elif changed := [y for y, line in enumerate(lines) if line != before[y]]:
            self.refresh(*(Region(0, y, self.size.width, 1) for y in changed))

    def _size_updated(
        self, size: Size, virtual_size: Size, container_size: Size, layout: bool = True
    ) -> bool:
        """Textual would lay out and paint the screen a second time, for scroll bars that it never has."""
        return super()._size_updated(size, virtual_size, container_size, layout=False)

    def render_lines(self, crop: Region) -> list[Strip]:
        """Goes round Textual's own cache, which forgets every line whenever a widget moves."""
        width, theme = self.size.width, self._theme
        if theme is None:
            return [Strip.blank(crop.width)] * crop.height
        lines = (self.lines[y] if y < len(self.lines) else () for y in crop.line_range)
        strips = [_strip(line, width, self.faded, theme) for line in lines]
        background = self.background_colors[1]
        for line_filter in self.get_line_filters():
            strips = [strip.apply_filter(line_filter, background) for strip in strips]
        return strips if crop.width == width else [strip.crop(crop.x, crop.right) for strip in strips]


class TextBox(TextArea):
    """A text area that is edited by the keyboard module, in step with every other key."""

    def __init__(self, id: str) -> None:
        super().__init__(id=id, highlight_cursor_line=False, compact=True)
        self.cursor_blink = False

    @property
    def rows(self) -> int:
        return self.wrapped_document.height

    @property
    def on_first_row(self) -> bool:
        return self.navigator.is_first_wrapped_line(self.cursor_location)

    @property
    def on_last_row(self) -> bool:
        return self.navigator.is_last_wrapped_line(self.cursor_location)

    def invite(self, text: str) -> None:
        if text != str(self.placeholder):
            self.placeholder = Content(text)

    def set(self, text: str) -> None:
        self.replace(plain(text), (0, 0), self.document.end, maintain_selection_offset=False)

    def type(self, text: str) -> None:
        self.replace(plain(text), *self.selection, maintain_selection_offset=False)

    async def edit_key(self, key: str) -> None:
        """Does what Textual's own bindings say for a key that moves or deletes."""
        for binding in Binding.make_bindings(TextArea.BINDINGS):
            if binding.key == key:
                await self.run_action(binding.action)
                return


def place(widget: Widget, box: Box | None) -> None:
    widget.display = box is not None
    if box:
        widget.styles.offset = (box.x, box.y)
        widget.styles.width, widget.styles.height = box.width, box.height


@lru_cache(512)
def _strip(line: Line, width: int, faded: bool, theme: Theme) -> Strip:
    """Whatever a panel may have missed, no control character gets past here."""
    spans = ((text_of(line), "faint"),) if faded else line
    segments = [Segment(_one_row(text), theme.style(role)) for text, role in spans if text]
    return Strip(segments).adjust_cell_length(width, theme.style("")).simplify()


def _one_row(text: str) -> str:
    return text if text.isprintable() else plain(text).replace("\n", "").replace("\t", "")
