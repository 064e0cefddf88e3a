"""A page made of Textual's own widgets, which opens over the first one."""

from textual.app import ComposeResult
from textual.widget import Widget

from controlroom.ui.toolkit.box import Box
from controlroom.ui.toolkit.context import ViewContext
from controlroom.ui.toolkit.dialog import DialogStack
from controlroom.ui.toolkit.keys import Hint
from controlroom.ui.toolkit.page import KeyTarget, Page
from controlroom.ui.toolkit.textbox import TextBox

# The key to which Textual's widgets bind what an action of the place `moving` does.
_WIDGET_KEYS = {
    "down": "down",
    "up": "up",
    "page_down": "pagedown",
    "page_up": "pageup",
    "first": "home",
    "last": "end",
    "details": "enter",
}


class WidgetPage(Page):
    """A subclass names its `place` in the action table, and has a method `do_<name>` for each action there.

    A key that it has no method for runs the binding of the widget in focus. Text is typed into a `TextBox`.
    Open one with `PageStack.push`.
    """

    place = ""
    shared_places: tuple[str, ...] = ()  # those whose keys it has as well

    def __init__(self, ui: ViewContext, content: Widget) -> None:
        """`content` has the id `content`, and is given all rows between the header and the footer."""
        super().__init__(DialogStack(ui))
        self.content = content
        self.closing = False
        self._had_dialog = False
        self._focus_under_dialog: Widget | None = None

    @property
    def keeps_keys(self) -> bool:
        return True

    @property
    def covered(self) -> bool:
        """Whether a dialog is over the widgets. One that does not fade the page stands below them."""
        return self.dialogs.top is not None and self.dialogs.top.fades

    def compose(self) -> ComposeResult:
        yield from super().compose()
        yield self.content

    def hints(self) -> list[Hint]:
        return self.ui.hints("back")

    def edited(self, text: str) -> None:
        """The text box in focus changed."""

    def do_back(self) -> None:
        self.closing = True

    def own_target(self) -> KeyTarget:
        return self

    def own_text_box(self) -> TextBox | None:
        return self.focused if isinstance(self.focused, TextBox) else None

    def focus_first(self) -> None:
        focusable = (
            widget for widget in self.content.walk_children(Widget, with_self=True) if widget.focusable
        )
        self.set_focus(next(focusable, None), scroll_visible=False)

    def content_box(self, area: Box) -> Box:
        end = self.sheets["footer"].box.y
        if self.dialogs.top and not self.covered:
            end = min(end, self.sheets["dialog"].box.y)
        return area._replace(height=max(0, end - area.y))

    def place_widgets(self, area: Box) -> None:
        self.put(self.content, self.content_box(area))

    def show_cursor(self) -> None:
        """The widgets are hidden under a dialog, which they would otherwise cut into pieces."""
        in_dialog = self.dialogs.top is not None
        if in_dialog and not self._had_dialog:
            self._focus_under_dialog = self.focused
        if self.content.visible == self.covered:
            self.content.visible = not self.covered
        if in_dialog:
            super().show_cursor()
        elif self._had_dialog:
            self.set_focus(self._focus_under_dialog, scroll_visible=False)
        self._had_dialog = in_dialog

    async def press_widget_key(self, key: str, action: str = "") -> bool:
        """Runs a widget's binding for the key, or for the action, to its end. Returns whether it has one."""
        bound = self.active_bindings.get(_WIDGET_KEYS.get(action, key))
        if bound is None or bound.node is self.app:
            return False
        return await self.app.run_action(bound.binding.action, bound.node)


class PageStack:
    """The pages that are open. A page is mounted or removed before the next key is handled."""

    def __init__(self, first: Page) -> None:
        self._first = first
        self._over: list[WidgetPage] = []
        self._coming: list[WidgetPage] = []

    @property
    def top(self) -> Page:
        return self._over[-1] if self._over else self._first

    def push(self, page: WidgetPage) -> None:
        """Opens a page in answer to the key or click that is being handled."""
        self._coming.append(page)

    async def settle(self) -> None:
        """Follows each key and click. No page opens or closes by itself, as the next key would go astray."""
        app = self._first.app
        while self._over and self._over[-1].closing:
            self._over.pop()
            await app.pop_screen()
        while self._coming:
            page = self._coming.pop(0)
            with app.batch_update():  # it has nothing to show until it has been painted
                await app.push_screen(page)
            self._over.append(page)
            page.focus_first()
