"""A review's card and page, on diffs from real git. What would change the room is only noted."""

import asyncio
import random
from dataclasses import asdict, replace

import pytest
from textual.events import MouseDown

from controlroom.api.reviews import OpenReview, ReadPatches
from controlroom.errors import Refused
from controlroom.host import changes
from controlroom.host.git import Checkout
from controlroom.model.records import HUB, Decision
from controlroom.ui.review.patch import Patch
from tests.harness.waiting import DEADLINE
from tests.ui.rooms import NOW, task, team

pytestmark = pytest.mark.anyio

REFUNDS = ['"""Refunds.', *(f"Rule {number}." for number in range(2, 60)), '"""', "limit = 100", ""]
MERGE = ("decide", {"id": "1", "option": "merge", "how": "key"})


class Change:
    """Commits in the sandbox's project: the first is the target, and each later one a round."""

    def __init__(self, sandbox):
        self.sandbox, self.commits = sandbox, []
        sandbox.run("git", "init", "-q")
        self.repository = Checkout.find(sandbox.project, sandbox.env)

    def commit(self, files, script="true"):
        for name, lines in files.items():
            (self.sandbox.project / name).write_bytes("\n".join(lines).encode())
        commit = f"{script}; git add -A; git commit -qm Work; git rev-parse HEAD"
        self.commits.append(self.sandbox.run("sh", "-ec", commit).stdout.strip())

    def records(self, **card):
        number, commit = len(self.commits) - 1, self.commits[-1]
        usual = {"round": number, "commit": commit, "into": "main", "owner": "api", "summary": "Now partial"}
        usual |= {"files": 2, "added": 7, "removed": 3, "paths": ["refunds.py"], "later": 0, "returned": ""}
        usual |= {"check": "tests", "check_passed": True, "conflicts": [], "clashes": [], "after": []}
        usual |= {"failed_merged": None}
        handed_in = {"status": "completed", "merge": "review", "commit": commit, "round": number}
        asked = {"time": NOW, "agent": HUB, "summary": "Merge?", "task": "3", "change": usual | card}
        return [
            task(3, subject="Refund endpoint", owner="api", into="main", branch="work", **handed_in),
            Decision(id=str(number), kind="review", options=["merge", "revise", "drop"], **asked),
        ]

    def serve(self, s):
        noting = s.link.call

        async def call(request):
            if isinstance(request, ReadPatches):
                files = changes.files(self.repository, request.old, request.new)[request.first :]
                ends = (self.repository, request.old, request.new)
                return changes.patches(*ends, files[: request.count], request.context)
            return self._review(request) if isinstance(request, OpenReview) else await noting(request)

        s.link.call = call

    def _review(self, request):
        old, new = self.commits[-2 if request.since_last_round else 0], self.commits[-1]
        files, number = changes.files(self.repository, old, new), len(self.commits) - 1
        review = {"decision": str(number), "round": number, "old": old, "new": new, "commits": ["Work"]}
        review |= {"files": list(map(asdict, files)), "comments": [], "earlier_comments": []}
        return review | {"patches": changes.patches(self.repository, old, new, files), "earlier_note": ""}


def edited(lines, **new):
    """`at5="x"` replaces line 5."""
    return [new.get(f"at{number}", line) for number, line in enumerate(lines, 1)]


@pytest.fixture
def change(sandbox):
    made = Change(sandbox)
    made.commit({"refunds.py": REFUNDS})
    refunds = edited(REFUNDS, at10="Rule ten.", at40="if in doubt, refund", at61="limit = 250")
    made.commit({"refunds.py": refunds, "退款.md": ["# 退款", "部分退款", ""]})
    return made


async def until(s, condition):
    async with asyncio.timeout(DEADLINE):
        while not condition():
            await s.settle()


async def review(s, change):
    change.serve(s)
    await s.press("escape", "2", "g", "enter")
    await s.shows("● Work")


async def test_the_card_says_what_bears_on_the_merge_and_cannot_merge_unseen(screen, change):
    records = change.records(conflicts=["refunds.py"], clashes=["4"], after=["2"], later=1)
    async with screen([*team(), *records]) as s:
        await s.shows("review · #3 Refund endpoint", "Now partial", "2 files +7 −3 · ✓ tests passed")
        await s.shows("Conflicts with main: refunds.py", "Conflicts with #4", "after #2", "1 later commit")
        await s.shows("review it")
        change.serve(s)
        await s.press("escape", "2", "g", "a", "a")
        await s.shows("Review · #3", "Rule ten.")
        assert s.acts == []


async def test_d_on_a_card_sends_back_a_change_that_failed_once_merged(screen, change):
    async with screen([*team(), *change.records(failed_merged="tests")]) as s:
        await s.shows("✗ tests failed once merged")
        await s.press("escape", "2", "g", "d")
        await s.shows("Send task 3 back")
        await s.press("enter")
        assert s.acts == []
        await s.press("N", "o", "enter")
        assert s.acts == [("decide", {"id": "1", "option": "revise", "how": "key", "reason": "No"})]


async def test_a_change_is_dropped_only_once_that_is_confirmed(screen, change):
    async with screen([*team(), *change.records()]) as s:
        await review(s, change)
        await s.press("x", "x")
        await s.shows("Drop task 3?", "Its branch, work, is kept")
        await s.press("escape")
        assert s.acts == []
        await s.press("x")
        await s.shows("Drop task 3?")
        await s.press("y")
        assert s.acts == [("decide", {"id": "1", "option": "drop", "how": "key"})]
        assert s.app.pages.top is s.app.overview


async def test_a_change_merges_once_its_end_was_in_sight_and_the_next_card_is_safe(screen, change):
    async with screen([*team(), *change.records()], size=(80, 24)) as s:
        await review(s, change)
        await s.press("a")
        await s.shows("Read to the end first")
        assert s.acts == []
        await s.press("space", "space")
        await s.shows("部分退款")
        await s.press("a", "a", "a")
        assert s.acts == [MERGE] and s.app.pages.top is s.app.overview


async def test_keys_go_by_hunk_and_file_and_comments_go_back_with_the_change(screen, change):
    async with screen([*team(), *change.records()], size=(160, 45)) as s:
        await review(s, change)
        await s.press("}", "}")
        assert "40     - Rule 40." in s.selected()
        await s.press("c", *"Keep", "enter", "]", "j", "j", "j", "c")
        await s.type("为什么?")
        await s.shows("Comment on line 2 of 退款.md", "+ 部分退款")
        await s.press("enter")
        await s.shows("✎ you  Keep", "✎ you  为什么?", "2 comments")
        await s.press("a")
        await s.shows("Your 2 comments will not be sent")
        await s.press("n", "r")
        await s.shows("refunds.py:40 Rule 40.")
        await s.press("enter")
        comments = [{"side": "new"} | args for _, args in s.acts[:2]]
        assert [(c["path"], c["side"], c["line"], c["quote"], c["text"]) for c in comments] == [
            ("refunds.py", "old", 40, "Rule 40.", "Keep"),
            ("退款.md", "new", 2, "部分退款", "为什么?"),
        ]
        assert [(op, args["option"]) for op, args in s.acts[2:]] == [("decide", "revise")]


async def test_a_comment_that_the_hub_refuses_is_not_shown_as_kept_nor_lost(screen, change):
    async with screen([*team(), *change.records()]) as s:
        await review(s, change)
        s.results["comment_on_line"] = Refused("The disk is full")
        await s.press("}", "c", *"Keep", "enter")
        await s.shows("The disk is full")
        assert "✎" not in s.text()
        await s.press("c")
        await s.shows("> Keep")


async def test_more_context_a_search_and_the_mouse_keep_their_place(screen, change):
    async with screen([*team(), *change.records()], size=(160, 45)) as s:
        await review(s, change)
        await s.press("/", *"DOUBT", "enter", "escape")
        document = s.app.pages.top.view.document
        await until(s, lambda: document.loaded[0].wide)
        await s.press("e")
        await s.shows("30  30   Rule 30.", "▌     40 + if in doubt")
        # The hunk begins inside a docstring, so `if` is no keyword.
        await until(s, lambda: "code.comment" in str(document.rows(s.app.pages.top.view.cursor.item, 100)))
        await s.press("e")
        assert "Rule 30." not in s.text()
        await s.mouse(MouseDown, 5, 3)
        await s.shows("2/2 退款.md")


async def test_a_second_round_shows_only_its_part_to_one_who_read_the_first(screen, change):
    first = change.records()
    async with screen([*team(), *first], size=(160, 45)) as s:
        await review(s, change)
        await s.shows("部分退款")
        change.commit({"退款.md": ["# 退款", "全额退款", ""]})
        await s.put(replace(first[1], answered_at=NOW), *change.records())
        await s.press("a")
        await s.shows("a newer commit has replaced it")
        await s.press("escape", "g", "enter")
        await s.shows("only what changed since round 1", "- 部分退款", "+ 全额退款")
        assert "Rule ten." not in s.text() and s.acts == []
        await s.press("s")
        await s.shows("round 2, whole", "Rule ten.")


async def test_a_second_round_opens_whole_to_one_who_did_not(screen, change):
    change.commit({"退款.md": ["全额退款", ""]})
    async with screen([*team(), *change.records()]) as s:
        await review(s, change)
        await s.shows("round 2, whole", "Rule ten.")


async def test_a_commit_that_came_after_the_card_is_not_merged_by_it(screen, change):
    async with screen([*team(), *change.records()]) as s:
        change.commit({"late.py": ["late", ""]})
        await review(s, change)
        await s.press("G", "a")
        await s.shows("This change does not wait for you")
        assert s.acts == []


async def test_odd_files_and_lines_are_shown_as_they_are(screen, sandbox, monkeypatch):
    monkeypatch.setattr(changes, "PAGE_BYTES", 1)
    change = Change(sandbox)
    change.commit({"old.txt": REFUNDS, "run.sh": ["true"], "link": ["text", ""]})
    odd = ["\tif a:\r", "[b]ok\x1b[2J\u202e\f", "退" * 100 + "end"]
    script = "mv old.txt new.txt; chmod +x run.sh; ln -sf run.sh link"
    change.commit({"a\nb.py": odd, "logo.png": ["\0"]}, script)
    async with screen([*team(), *change.records()], size=(80, 45)) as s:
        await review(s, change)
        await s.shows("a\\nb.py", "+ →   if a:\\r", "[b]ok\\x1b[2J\\u202e\\x0c", "↪ +", "end", "No newline")
        await s.shows("is now a link", "binary", "old.txt → new.txt", "is now executable")
        assert s.text().count("退") == 100


async def test_a_storm_of_keys_clicks_and_sizes_breaks_nothing_and_answers_nothing(screen, change):
    dice = random.Random(1)
    keys = [*"jk][}{gGecsfnN/?y退", "space", "pageup", "enter", "enter", "backspace", "escape"]
    change.commit({"退款.md": ["退" * 300, "\t\x1b"], "empty": []})
    async with screen([*team(), *change.records()]) as s:
        await review(s, change)
        for _ in range(60):
            s.later(1)
            if dice.random() < 0.3:
                await s.pilot.resize_terminal(dice.choice([20, 40, 80, 160]), dice.choice([6, 9, 24]))
            await s.mouse(MouseDown, dice.randrange(s.app.size.width), dice.randrange(s.app.size.height))
            await s.press(*dice.choices(keys, k=5))
            if s.app.pages.top is s.app.overview:
                await s.press("escape", "escape", "2", "g", "enter")
        assert {op for op, _ in s.acts} <= {"comment_on_line"}


async def test_a_read_only_screen_shows_a_change_and_answers_nothing(screen, change):
    async with screen([*team(), *change.records()], read_only=True) as s:
        await review(s, change)
        await s.press("G", "c", "r", "x", "a")
        await s.shows("This screen is read-only")
        assert s.acts == [] and s.dialogs == []


def test_lines_are_numbered_across_hunks_and_the_words_that_changed_are_found():
    patch = Patch(
        "a.py", "@@ -9,2 +9,2 @@\n same\n-pay(order, 100)\n+pay(order, 150)\n@@ -40 +40,0 @@\n-@@ -1\n"
    )
    lines = [patch.line(index) for index in range(patch.size)]
    assert [(line.old, line.new) for line in lines] == [(0, 0), (9, 9), (10, 0), (0, 10), (0, 0), (40, 0)]
    assert lines[3].text[slice(*patch.changed_part(3))] == "150"
    assert (patch.changes, patch.changed_part(5)) == ([2, 5], None)


async def test_tasks_show_how_far_a_change_is_and_open_it(screen, change):
    handed_in, _ = change.records()
    held = replace(handed_in, merge="queued", hold="in_the_way", merge_note="Your edit of .env is in the way")
    async with screen([*team(), held, *(task(id, status="completed") for id in range(4, 20))]) as s:
        change.serve(s)
        await s.shows("merge held")
        await s.press("escape", "4", "g", "enter")
        await s.shows("into main · Your edit of .env is in the way")
        await s.press("escape", "D")
        await s.shows("Rule ten.")
        await s.press("G", "a")
        await s.shows("This change does not wait for you: merge held")
