"""A view as one of a page's widgets."""

from collections.abc import Callable

from textual import events

from controlroom.ui.toolkit.box import Box
from controlroom.ui.toolkit.canvas import Canvas, Sheet
from controlroom.ui.toolkit.view import View


class ViewWidget(Canvas):
    def __init__(
        self, view: View, id: str, *, clicked: Callable[[int], None], wheeled: Callable[[int], None]
    ) -> None:
        """`clicked` is given a row of the view's body, and `wheeled` 1 for down or -1 for up."""
        super().__init__(id)
        self.view = view
        self._clicked, self._wheeled = clicked, wheeled

    def paint(self, width: int, height: int) -> None:
        """A width of 0 hides it."""
        if self.display != (width > 0):
            self.display = width > 0
        if width:
            self.styles.width = width
            self.show([Sheet(Box(0, 0, width, height), self.view.framed(width, height))], self.view.ui.theme)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if event.button == 1 and 0 < event.y < self.size.height - 1:
            self._clicked(event.y - 1)
            self.view.ui.redraw_soon()

    def on_mouse_scroll_down(self) -> None:
        self._wheeled(1)
        self.view.ui.redraw_soon()

    def on_mouse_scroll_up(self) -> None:
        self._wheeled(-1)
        self.view.ui.redraw_soon()
