"""The chat, the Coordinator panel and the Inbox."""

import asyncio
from dataclasses import replace

import pytest

from controlroom.errors import Refused
from controlroom.ui.panels import stream
from tests.ui.rooms import NOW, agent, alert, choice, message, said, task, team

pytestmark = pytest.mark.anyio


def panel_text(screen, name):
    return "\n".join("".join(text for text, _ in line) for line in screen.app.pages.top.sheets[name].lines)


async def test_the_chat_holds_only_the_conversation_and_shows_receipts(screen):
    mine = message(1, "user", "main", "第一行\nsecond", kind="text", state="queued", why="a dialog is open")
    others = [
        message(2, "coordinator", "main", "a report"),
        said(3, "ls", kind="ran"),
        said(4, "aside", for_user=False),
    ]
    async with screen([*team(), mine, *others]) as s:
        await s.shows("第一行", "waiting: a dialog is open")
        await s.put(replace(mine, state="read"))
        await s.shows("✓ delivered")
        await s.put(said(5, "Half a", streaming=True))
        await s.shows("Half a ▍")
        await s.put(said(5, "Half a **word**"))
        chat = panel_text(s, "chat")
        assert "Half a word" in chat and not any(word in chat for word in ("▍", "a report", "ls", "aside"))
        assert "a report" in panel_text(s, "coordinator")


async def test_writing_recalling_and_keeping_a_message(screen):
    async with screen([*team(), message(1, "user", "main", "earlier", kind="text")]) as s:
        await s.press(*"q1x", "backspace", "alt+enter")
        await s.type("pasted\r\n\x1b[31mred")
        await s.press("enter", *"new", "up")
        assert s.acts == [("say", {"text": "q1\npasted\nred", "to": "main"})]
        assert s.composer.text == "earlier"
        await s.press("down")
        s.results["say"] = Refused("The disk is full")
        await s.press("enter")
        await s.shows("The disk is full", "> new")
    async with screen(team()) as s:
        await s.shows("> new")


async def test_outside_a_text_box_alt_and_a_key_are_esc_and_that_key(screen):
    async with screen([*team(), message(1)]) as s:
        await s.press("escape", "6", "?", "alt+enter")
        await s.shows("Message m1")


async def test_a_message_that_the_hub_never_acknowledged_stays_the_draft(screen):
    async with screen(team()) as s:
        s.results["say"] = asyncio.Future()
        await s.press(*"lost?", "enter")
        assert "lost?" not in s.text()
    async with screen(team()) as s:
        await s.shows("> lost?")


async def test_a_paste_outside_the_text_box_presses_no_key(screen):
    async with screen([*team(), choice(1, "Partial?")]) as s:
        await s.press("escape", "2")
        await s.type("a")
        assert s.acts == []


async def test_the_chat_target_never_changes_by_itself(screen):
    def watched(name, **fields):
        return agent(name, role="agent", origin="watched", parent=None, **fields)

    async with screen([team(chat=None, up=False)[0], watched("one")]) as s:
        await s.put(watched("one", status="stopped"), watched("two"))
        await s.shows("Chat with one")


async def test_a_stream_follows_until_scrolled_then_counts_and_pages_back(screen):
    async with screen([*team(), *(message(n) for n in range(250))]) as s:
        await s.press("escape", "6", "z")
        await s.put(message(250))
        assert "note 250." in s.selected()
        await s.press("k", "k")
        await s.put(message(251), message(252))
        assert "note 248." in s.selected() and "↓ 2 new" in s.text()
        for _ in range(4):
            await s.press("g")
        assert "note 0." in s.selected()
        await s.press("G")
        assert "note 252." in s.selected() and "new" not in s.text()


async def test_a_stream_holds_a_bounded_number_of_items(screen, monkeypatch):
    monkeypatch.setattr(stream, "KEPT_SCROLLED", 400)
    async with screen(team()) as s:
        await s.put(*(message(n) for n in range(1000)))
        inbox = s.app.room.panels.by_name["inbox"]
        assert len(inbox.items) == stream.KEPT
        await s.press("escape", "6")
        for _ in range(10):
            await s.press("g")
            assert len(inbox.items) <= 400
        assert "note 0." in s.selected()
        await s.put(message(1000))
        await s.press("G")
        await s.shows("note 1000.")


async def test_a_reply_taller_than_the_panel_can_be_read_line_by_line(screen):
    tall = "\n".join(f"line {n}." for n in range(30))
    async with screen([*team(), said(1, "before"), said(2, tall)], size=(80, 24)) as s:
        await s.press("escape")
        seen = s.text()
        for _ in range(8):
            await s.press("pageup")
            seen += s.text()
        assert all(line in seen for line in [*tall.split("\n"), "before"])


async def test_search_covers_the_whole_history_and_what_comes_next(screen):
    old = [message(0, text="退款已完成 Early"), message(1, "tests", text="from tests")]
    async with screen([*team(), agent("tests"), *old, *(message(n) for n in range(2, 400))]) as s:
        await s.press("escape", "6", "z", "/")
        await s.type("退款")
        await s.press("enter")
        await s.put(message(400, text="又一个退款"), message(401))
        await s.shows("退款已完成", "又一个退款")
        assert "note" not in s.text()
        await s.press("escape", "f", *"tests", "enter")
        await s.shows("from tests", "only tests")
        assert "note" not in s.text()


async def test_a_request_opens_with_its_replies_and_a_report_whole(screen):
    report = "start " + "word " * 6000 + "the end"
    asked = message(1, "coordinator", "api", "Which table?", kind="request", state="answered")
    async with screen(
        [*team(), asked, message(2), message(3, text=report, kind="reply", reply_to="m1")]
    ) as s:
        await s.press("escape", "6", "enter")
        await s.shows("Message m3", "Which table?")
        await s.press("G")
        await s.shows("the end")
        await s.press("y")
        await s.shows("Copied")
        assert s.app.clipboard == report


async def test_reports_count_as_unread_until_the_panel_is_visited(screen):
    async with screen([*team(), message(1, "coordinator", "main", "All merged")]) as s:
        await s.shows("1 unread")
        await s.press("escape")
        assert ("seen", {"reports": True}) not in s.link.seen
        await s.press("5")
        assert ("seen", {"reports": True}) in s.link.seen


async def test_chatter_folds_and_an_old_alert_stays_in_sight_with_its_fix(screen):
    fix = {"label": "Resume api", "op": "resume", "args": {"agent": "api"}}
    chatter = [message(n, text=f"idle {n}", kind="idle_notification", protocol=True) for n in range(200, 204)]
    async with screen([*team(), alert(1, "api died", fixes=[fix]), *map(message, range(200)), *chatter]) as s:
        await s.press("escape", "6", "z")
        await s.shows("note 199.", "api died", "a Resume api")
        assert "idle 203" not in s.text()
        await s.press("a", "d", "!", "1", ".")
        assert s.acts == [
            ("resume", {"agent": "api"}),
            ("dismiss", {"id": "a1"}),
            ("resume", {"agent": "api"}),
        ]
        await s.shows("idle 200")


async def test_coming_back_gives_one_digest(screen):
    ended = [
        task(1, subject="Long ago", status="completed", finished_at=NOW - 9000),
        task(2, subject="Schema", status="completed", finished_at=NOW - 60),
        task(3, subject="Docs", status="failed", reason="no access", finished_at=NOW - 50),
    ]
    async with screen([*team(seen_at=NOW - 7200), *ended, choice(1, "Partial?")]) as s:
        await s.shows("Away 2h: 1 decision · 1 task failed · 1 task done")
        await s.press("escape", "w")
        await s.shows("✓ #2 Schema", "✗ #3 Docs · no access", "◆ coordinator: Partial?")
        assert "#1 Long ago" not in s.text() and "Away" not in s.text()
