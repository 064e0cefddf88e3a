"""A page of Textual's widgets takes its keys from the action table, in the order in which they came."""

import pytest
from textual.containers import Vertical
from textual.events import MouseDown
from textual.widgets import OptionList

from controlroom.ui.toolkit.questions import Confirm
from controlroom.ui.toolkit.textbox import TextBox
from controlroom.ui.toolkit.widget_page import WidgetPage
from tests.ui.rooms import choice, team

pytestmark = pytest.mark.anyio


class Form(WidgetPage):
    """A list and a text box, with the keys of Tasks."""

    place = "tasks"

    def __init__(self, ui):
        self.options, self.note = OptionList("one", "two", "three"), TextBox("note")
        super().__init__(ui, Vertical(self.options, self.note, id="content"))
        self.taken = []

    def hints(self):
        return self.ui.hints("complete", "back")

    def do_complete(self):
        self.taken.append((self.options.highlighted, self.note.text))

    def do_cancel(self):
        Confirm(self.dialogs, "Sure?", "不" * 200, self.do_back).open()


def on_fold_open(s):
    """Has `f` in Tasks open a form."""
    form = Form(s.app.ui)
    s.app.room.panels.by_name["tasks"].do_fold = lambda: s.app.open_page(form)
    return form


async def test_keys_typed_ahead_reach_the_page_in_order_and_never_the_panels(screen):
    async with screen([*team(keys={"complete": "K"}), choice(1, "Partial?")]) as s:
        form = on_fold_open(s)
        await s.press("escape", "4", "f", "g", "j", "2", "a", "tab", *"hi K", "shift+tab", "K", "K")
        assert form.taken == [(1, "hi K")] and s.acts == []
        await s.press("G")
        await s.shows("1 decision", "three", "K complete")
        await s.press("escape", "2", "a")
        assert [op for op, _ in s.acts] == ["decide"]


async def test_a_dialog_over_a_page_is_whole_and_gives_the_focus_back(screen):
    async with screen(team()) as s:
        form = on_fold_open(s)
        await s.press("escape", "4", "f", "g", "x")
        await s.shows("Sure?")
        assert s.text().count("不") == 200
        await s.press("n", "j", "C")
        assert form.taken == [(1, "")]
        await s.press("x", "y")
        await s.shows("┏━ 4 Tasks")


async def test_the_mouse_reaches_the_widgets_and_read_only_holds(screen):
    async with screen(team(), read_only=True) as s:
        form = on_fold_open(s)
        await s.press("4", "f")
        await s.shows("three")
        await s.mouse(MouseDown, form.note.region.x, form.note.region.y)
        assert form.focused is form.note
        await s.press("shift+tab", "C")
        await s.shows("This screen is read-only")
        assert form.taken == []
