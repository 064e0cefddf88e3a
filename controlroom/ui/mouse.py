"""Where each click and turn of the wheel goes."""

from textual.events import Key

from controlroom.ui.keyboard import Keyboard
from controlroom.ui.panels.group import PanelGroup
from controlroom.ui.runner import ActionRunner
from controlroom.ui.toolkit.context import ViewContext
from controlroom.ui.toolkit.keys import REPEAT_SECONDS
from controlroom.ui.toolkit.widget_page import PageStack, WidgetPage


class Mouse:
    def __init__(
        self, ui: ViewContext, pages: PageStack, panels: PanelGroup, keyboard: Keyboard, runner: ActionRunner
    ) -> None:
        self._ui, self._pages, self._panels = ui, pages, panels
        self._keyboard, self._runner = keyboard, runner
        self._last = (0, 0, 0.0)  # where and when the last click was
        self._selected = False  # whether that selected a row, and nothing has happened since

    @property
    def over_widgets(self) -> bool:
        """Whether the mouse is for Textual's own widgets just now."""
        return isinstance(self._pages.top.front, WidgetPage)

    def forget_click(self) -> None:
        self._selected = False

    def begin_click(self, x: int, y: int) -> bool:
        """Returns whether the click counts. It does not if it doubles one that opened or answered."""
        now = self._ui.clock.steady()
        (last_x, last_y, then), self._last = self._last, (x, y, now)
        soon = now - then < REPEAT_SECONDS
        slip = max(abs(x - last_x), abs(y - last_y))
        self._selected = self._selected and soon and slip == 0
        if self._ui.repeats.begin("click", may_be_repeat=soon and slip <= 1):
            return False
        self._ui.flash = None
        return True

    async def click(self, x: int, y: int) -> None:
        page = self._pages.top
        dialogs = list(page.dialogs.open)
        again, self._selected = self._selected, False
        name, column, row = page.at(x, y)
        if again:  # selecting may have moved the row away from the pointer
            self._open_details()
        elif page.dialogs.top is None:
            self._click_panel(name, row)
        elif name != "dialog":
            if not page.dialogs.top.typing:
                page.dialogs.top.close()
        elif key := page.dialogs.top.click(column, row):
            await self._keyboard.route(Key(key, None))
        if page.dialogs.open != dialogs:
            self._ui.repeats.spend()

    def wheel(self, x: int, y: int, steps: int) -> None:
        self.forget_click()
        page = self._pages.top
        if page.dialogs.top:
            page.dialogs.top.move(steps * 3)
        elif panel := self._panels.by_name.get(page.at(x, y)[0]):
            panel.move(steps)

    def _click_panel(self, name: str, row: int) -> None:
        panel = self._panels.by_name.get(name)
        if panel is None:
            return
        item = panel.in_sight[row] if 0 <= row < len(panel.in_sight) else None
        was_selected = panel.active and not panel.typing and item is not None and item == panel.selected
        self._panels.activate(name, typing=item is None)
        if was_selected:
            self._open_details()
        elif item:
            panel.select(item)
            self._selected = True

    def _open_details(self) -> None:
        self._runner.run(self._ui.keymap.actions["details"])
