"""The filter, the palette, the peek, an alert's fix and the notes of `up`."""

import asyncio
import threading
from unittest import mock

import pytest
from textual.events import MouseDown

from controlroom.errors import Refused
from controlroom.model.records import Decision
from tests.harness.waiting import DEADLINE
from tests.ui.rooms import NOW, agent, alert, choice, task, team

pytestmark = pytest.mark.anyio


async def test_a_filter_that_is_typed_away_is_gone(screen):
    async with screen([*team(), task(1, subject="Schema")]) as s:
        await s.press("escape", "4", "/", "z", "backspace", "enter")
        assert "Schema" in s.selected()


async def test_a_click_on_the_palettes_border_runs_nothing(screen):
    async with screen(team()) as s:
        await s.press("ctrl+p")
        (palette,), box = s.dialogs, s.app.pages.top.sheets["dialog"].box
        await s.mouse(MouseDown, box.x + 5, box.y + box.height - 1)
        assert s.dialogs == [palette]


async def test_the_card_that_a_key_would_answer_is_marked_from_elsewhere(screen):
    async with screen([*team(), task(1), choice(1, "Older?")]) as s:
        await s.put(choice(2, "Urgent?", blocks=["1"]))
        assert s.text().index("Urgent?") < s.text().index("Older?")
        assert "›" in s.row("Older?")
        assert "›" not in s.row("Urgent?")


async def test_moving_in_an_empty_panel_says_why_not(screen):
    async with screen(team()) as s:
        await s.press("escape", "4", "j")
        await s.shows("There is nothing in Tasks")


async def test_a_peek_shows_wide_rows_whole_and_never_a_stale_pane(screen):
    async with screen(team(), size=(40, 16)) as s:
        wide = ["─" * 190 + " name ─", "left" + " " * 180 + "right", "\x1b[31m" + "字" * 30 + " end\x1b[0m"]
        s.results["peek"] = ["top", *["row"] * 30, *wide]
        await s.press("3", "space")
        await s.shows("─ name ─", "end")
        assert "right" in s.row("left")
        assert s.text().count("字") == 30
        await s.press("g")
        await s.shows("top")
        await s.press("G")
        await s.shows("end")
        s.results["peek"] = Refused("main has no pane")
        await s.shows("cannot be shown")


async def test_a_fix_that_has_only_begun_is_not_called_done(screen):
    fix = {"label": "Mark it complete", "op": "complete_task", "args": {"id": "1"}}
    async with screen([*team(), alert(1, "Unmarked", fixes=[fix])]) as s:
        s.results["complete_task"] = {"note": "Its check is running"}
        await s.press("escape", "6", "a")
        await s.shows("Its check is running")


async def test_an_own_answer_outlives_its_question(screen):
    question = {"question": "Which?", "options": ["a"], "multiple": False}
    asked = Decision(id="1", time=NOW, kind="question", agent="api", summary="Which?", questions=[question])
    async with screen([*team(), asked]) as s:
        await s.press("escape", "2", "enter", "0", *"mine")
        s.hub.store.drop(asked)
        await s.settle()
        await s.press("enter")
        await s.shows("closed already", "> mine")


@pytest.mark.parametrize("size", [(140, 40), (80, 24)])
async def test_notes_take_no_key_and_leave_room_for_the_panels(screen, size):
    async with screen(team(), size=size, notes=["No [/bold] yet", "long " * 400]) as s:
        await s.press(*"hi", "escape")
        await s.shows("! No [/bold] yet", "the doctor has the rest", "> hi", "6 Inbox")
        await s.press("escape")
        assert "No [/bold] yet" not in s.text()


async def test_a_question_taller_than_the_screen_scrolls(screen):
    options = [f"Option{number} " + "word " * 12 for number in range(1, 13)]
    question = {"question": "Start " + "word " * 60, "options": options, "multiple": False}
    asked = Decision(id="1", time=NOW, kind="question", agent="api", summary="Two", questions=[question] * 2)
    async with screen([*team(), asked], size=(40, 16)) as s:
        await s.press("2", "enter")
        await s.shows("1/2 Start")
        await s.press("G", "j")
        await s.shows("▌1 Option1 ")
        await s.press(*"j" * 9)
        await s.shows("▌10 Option10")
        await s.press("enter")
        await s.shows("2/2 Start")
        await s.press("2")
        assert s.acts[0][1]["answers"] == [[options[9]], [options[1]]]


async def test_a_doubled_yes_does_not_agree_to_what_it_only_scrolled_to(screen):
    plain = agent("solo", role="agent", origin="watched", parent=None)
    async with screen([team(chat=None, up=False)[0], plain], size=(80, 24)) as s:
        s.results |= {
            "adopt_preview": {"summary": ["+ a hook"] * 25, "diff": ""},
            "adopt": {"agent": "coordinator", "notes": []},
        }
        await s.press("escape", "3", "+", "enter")
        await s.shows("+ a hook")
        await s.press("y", "y", "y")
        assert [op for op, _ in s.acts] == ["adopt_preview"]
        s.later(1)
        await s.press("y")
        assert s.acts[-1][0] == "adopt"


async def test_a_slow_tmux_does_not_cost_the_next_visit_its_way_back(screen, monkeypatch):
    visits, slow = mock.Mock(), threading.Event()
    visits.unbind.side_effect = lambda _: slow.wait(DEADLINE)
    monkeypatch.setattr("controlroom.ui.visits.visits", visits)
    async with screen([*team(), agent("last", tmux="socket", pane="%1")]) as s:
        s.results["visit"] = {"socket": "socket", "pane": "%1"}

        async def until(condition):
            async with asyncio.timeout(DEADLINE):
                while not condition():
                    await s.settle()

        await s.press("escape", "3", "G", "o")
        await until(lambda: visits.switch.called)
        await s.press("o")
        await until(lambda: len(s.acts) == 2)
        await s.settle()
        early = visits.switch.call_count - 1
        slow.set()
        await until(lambda: visits.switch.call_count == 2)
        assert not early
