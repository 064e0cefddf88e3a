"""Answering with the mouse, and that no click lands on the wrong thing."""

import pytest
from textual.events import MouseDown, MouseScrollDown

from controlroom.model.records import Decision
from tests.ui.rooms import NOW, choice, orders, permission, team

pytestmark = pytest.mark.anyio


def question(*questions):
    asked = [{"question": text, "options": options, "multiple": many} for text, options, many in questions]
    return Decision(id="1", time=NOW, kind="question", agent="api", summary="Things", questions=asked)


async def test_a_click_picks_an_option_and_a_double_click_answers_no_more(screen):
    async with screen([*team(), choice(1, "Partial?"), choice(2, "Also?")]) as s:
        await s.click("Partial?", times=3)
        await s.shows("2 Full only")
        s.later(1)
        box = s.app.pages.top.sheets["dialog"].box
        await s.mouse(MouseDown, box.x + box.width - 5, box.y + box.height - 2)  # beside the last option
        assert s.acts == []
        await s.click("Full only", times=4)
        assert s.acts == [("decide", {"id": "1", "option": "Full only", "how": "key"})]
        assert s.dialogs == []


async def test_no_click_of_those_that_open_a_request_answers_it(screen):
    cards = [permission(number, f"make {number}") for number in range(1, 9)]
    async with screen([*team(), *cards], size=(40, 16)) as s:
        await s.press("z", "enter")
        y = s.text().splitlines().index(s.row("d deny   A always"))
        await s.press("escape")
        for row in (y, y, y, y - 1, y):
            await s.mouse(MouseDown, 5, row)
            s.later(0.3)
        assert s.acts == [] and "A always" in s.text().splitlines()[y]
        s.later(1)
        await s.mouse(MouseDown, 5, y)
        assert [args["option"] for _, args in s.acts] == ["allow"]


async def test_a_long_command_is_read_to_its_end_before_a_click_approves_it(screen):
    async with screen([*team(), permission(1, "true\n" * 36 + "danger")]) as s:
        await s.press("escape", "2", "enter")
        await s.press("A")
        s.later(1)
        await s.click("1 This exact call")
        await s.shows("Read to the end first")
        assert s.acts == [] and "danger" not in s.text()
        for _ in range(3):
            await s.mouse(MouseScrollDown, 60, 10)
        await s.shows("danger")
        s.later(1)
        await s.click("1 This exact call")
        assert s.acts == [("decide", {"id": "1", "option": "allow", "how": "key", "always": True})]


async def test_questions_by_mouse_also_where_their_options_scroll(screen):
    long = "Later, " + "much " * 8 + "afterwards"
    asked = question(
        ("Stores?", ["EU", "US", "JP"], True),
        ("When?", ["Now", long], False),
        ("Who?", [f"Person {letter}" for letter in "ABCDEFGHIJKL"], False),
    )
    async with screen([*team(), asked], size=(40, 14)) as s:
        await s.press("enter")
        for text in ("Stores?", "EU", "US", "JP", "US", "Done"):
            await s.click(text)
        s.later(1)
        await s.click("afterwards", times=2)
        await s.shows("3/3 Who?")
        await s.mouse(MouseScrollDown, 20, 6)
        await s.mouse(MouseScrollDown, 20, 6)
        s.later(1)
        await s.click("Person K")
        assert [args["answers"] for _, args in s.acts] == [[["EU", "JP"], [long], ["Person K"]]]


async def test_a_click_agrees_to_a_question_but_answers_nothing_on_a_read_only_screen(screen):
    async with screen(team()) as s:
        await s.command("stop the room")
        await s.click("yes   n")
        assert s.acts == [("down", {})]
    async with screen([*team(), choice(1, "Partial?")], read_only=True) as s:
        await s.press("2", "enter")
        await s.click("2 Full only")
        await s.shows("This screen is read-only")
        assert s.acts == []


async def test_a_double_click_opens_its_row_though_the_first_click_moves_it(screen):
    async with screen(orders(), size=(40, 30)) as s:
        row = s.row("Refund tests")
        before = s.text().splitlines().index(row)
        await s.mouse(MouseDown, 20, before)
        assert "Refund tests" not in s.text().splitlines()[before]
        await s.mouse(MouseDown, 20, before)
        await s.shows("━ Task 3")
