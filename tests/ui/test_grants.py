"""Granting from the screen, answering identical requests together, and the list of grants."""

from dataclasses import replace

import pytest

from controlroom.errors import Refused
from tests.ui.rooms import NOW, agent, permission, team

pytestmark = pytest.mark.anyio

OFFERS = [["Bash(pytest -q)"], ["Bash(pytest *)"]]
BUILDERS = [agent(name, template="builder", cwd=f"/slots/{name}") for name in ("b1", "b2", "b3")]


def asks(id, name, command="pytest -q"):
    return permission(id, command, agent=name, takes_rules=True, similar=OFFERS)


def answers(screen):
    return [(args["id"], args["option"], args.get("rules")) for _, args in screen.acts]


async def test_a_rule_is_offered_and_answers_the_identical_requests_that_are_shown(screen):
    waiting = [asks(1, "b1"), asks(2, "b2"), asks(3, "api"), asks(4, "b3", "pytest -x")]
    async with screen([*team(), *BUILDERS, *waiting]) as s:
        await s.press("escape", "2", "A")
        await s.shows("for every builder", "2 Bash(pytest -q)", "3 Bash(pytest *)", "b2 in /slots/b2")
        await s.put(asks(5, "b3"))
        await s.press("3")
        assert answers(s) == [("1", "allow", ["Bash(pytest *)"]), ("2", "allow", None)]


async def test_a_rule_is_edited_and_kept_while_it_is_refused(screen):
    async with screen([*team(), *BUILDERS, asks(1, "b1"), asks(2, "b2")]) as s:
        await s.press("escape", "2", "A", "0", "backspace", "enter")
        await s.shows("'Bash(pytest -q' is no rule")
        s.results["decide"] = Refused("It cannot use that")
        await s.type(" *)")
        s.later(1)
        await s.press("enter")
        assert answers(s) == [("1", "allow", ["Bash(pytest -q *)"])]
        await s.press("A", "0")
        await s.shows("Bash(pytest -q *)")


async def test_nothing_is_granted_unread_or_for_a_request_that_has_changed(screen):
    long = asks(1, "b1", "true\n" * 60 + "danger")
    async with screen([*team(), *BUILDERS, long]) as s:
        for key in "120":
            await s.press(*(("escape", "2", "A") if key == "1" else ()), key)
            await s.shows("Read to the end first")
        await s.press("G")
        await s.put(replace(long, details="another"))
        await s.press("2")
        await s.shows("has changed")
        assert s.acts == []


async def test_an_agent_that_takes_no_rules_is_offered_only_the_exact_call(screen):
    async with screen([*team(), permission(1, "make")]) as s:
        await s.press("escape", "2", "A", "2", "0")
        assert s.acts == [] and "calls like it" not in s.text()


async def test_identical_requests_are_answered_together_but_no_other(screen):
    gone = asks(3, "b3")
    async with screen([*team(), *BUILDERS, asks(1, "b1"), asks(2, "api"), gone, asks(4, "b2", "make")]) as s:
        await s.press("escape", "2")
        await s.shows("= all 3 alike")
        await s.press("=")
        await s.shows("3 identical requests", "b1 in /slots/b1", "b3 in /slots/b3")
        await s.put(replace(gone, answered_at=NOW), asks(5, "b2"))
        await s.press("a")
        assert answers(s) == [("1", "allow", None), ("2", "allow", None)]
        s.acts.clear()
        await s.press("=", "d", *"no", "enter")
        assert [(args["id"], args["option"], args["reason"]) for _, args in s.acts] == [
            (id, "deny", "no") for id in "125"
        ]


async def test_the_list_revokes_a_grant_and_says_who_holds_it(screen):
    row = {"id": "7", "kind": "rule", "rule": "Bash(make *)", "template": "builder", "agent": None}
    rows = [row | {"held_by": ["b1"]}, row | {"id": None, "kind": "config", "held_by": []}]
    async with screen(team()) as s:
        s.results |= {"list_grants": {"grants": rows}, "revoke_grant": "Grant 7 is revoked"}
        await s.press("escape", "P")
        await s.press("down", "enter")
        await s.shows("remove it from `allow`")
        await s.press("escape", "P")
        await s.press("enter")
        await s.shows("Bash(make *)", "held by b1")
        await s.press("y")
        await s.shows("Grant 7 is revoked")
        assert [act for act in s.acts if act[0] != "list_grants"] == [("revoke_grant", {"id": "7"})]
