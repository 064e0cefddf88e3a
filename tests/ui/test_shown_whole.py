"""What the user decides on is shown whole and as written."""

import pytest

from controlroom.model.records import Decision
from tests.ui.rooms import NOW, choice, permission, team

pytestmark = pytest.mark.anyio

DETAILS = r"Delete pkg/__init__.py, a/*.o b/*.o, `x` &amp; \*"


@pytest.mark.parametrize("kind", ["choice", "plan"])
async def test_details_keep_every_character(screen, kind):
    asked = Decision(
        id="1", time=NOW, kind=kind, agent="api", summary="Clean?", details=DETAILS, syntax="markdown"
    )
    async with screen([*team(), asked]) as s:
        await s.press("escape", "2", "enter")
        assert DETAILS in s.sheet("dialog")


async def test_short_details_are_on_the_card_that_one_key_answers(screen):
    async with screen([*team(), choice(1, "Clean?", details=DETAILS, syntax="markdown")]) as s:
        await s.press("escape", "2")
        assert DETAILS in s.text()
        await s.press("a")
        assert [args["option"] for _, args in s.acts] == ["Yes"]


@pytest.mark.parametrize("key", ["a", "2"])
async def test_long_details_are_read_to_their_end_before_any_option_is_taken(screen, key):
    async with screen([*team(), choice(1, "Clean?", details="more\n" * 60 + "danger")]) as s:
        await s.press("escape", "2", "a")
        s.later(1)
        await s.press(key)
        await s.shows("Read to the end first")
        assert s.acts == []
        await s.press("G")
        await s.shows("danger")
        await s.press(key)
        assert len(s.acts) == 1


@pytest.mark.parametrize("shift", ["", "x"])
async def test_no_wide_character_is_lost_over_a_panels_border(screen, shift):
    async with screen([*team(), permission(1, shift + "不" * 900)]) as s:
        await s.press("escape", "2", "enter")
        assert s.text().count("不") >= s.sheet("dialog").count("不") == 900
        assert all(row.strip() in s.text() for row in s.sheet("dialog").splitlines())
        await s.press("d")
        await s.type(shift + "否" * 30)
        assert "否" * 30 in s.text()
        await s.press("escape")
        s.app.ui.complain(shift + "警" * 130)
        await s.settle()
        assert s.text().count("警") == 130


async def test_full_width_signs_are_their_keys_except_in_a_text_box(screen):
    async with screen(team()) as s:
        await s.press("？", "\u3000", "：")
        assert s.composer.text == "？\u3000："
        await s.press("escape", "？")
        await s.shows("━ Keys")
        await s.press("escape", "：")
        await s.shows("━ Commands")
        await s.press("escape", "３")
        await s.shows("┏━ 3 Agents")
