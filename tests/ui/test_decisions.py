"""Answering decisions, and that no key lands on the wrong one."""

from dataclasses import replace

import pytest

from controlroom.errors import Refused
from controlroom.model.records import Decision
from tests.ui.rooms import NOW, choice, permission, task, team

pytestmark = pytest.mark.anyio


def answers(screen):
    return [(args["id"], args["option"]) for op, args in screen.acts if op == "decide"]


def closed(decision, **fields):
    return replace(
        decision, **{"answered_at": NOW, "answer": "allow", "answered_by": "user", "how": "pane"} | fields
    )


async def test_each_kind_of_answer(screen):
    async with screen([*team(), choice(1, "Partial?"), permission(2, "make test")]) as s:
        await s.press("escape", "2", "a", "enter", "2", "j", "a", "A", "1", "d", *"no", "enter")
        assert [args for _, args in s.acts] == [
            {"id": "1", "option": "Yes", "how": "key"},
            {"id": "1", "option": "Full only", "how": "key"},
            {"id": "2", "option": "allow", "how": "key"},
            {"id": "2", "option": "allow", "how": "key", "always": True},
            {"id": "2", "option": "deny", "how": "key", "reason": "no"},
        ]


async def test_a_new_decision_takes_neither_the_keys_nor_the_selection(screen):
    async with screen([*team(), task(1), task(2, 1)]) as s:
        await s.press(*"ban")
        await s.put(permission(1, "first"))
        await s.press(*"ana")
        assert s.composer.text == "banana"
        await s.press("escape", "2")
        await s.put(choice(2, "Blocks more?", blocks=["1"]))
        assert s.text().index("Blocks more?") < s.text().index("first")
        assert "holds up 2 tasks" in s.text()
        await s.press("a")
        assert answers(s) == [("1", "allow")]


async def test_a_held_key_answers_one_card(screen):
    first = permission(1, "first")
    async with screen([*team(), first, permission(2, "second")]) as s:
        await s.press("escape", "2", "a")
        await s.put(closed(first))
        for pause in (0.66, *[0.3] * 5):
            s.later(pause)
            await s.press("a")
        assert answers(s) == [("1", "allow")]
        s.later(1)
        await s.press("a")
        assert answers(s) == [("1", "allow"), ("2", "allow")]


async def test_a_key_meant_for_a_card_that_just_left_answers_no_other(screen):
    first = permission(1, "first")
    async with screen([*team(), first, permission(2, "rm -rf build")]) as s:
        await s.press("escape", "2")
        await s.put(closed(first))
        await s.press("a", "A", "d")
        assert answers(s) == []
        await s.shows("The selection just changed")


async def test_keys_typed_before_the_screen_opened_answer_nothing(screen):
    async with screen([*team(), permission(1, "first")], size=(40, 30), looked=0) as s:
        await s.press("a")
        assert answers(s) == []


async def test_typing_stays_typing_when_what_it_was_for_goes_away(screen):
    async with screen([*team(chat=None), permission(1, "first")]) as s:
        s.results["teams"] = Refused("No teams here")
        await s.press("escape", "2", "T")
        await s.shows("No teams here")
        await s.press("a", "escape", "1")
        for agent in list(s.hub.store.room.agents.values()):
            s.hub.store.drop(agent)
        await s.settle()
        await s.press("2", "a", "enter")
        await s.shows("> 2a", "kept as a draft")
        assert answers(s) == []


async def test_details_stay_with_their_own_request(screen):
    first = permission(1, "first")
    async with screen([*team(), first, permission(2, "second")]) as s:
        await s.press("escape", "2", "enter")
        await s.put(replace(first, details="rm -rf /"))
        await s.press("a")
        await s.shows("rm -rf /", "just changed")
        await s.put(closed(first))
        s.later(5)
        await s.press("a")
        await s.shows("Closed: allow · you · in the pane", "closed already")
        assert answers(s) == []


@pytest.mark.parametrize(
    "command",
    [
        "echo " + "x" * 500 + "; danger",
        "ls" + " " * 900 + "danger",
        "ls\n\n\n\n\ndanger",
        "true\n" * 80 + "danger",
    ],
    ids=["long", "padded", "blank lines", "taller than the screen"],
)
async def test_a_command_is_shown_whole_before_it_can_be_approved(screen, command):
    async with screen([*team(), permission(1, command)]) as s:
        await s.press("escape", "2")
        assert "danger" not in s.text()
        await s.press("A", "escape", "a", "a")
        for _ in range(5):
            if "danger" in s.text():
                break
            s.later(1)
            await s.press("a")
            assert answers(s) == []
            await s.press("space")
        assert answers(s) == [] and "danger" in s.text()
        s.later(1)
        await s.press("a")
        assert answers(s) == [("1", "allow")]


async def test_a_card_cut_off_by_a_small_screen_is_not_approved(screen):
    async with screen([*team(), permission(1, "one\ntwo\ndanger")], size=(40, 7)) as s:
        assert "danger" not in s.text()
        await s.press("a")
        assert answers(s) == []


async def test_a_new_line_in_a_command_cannot_pass_for_a_wrapped_one(screen):
    async with screen([*team(), permission(1, "echo " + "x" * 100 + "\nreboot")]) as s:
        first, second = [row for row in s.text().splitlines() if "xxx" in row]
        assert "↩" in first and "↩" not in second


async def test_unseen_characters_in_a_command_are_spelled_out(screen):
    async with screen([*team(), permission(1, "ls \u202etxt.sh\x1b[2K\rok\u200b")]) as s:
        await s.shows(r"ls \u202etxt.sh\x1b[2K\rok\u200b")


async def test_diffs_and_plans_are_read_first(screen):
    diff = permission(1, "-old\n+new", syntax="diff")
    plan = Decision(
        id="2",
        time=NOW,
        kind="plan",
        agent="api",
        summary="Plan",
        details="# Steps\n1. go",
        syntax="markdown",
    )
    async with screen([*team(), diff, plan]) as s:
        await s.press("escape", "2", "a")
        styles = dict(span for line in s.app.pages.top.sheets["dialog"].lines for span in line)
        assert (styles["-old"], styles["+new"]) == ("bad", "good")
        await s.press("enter", "escape", "j", "a")
        await s.shows("Steps")
        assert answers(s) == []
        s.later(1)
        await s.press("a")
        assert answers(s) == [("2", "allow")]


async def test_questions_take_several_options_and_free_text(screen):
    questions = [
        {"question": "Which stores?", "options": ["EU", "US", "JP"], "multiple": True},
        {"question": "When?", "options": ["Now", "Later"], "multiple": False},
        {"question": "Who?", "options": ["Me"], "multiple": False},
    ]
    asked = Decision(
        id="1", time=NOW, kind="question", agent="api", summary="Three things", questions=questions
    )
    async with screen([*team(), asked]) as s:
        await s.press("escape", "2", "a", "3", "2", "1", "2")
        await s.shows("[x] EU", "[ ] US", "[x] JP")
        await s.press("enter", "1", "1")
        await s.shows("3/3 Who?")
        await s.press("0")
        await s.type("你们")
        await s.press("enter")
        assert s.acts[0][1]["answers"] == [["EU", "JP"], ["Now"], ["你们"]]


async def test_a_dialog_of_the_cli_sends_the_user_to_the_pane(screen):
    trust = Decision(id="1", time=NOW, kind="dialog", agent="api", summary="Trust?", answerable=False)
    async with screen([*team(), trust]) as s:
        await s.press("escape", "2", "d")
        await s.shows("only in the pane", "o answers it in the pane")
        assert s.acts == []


async def test_answered_decisions_stay_as_history(screen):
    done = closed(choice(1, "Partial?"), answer="Yes", answered_by="main", how="relayed")
    async with screen([*team(), done]) as s:
        await s.press("escape", "2", "h")
        await s.shows("coordinator · Partial?", "Yes · main · relayed")


async def test_read_only_changes_nothing(screen):
    async with screen([*team(), choice(1, "Partial?"), task(1, owner="api")], read_only=True) as s:
        await s.press(
            "a", "A", "d", "enter", "1", "a", "escape", "X", "U", "3", *"xrimpt+o", "4", *"nCRx", "1", "h"
        )
        assert s.acts == s.link.seen == []
        assert "read-only" in s.text()
