"""The long view, its search, and code as rows."""

import asyncio
import random

import pytest
from textual.events import MouseDown, MouseScrollDown

from controlroom.model.text import visible
from controlroom.ui.toolkit.code import code_rows
from controlroom.ui.toolkit.highlight import Highlighter, Source
from controlroom.ui.toolkit.lines import text_of, width_of
from controlroom.ui.toolkit.long_view import Document, LongView
from controlroom.ui.toolkit.reading_page import ReadingPage
from tests.harness.waiting import DEADLINE
from tests.ui.rooms import team

pytestmark = pytest.mark.anyio


class Lines(Document):
    def __init__(self, lines):
        self.lines, self.laid_out = lines, set()

    def __len__(self):
        return len(self.lines)

    def rows(self, item, width):
        self.laid_out.add(item)
        return code_rows(((self.lines[item], ""),), width)

    def text(self, item):
        return self.lines[item]

    def title(self, item):
        return ((f"Line {item}", ""),)


async def opened(s, lines):
    page = ReadingPage(s.app.ui, LongView(s.app.ui, Lines(lines)))
    s.app.open_page(page)
    await s.press("escape")
    await s.shows("Line 0")
    return page.view


async def test_only_what_is_read_is_laid_out_and_a_search_finds_each_row(screen):
    lines = [f"row {number}." for number in range(50_000)]
    lines[30_000] = "Needle one " + "退" * (33 + 38 * 80 + 37) + " needle two"
    lines[40_000] = "a third needle"
    async with screen(team(), size=(80, 24)) as s:
        view = await opened(s, lines)
        await s.press("space", "/", *"needl")
        await s.shows("▌Needle one", "1 of 2", "Search")
        await s.press("escape")
        await s.shows("▌row 19.")
        await s.press("/", *"needle", "enter", "n")
        broken = s.selected()
        assert "退 ne" in broken and "needle" not in broken
        await s.press("n")
        await s.shows("▌a third needle", "2 of 2")
        await s.press("n", "N", "N")
        assert s.selected() == broken and not view.end_seen
        await s.press("escape", "G")
        await s.shows("▌row 49999.", "row 49980.")
        assert view.end_seen and len(view.document.laid_out) < 300


async def test_the_mouse_points_and_scrolls_and_the_end_can_be_followed(screen):
    lines = [f"row {number}." for number in range(100)]
    async with screen(team(), size=(80, 24)) as s:
        view = await opened(s, lines)
        await s.mouse(MouseDown, 5, 7)
        await s.shows("▌row 5.")
        await s.mouse(MouseScrollDown, 5, 7)
        await s.shows("▌row 8.")
        view.following = True
        lines.append("news")
        await s.settle()
        await s.shows("▌news")
        await s.press("k")
        del lines[3:]
        await s.settle()
        await s.shows("row 0.", "▌row 2.")


@pytest.mark.parametrize("seed", range(3))
def test_rows_of_code_fit_and_keep_every_character(seed):
    dice = random.Random(seed)
    for _ in range(100):
        pieces = ["a", " ", "退", "\x1b[2J", "\r", "\u202e", "\u200b", "é", "e\u0301", "👍🏽", "\x7f", "\x00"]
        line = tuple(("".join(dice.choices(pieces, k=dice.randint(0, 20))), role) for role in ("", "bold"))
        width = dice.randint(2, 40)
        rows = code_rows(line, width)
        assert "".join(map(text_of, rows)) == visible(text_of(line))
        assert all(width_of(row) <= width for row in rows)


def test_tabs_line_up_and_a_control_character_does_not_pass_for_its_code():
    assert text_of(code_rows((("\ta退\tb", ""),), 80)[0]) == "→   a退→b"
    assert code_rows((("\\r\r", ""),), 80) == [(("\\r", ""), ("\\r", "+unseen"))]


async def test_colours_follow_a_string_over_lines_and_change_no_text():
    lines = ['text = """', "def inside", '"""', "def after(): pass\r", "x" * 5000, "\ufeff\f"]
    source, ready = Source("a/b.py", lines), asyncio.Event()
    highlighter = Highlighter(ready.set)
    assert highlighter.line(source, 5) == ((lines[5], ""),)
    await asyncio.wait_for(ready.wait(), DEADLINE)
    coloured = [highlighter.line(source, index) for index in range(len(lines))]
    assert list(map(text_of, coloured)) == lines
    assert coloured[1] == (("def inside", "code.string"),)
    assert coloured[3][0] == ("def", "code.keyword")
