"""Writing a note to go with an answer, and reading and answering open questions."""

from dataclasses import replace

import pytest

from tests.ui.rooms import choice, permission, task, team

pytestmark = pytest.mark.anyio


def decided(screen):
    return [args for op, args in screen.acts if op == "decide"]


@pytest.mark.parametrize(
    ("decision", "key", "option"),
    [
        (choice(1, "Partial?"), "2", "Full only"),
        (choice(1, "Partial?"), "d", "deny"),
        (permission(1, "make test"), "a", "allow"),
    ],
)
async def test_a_note_answers_nothing_by_itself_and_goes_with_any_answer(screen, decision, key, option):
    async with screen([*team(), decision]) as s:
        await s.press("escape", "2", "n", *"a 2", "enter")
        assert decided(s) == [] and "Your note: a 2" in s.text()
        await s.press(key)
        assert decided(s) == [{"id": "1", "option": option, "how": "key", "reason": "a 2"}]


async def test_an_open_question_takes_any_words(screen):
    async with screen([*team(), choice(1, "What name?", options=[], default=None)]) as s:
        await s.press("escape", "2", "a", "enter")
        assert decided(s) == []
        await s.press(*"deny", "enter")
        assert [args["answers"] for args in decided(s)] == [[["deny"]]]


async def test_a_long_open_question_is_shown_whole_before_it_is_answered(screen):
    asked = choice(1, "What name?", options=[], default=None, details="\n".join(map(str, range(12))))
    async with screen([*team(), asked]) as s:
        await s.press("escape", "2", "a")
        assert "a answer" in s.text() and not s.dialogs[-1].typing
        await s.press("j", "a", *"ledger", "enter")
        assert [args["answers"] for args in decided(s)] == [[["ledger"]]]


async def test_a_stalled_workers_question_is_under_its_row(screen):
    records = [replace(r, troubles=["stall"]) if r.key == "api" else r for r in team()]
    said = ["I have read it all. " * 9 + "Which database?", "Still waiting."]
    async with screen(
        [*records, task(1, owner="api", status="in_progress", owner_said=said)], size=(120, 36)
    ) as s:
        shown = " ".join(s.sheet("agents").replace("│", " ").split())
        assert "stalled" in shown and "database?”" in shown and "waiting.”" in shown
