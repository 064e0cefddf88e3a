"""The panels show what matters now, in plain words, and keep amber for what needs the user."""

import pytest

from controlroom.model.records import HUB
from controlroom.ui.toolkit import markdown, theme
from tests.ui.rooms import NOW, agent, alert, choice, message, orders, permission, said, task, team

pytestmark = pytest.mark.anyio
DAY = 86_400


def amber(s):
    sheets = s.app.pages.top.sheets.values()
    spans = [span for sheet in sheets for line in sheet.lines for span in line]
    return [text for text, role in spans if {"warn", "needs"} & set(role.split("+"))]


async def test_nothing_is_amber_while_nothing_needs_the_user(screen):
    busy = [
        *team(memory_short=True),
        agent("schema", stops_at=NOW + 40),
        task(1, status="completed", released=False),
        task(2, waiting="api has another task"),
        task(3),
        message(1, state="queued"),
    ]
    async with screen(busy) as s:
        await s.press("escape", "@")
        await s.shows("does nothing here", "stops in", "… waiting")
        assert amber(s) == []
        await s.put(choice(1, "Partial?", blocks=["3"]))
        assert "needs you" in amber(s)


async def test_the_inbox_shows_what_agents_said_however_much_plumbing_came_after(screen):
    plumbing = [message(n, HUB, "api", f"brief {n}", kind="task") for n in range(2, 400)]
    lost = message(400, HUB, "api", "never arrived", kind="task", state="failed")
    async with screen([*team(), message(1, text="Schema is ready"), *plumbing, lost]) as s:
        await s.put(message(401, HUB, "api", "brief 401", kind="task"))
        inbox = s.sheet("inbox")
        assert "Schema is ready" in inbox and "never arrived" in inbox and "brief" not in inbox
        await s.press("escape", "6", "z", ".")
        await s.shows("controlroom → api", "brief 401")
        await s.press(".", "/", *"brief 37", "enter")
        await s.shows("brief 379")


async def test_a_card_numbers_its_options_as_its_dialog_does(screen):
    asked = choice(1, "Which?", options=["甲", "乙", "丙"], default="乙")
    async with screen([*team(), asked]) as s:
        assert "1 甲  2 乙 (default)  3 丙" in s.sheet("decisions")
        await s.press("escape", "2", "enter")
        assert all(row in s.sheet("dialog") for row in ("1 甲", "2 乙 (default)", "3 丙"))


async def test_a_default_that_the_card_has_no_room_for_is_not_taken_unseen(screen):
    options = [f"{letter} is a rather long option" for letter in "ABCDE"]
    async with screen(
        [*team(), choice(1, "Which?", options=options, default=options[4])], size=(40, 40)
    ) as s:
        await s.press("2", "a")
        assert s.acts == [] and "5 E is" in s.sheet("dialog")


async def test_a_blocked_task_says_what_it_waits_for(screen):
    async with screen([*team(), task(1), task(2, 1, owner="api")]) as s:
        assert "#2 waits for #1" in s.sheet("agents")


async def test_what_is_long_over_leaves_the_panels_and_can_be_found(screen):
    gone = {"status": "stopped", "since": NOW - 7200, "template": "worker"}
    records = [
        *team(),
        agent("bygone", **gone),
        agent("owing", **gone),
        agent("named", **gone | {"template": None}),
        task(1, subject="Ancient", status="completed", finished_at=NOW - 2 * DAY),
        task(2, subject="Foundation", status="completed", finished_at=NOW - 2 * DAY),
        task(3, 2, subject="Roof", owner="owing"),
    ]
    async with screen(records) as s:
        await s.shows("owing", "named", "1 stopped earlier", "Foundation", "Tasks 1/2", "1 finished folded")
        assert "bygone" not in s.text() and "Ancient" not in s.text()
        await s.press("escape", "3", "/", *"byg", "enter", "4", "/", *"anc", "enter")
        await s.shows("bygone", "Ancient")


async def test_the_digest_counts_what_the_panels_count_and_follows_them(screen):
    records = [
        *team(seen_at=NOW - 3 * DAY),
        agent("api", status="dead"),
        alert(1, "api is dead"),
        task(1, subject="On Saturday", status="completed", finished_at=NOW - 2 * DAY),
        task(2, status="failed", finished_at=NOW - 4 * DAY),
        choice(1, "Partial?"),
    ]
    async with screen(records) as s:
        await s.shows(": 1 decision · 1 alert · 1 task failed · 1 task done", "Tasks 1/2 · 1 failed")
        await s.shows("On Saturday")
        await s.put(choice(1, "Partial?", answered_at=NOW))
        await s.shows(": 1 alert · 1 task failed")


@pytest.mark.parametrize("size", [(80, 24), (160, 45)])
async def test_a_report_gets_the_rows_that_the_chat_does_not_use(screen, size):
    report = message(9, "coordinator", "main", "\n".join(f"第{n}点" for n in range(size[1] - 16)))
    async with screen([*team(), said(1, "On it."), report], size=size) as s:
        await s.shows("On it.", "第0点", f"第{size[1] - 17}点")
        assert "● new report" in s.sheet("chat") and "第0点" not in s.sheet("chat")
        await s.put(*team(reports_seen_at=NOW))
        assert "new report" not in s.text()


async def test_a_lead_outside_tmux_gets_a_next_step(screen):
    lead = agent("solo", role="lead", origin="watched", parent=None, pid=77, cwd="/work/orders")
    asked = permission(1, "make", agent="solo", answerable=False)
    async with screen([team(chat=None, up=False)[0], lead, asked]) as s:
        await s.shows("o says where to answer it")
        await s.press("escape", "2", "o")
        await s.shows("solo runs outside tmux", "process 77", "+ adopts it")
        await s.press("+")
        await s.shows("Adopt solo as")


async def test_a_long_chat_is_not_crowded_out(screen):
    talk = [said(n, f"Answer {n}") for n in range(100, 160)]
    traffic = [message(n) for n in range(200, 260)]
    async with screen([*orders(), *talk, *traffic], size=(160, 45)) as s:
        sheets = s.app.pages.top.sheets
        assert sheets["chat"].box.height >= sheets["coordinator"].box.height


@pytest.mark.parametrize("name", ["dark", "light"])
def test_code_in_markdown_has_only_the_themes_colours_and_no_amber(name):
    chosen = theme.load(name)
    lines = markdown.typeset("```python\nclass Refund:\n    days = 30  # at most\n```", 40, chosen)
    inks = {chosen.style(role).color.name for line in lines for _, role in line}
    assert chosen.colours["literal"] in inks
    assert inks <= set(chosen.colours.values()) - {chosen.colours["warn"]}
