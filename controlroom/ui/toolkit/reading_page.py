"""A page for reading one long document, with the keys of the places `moving` and `reading`."""

from textual.containers import Horizontal

from controlroom.ui.toolkit.box import Box
from controlroom.ui.toolkit.context import ViewContext
from controlroom.ui.toolkit.dialog import DialogStack
from controlroom.ui.toolkit.keys import Hint
from controlroom.ui.toolkit.lines import Line, cell, hanging, wrap
from controlroom.ui.toolkit.long_view import LongView
from controlroom.ui.toolkit.questions import Prompt, Reader
from controlroom.ui.toolkit.view_widget import ViewWidget
from controlroom.ui.toolkit.widget_page import WidgetPage

WHEEL_ROWS = 3
KEY_CELLS = 18


class ReadingPage(WidgetPage):
    shared_places = ("reading",)

    def __init__(self, ui: ViewContext, view: LongView, sidebar: ViewWidget | None = None) -> None:
        self.view, self._sidebar = view, sidebar
        self._text = ViewWidget(
            view, "text", clicked=view.point_at, wheeled=lambda steps: view.scroll(steps * WHEEL_ROWS)
        )
        super().__init__(ui, Horizontal(*filter(None, (sidebar, self._text)), id="content"))

    def sidebar_width(self, width: int) -> int:
        """How much of the page's width goes to the sidebar."""
        return 0

    def hints(self) -> list[Hint]:
        return self.ui.hints("back", "next_match" if self.view.query else "search", "copy", "page_keys")

    def place_widgets(self, area: Box) -> None:
        super().place_widgets(area)
        if self.covered:
            return  # what cannot be seen does not count as read
        box = self.content_box(area)
        beside = self.sidebar_width(box.width)
        self._text.paint(box.width - beside, box.height)
        if self._sidebar:
            self._sidebar.paint(beside, box.height)

    def do_down(self) -> None:
        self.view.move(1)

    def do_up(self) -> None:
        self.view.move(-1)

    def do_page_down(self) -> None:
        self.view.scroll(max(1, self.view.height - 1))

    def do_read_on(self) -> None:
        self.do_page_down()

    def do_page_up(self) -> None:
        self.view.scroll(-max(1, self.view.height - 1))

    def do_first(self) -> None:
        self.view.go_to(0)

    def do_last(self) -> None:
        self.view.go_to_end()

    def do_search(self) -> None:
        _Search(self.dialogs, self.view).open()

    def do_next_match(self) -> None:
        self.view.next_match()

    def do_previous_match(self) -> None:
        self.view.previous_match()

    def do_copy(self) -> None:
        if self.view.document:
            self.ui.copy(self.view.document.text(self.view.cursor.item))

    def do_page_keys(self) -> None:
        reader = Reader(self.dialogs, "Keys")
        reader.show(self._key_list)
        reader.open()

    def do_back(self) -> None:
        if self.view.query:
            self.view.search("")
        else:
            super().do_back()

    def _key_list(self, width: int) -> list[Line]:
        lines: list[Line] = []
        for place in (self.place, "reading", "moving"):
            for action in self.ui.keymap.actions.values():
                if action.place == place and hasattr(self, f"do_{action.name}"):
                    keys = cell("  ".join(action.keys), KEY_CELLS)
                    lines += hanging(((keys, "key"),), wrap(action.help, width - KEY_CELLS))
        return lines


class DockedPrompt(Prompt):
    """A prompt at the foot of the page, which leaves in sight what it is about."""

    fades = False

    def box(self, area: Box) -> Box:
        rows = len(self.content(area.width - 4)) + len(self.foot(area.width - 4))
        height = min(rows + 2, max(3, area.height // 2))
        return Box(0, area.y + area.height - height, area.width, height)


class _Search(DockedPrompt):
    """Finds as the user types. Cancelled, it goes back to where it began."""

    def __init__(self, dialogs: DialogStack, view: LongView) -> None:
        super().__init__(dialogs, "Search", optional=True)
        self._view = view
        self._began = (view.top, view.cursor)

    @property
    def holds_unsent_text(self) -> bool:
        return False

    def hints(self) -> list[Hint]:
        return [("enter", "keep"), ("esc", "cancel")]

    def edited(self, text: str) -> None:
        super().edited(text)
        self._view.top, self._view.cursor = self._began
        self._view.search(text)

    def submit(self, text: str) -> None:
        self.close()

    def do_back(self) -> None:
        self.edited("")
        self.close()
