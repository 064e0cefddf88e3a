"""What the user types stays theirs: in the text box, and out of the panels."""

import pytest

from controlroom.ui.keyboard import PASTE_LIMIT
from controlroom.ui.room.drafts import Drafts
from tests.ui.rooms import choice, message, team


@pytest.mark.anyio
async def test_alt_and_a_key_leave_the_text_box_only_to_go_somewhere(screen):
    async with screen([*team(), choice(1, "Partial?")]) as s:
        await s.press(*"one", "space", *"two", "alt+left", "alt+d", "alt+X", "alt+U", "alt+w", "alt+a")
        await s.shows("alt+a does nothing here")
        assert (s.app.pages.top.text_box.text, s.acts) == ("one ", [])

        await s.press("alt+2", "d", *"why", "alt+2", "alt+a")
        assert (s.app.pages.top.text_box.text, s.acts) == ("why", [])
        await s.press("escape", ":", "alt+a")
        assert s.dialogs and s.acts == []
        await s.press("alt+3")
        await s.shows("┏━ 3 Agents")


@pytest.mark.anyio
async def test_a_modifier_by_itself_is_no_key(screen):
    async with screen([*team(), choice(1, "First?"), choice(2, "Second?")]) as s:
        await s.press("escape", "2", "left_shift", "ctrl+right_alt", "caps_lock")
        assert s.app.ui.flash is None
        await s.press("a", "left_shift", "a")
        assert len(s.acts) == 1


@pytest.mark.anyio
async def test_recalling_a_message_loses_neither_the_draft_nor_an_edit(screen):
    sent = [message(n, "user", "main", text, kind="text") for n, text in enumerate(("first", "second"))]
    async with screen([*team(), *sent]) as s:
        await s.press(*"draft", "up", "!", "up", "down")
        assert s.composer.text == "second!"
        await s.press("enter")
        assert s.acts == [("say", {"text": "second!", "to": "main"})]
        assert s.composer.text == "draft"
        await s.press("up")
    async with screen(team()) as s:
        assert s.composer.text == "draft"


@pytest.mark.anyio
async def test_a_huge_paste_is_refused(screen):
    async with screen(team()) as s:
        await s.type("x" * (PASTE_LIMIT + 1))
        await s.shows("Nothing was pasted")
        assert s.composer.text == ""


def test_screens_keep_each_others_drafts(tmp_path):
    one, other, onlooker = (Drafts(tmp_path / "draft.txt") for _ in range(3))
    one.keep("mine")
    other.keep("sent")
    assert onlooker.take() == "mine\nsent"
    other.keep("")
    other.keep("theirs")
    onlooker.keep("mine\nsent")

    later = Drafts(tmp_path / "draft.txt")
    assert later.take() == "mine\ntheirs"
    later.keep("")
    assert Drafts(tmp_path / "draft.txt").take() == ""
