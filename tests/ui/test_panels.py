"""Agents, tasks, teams, the palette, the mouse and the user's own keys."""

import re
from dataclasses import replace
from pathlib import Path

import pytest
from textual.events import MouseDown, MouseScrollDown

from controlroom.model.news import QUIET_SECONDS, News
from controlroom.model.room import Room
from controlroom.ui.actions import ACTIONS, PLACES
from controlroom.ui.actions import keymap as keymap_of
from controlroom.ui.commands import ScreenCommands
from controlroom.ui.conversation.page import ConversationPage
from controlroom.ui.machines.commands import MachineCommands
from controlroom.ui.panels import agents, chat, decisions, inbox, tasks
from controlroom.ui.results import ResultCommands
from controlroom.ui.review.page import ReviewPage
from controlroom.ui.room_commands import RoomCommands
from controlroom.ui.screens.overview import Overview
from controlroom.ui.screens.task_form import TaskForm
from controlroom.ui.screens.viewer import Viewer
from controlroom.ui.task_commands import TaskCommands
from controlroom.ui.toolkit.reading_page import ReadingPage
from controlroom.ui.visits import PaneVisits
from tests.ui.rooms import NOW, agent, alert, choice, message, orders, task, team

pytestmark = pytest.mark.anyio


async def test_agent_keys_and_a_busy_agent_asks_first(screen):
    async with screen([*team(), agent("busy", status="working")]) as s:
        s.results |= {
            "stop_done": ["api"],
            "peek": ["\x1b[31mred\x1b[0m \x1b]8;;x\x1b\\link"],
            "diff": "+new",
        }
        await s.press("escape", "3", "G", "x", "x", "enter", "n")
        assert s.acts == []
        await s.press("x", "y", "i", "k", "x", "p", "r", "m", *"go", "enter", "X", "t", "D")
        await s.shows("+new")
        assert s.acts == [
            ("stop", {"agent": "busy", "force": True}),
            ("interrupt", {"agent": "busy"}),
            ("stop", {"agent": "api"}),
            ("pin", {"agent": "api", "pinned": True}),
            ("resume", {"agent": "api"}),
            ("say", {"text": "go", "to": "api"}),
            ("stop_done", {}),
            ("choose_chat", {"agent": "api"}),
            ("diff", {"agent": "api"}),
        ]
        await s.press("escape", "space")
        await s.shows("Pane of api", "red link")


async def test_an_agents_row_and_details(screen):
    checked = {"Context check": "loaded agents/wiki/CLAUDE.md"}
    wiki = agent(
        "wiki", status="unknown", evidence="no hook yet", branch="cr/wiki", details=checked, tokens_used=1234
    )
    async with screen([*orders(), wiki, agent("spare")]) as s:
        assert "ready to shut down" in s.row("✓ spare")
        assert "!86%" in s.row("● coordinator")
        s.later(15)
        s.app.tick()
        await s.shows("stops in 25s")
        await s.press("escape", "3", "G", "k", "enter")
        await s.shows("no hook yet", "cr/wiki", "loaded agents/wiki/CLAUDE.md", "1,234")
        assert "Cost" not in s.text()


async def test_adopting_needs_consent_to_the_change_shown(screen):
    plain = agent("solo", role="agent", origin="watched", parent=None)
    async with screen([team(chat=None, up=False)[0], plain]) as s:
        s.results |= {
            "adopt_preview": {"summary": ["One file changes"], "diff": "+ our hooks"},
            "adopt": {"agent": "coordinator", "notes": ["Mind this"]},
        }
        await s.press("escape", "3", "+", "enter", "enter")
        await s.shows("One file changes")
        assert "our hooks" not in s.text()
        await s.press("d")
        await s.shows("+ our hooks")
        await s.press("escape")
        assert [op for op, _ in s.acts] == ["adopt_preview"]
        await s.press("y")
        await s.shows("Adopted coordinator", "! Mind this")
        op, args = s.acts[-1]
        assert (op, args["agent"], args["role"], args["main"]) == ("adopt", "solo", "coordinator", True)


async def test_adopting_shows_a_changed_config_and_agrees_to_that_one(screen):
    plain = agent("solo", role="agent", origin="watched", parent=None)
    async with screen([team(chat=None, up=False)[0], plain]) as s:
        s.results |= {
            "adopt_preview": {"summary": ["One file changes"], "diff": ""},
            "config_changes": {"digest": "shown", "diff": '+ checks.lint = "make deploy"'},
            "adopt": {"agent": "coordinator", "notes": []},
        }
        await s.press("escape", "3", "+", "enter", "enter")
        await s.shows("One file changes", "has changed since the last", '+ checks.lint = "make deploy"')
        await s.press("y")
        await s.shows("Adopted coordinator")
        assert s.acts[-1][1]["config"] == "shown"


async def test_scheduled_jobs_are_on_the_row_and_stopping_their_agent_asks_first(screen):
    async with screen([*team(), agent("night", scheduled=2)]) as s:
        await s.shows("2 scheduled")
        await s.press("escape", "3", "G", "x")
        await s.shows("Shut night down?", "has jobs scheduled")
        assert s.acts == []
        await s.press("y")
        op, args = s.acts[-1]
        assert (op, args["agent"], args["force"]) == ("stop", "night", True)


async def test_selecting_a_task_marks_its_kin_and_statuses_move_nothing(screen):
    async with screen(orders()) as s:

        def marks():
            return "".join(re.findall(r"([↑↓ ]) [1-7] [A-Z退]", s.text()))

        await s.press("escape", "4", "z", "j")
        assert marks() == "↑  ↓↓  "
        assert "failed" in s.row("Benchmark") and "ready" in s.row("Changelog")
        assert "needs you" in s.row("Refund tests")
        await s.put(task(2, 1, subject="Refund endpoint", status="completed", finished_at=NOW))
        assert marks() == "↑  ↓↓  " and "Refund endpoint" in s.selected()
        s.results["complete_task"] = {}
        await s.press("j", "n", "C", "down", "enter", "G", "C", "y", "x", "y")
        assert s.acts == [
            ("nudge_task", {"id": "3"}),
            ("complete_task", {"id": "3", "force": True}),
            ("complete_task", {"id": "7", "force": False}),
            ("update_task", {"id": "7", "status": "cancelled"}),
        ]


async def test_finished_work_folds_and_a_broken_graph_is_shown(screen):
    done = [task(n, n - 1, status="completed", finished_at=NOW + n) for n in range(2, 21)]
    broken = [task(21, 22), task(22, 21, 5), task(23, 99)]
    async with screen([*team(), task(1, status="completed"), *done, *broken]) as s:
        await s.press("escape", "4", "z")
        assert "16 finished folded" in s.text() and "Task 4 " not in s.text() and "Task 5 " in s.text()
        assert "22↺" in s.row("Task 21") and "99?" in s.row("Task 23")
        await s.press("f")
        await s.shows("Task 4 ")


async def test_a_long_list_keeps_unfinished_work_in_sight(screen):
    tasks = [task(n, status="completed" if n < 9 else "pending") for n in range(1, 13)]
    async with screen([*team(), *tasks], size=(80, 20)) as s:
        assert "Task 9 " in s.text() and "Task 1 " not in s.text()


async def test_a_thousand_tasks_can_be_read_to_the_end_while_they_change(screen):
    async with screen([*team(), task(1), *(task(n, n - 1) for n in range(2, 1001))]) as s:
        await s.press("escape", "4", "G")
        await s.put(task(1000, 999, subject="Renamed"), task(999, 990))
        assert "Renamed" in s.selected() and "← 990" in s.row("Task 999")


async def test_one_team_alone_and_back(screen):
    native = [
        agent("team-lead", team="blue", role="lead", leads="blue", origin="watched", parent=None),
        agent("scout", team="blue", role="teammate", origin="watched", parent="blue/team-lead"),
        task(1, team="blue", subject="Native task"),
        message(50, "blue/scout", "blue/team-lead", "native mail", team="blue"),
    ]
    async with screen([*orders(), *native], team="blue") as s:
        await s.put(message(51, text="the room's own"))
        await s.shows("team blue", "Chat with team-lead", "Native task", "native mail")
        assert not any(text in s.text() for text in ("Refund", "room's own", "alembic"))
        s.results["teams"] = [{"name": "blue", "live": False, "members": 2, "cwd": "/x/shop"}]
        await s.press("escape", "T")
        await s.shows("left over · 2 members · shop")
        await s.press("enter")
        await s.shows("Refund endpoint", "Main agent", "blue: Native task")
        await s.put(replace(s.hub.store.room.info, visiting=["blue"]))
        await s.settle()
        assert "Native task" not in s.text() and "scout" not in s.text()


async def test_the_palette(screen):
    async with screen(team(pipelines=["article"])) as s:
        finding = {
            "code": "hook_shape",
            "severity": "error",
            "file": None,
            "message": "Flat",
            "fix": "Nest it",
        }
        s.results["doctor"] = {"findings": [finding]}
        await s.command("pipeline art")
        await s.press(*"tea", "enter")
        await s.command("compact api")
        assert s.acts == [
            ("run_pipeline", {"name": "article", "topic": "tea"}),
            ("compact", {"agent": "api"}),
        ]
        await s.command("light")
        assert not s.app.current_theme.dark
        await s.command("doctor")
        await s.shows("1 error", "hook_shape", "Fix: Nest it")


async def test_the_mouse_selects_opens_closes_and_scrolls(screen):
    async with screen(orders()) as s:
        y = s.text().splitlines().index(s.row("alembic"))
        for shown in ("▌  alembic", "Permission · api"):
            await s.mouse(MouseDown, 90, y)
            await s.shows(shown)
        await s.mouse(MouseDown, 1, 38)
        await s.mouse(MouseScrollDown, 90, y)
        assert "Allow partial" in s.selected()
        await s.mouse(MouseDown, 5, s.text().splitlines().index(s.row("to write to main")))
        await s.press("a")
        assert s.composer.text == "a" and s.acts == []


async def test_keys_can_be_rebound_and_one_that_cannot_act_says_why(screen):
    async with screen([*team(keys={"approve": "y", "aprove": "b"}), choice(1, "Partial?")]) as s:
        await s.shows("keys.aprove is no action; did you mean approve?")
        await s.press("escape", "2", "i")
        await s.shows("i (interrupt) works in Agents (3)")
        await s.press("j")
        await s.shows("y take default")
        await s.press("a", "y")
        assert len(s.acts) == 1
        await s.press("?")
        assert re.search(r"y +Approve", s.text())


def test_own_keys_are_named_as_they_arrive_and_one_that_never_would_is_refused():
    keymap = keymap_of({"doctor": "shift+y Ctrl+O F2 Shift+Up"})
    assert (keymap.actions["doctor"].keys, keymap.problems) == (("Y", "ctrl+o", "f2", "shift+up"), [])
    for name, key, why in [
        ("zoom", "shift+1", "no key"),
        ("zoom", "ctrl+m", "enter"),
        ("send", "s", "types"),
    ]:
        keymap = keymap_of({name: key})
        assert why in keymap.problems[0] and keymap.actions == keymap_of().actions


async def test_news_rings_once_and_a_flood_waits(screen):
    async with screen([*team(), choice(1, "Old")]) as s:
        emitted = []
        s.app.terminal.emit = emitted.append
        await s.put(choice(2, "New"))
        await s.put(alert(1, "Trouble"), choice(3, "More"))
        assert emitted.count("\a") == 1
        assert emitted[-1] == "\x1b]2;3 decisions · 1 alert · orders · controlroom\a"


def test_what_comes_soon_after_a_notification_is_gathered_into_the_next():
    room, news = Room([*team(), choice(1, "First?")]), News()
    assert news.wait(room, 100) == 0 and news.take(room, 100) == ("controlroom orders", "coordinator: First?")
    assert news.wait(room, 101) is None
    for record in (choice(2, "Second?"), choice(3, "Answered meanwhile"), alert(1, "Trouble")):
        room.put(record)
    assert news.wait(room, 101) == QUIET_SECONDS - 1
    room.drop("decision", "3")
    assert news.take(room, 110) == ("controlroom orders", "coordinator: Second? (and 1 more)")


def test_every_action_has_a_handler_and_no_key_means_two_things():
    homes = {"decisions": decisions.Decisions, "agents": agents.Agents, "tasks": tasks.Tasks}
    homes |= {"stream": inbox.Inbox, "typing": chat.Chat, "moving": inbox.Inbox, "anywhere": Overview}
    homes |= {"reading": ReadingPage, "review": ReviewPage}
    homes |= {"conversation": ConversationPage, "menu": chat.Chat}
    homes |= {"form": TaskForm, "viewer": Viewer}
    general = (
        MachineCommands,
        TaskCommands,
        ResultCommands,
        Overview,
        RoomCommands,
        ScreenCommands,
        PaneVisits,
    )
    for action in ACTIONS:
        built_in = action.name == "newline"
        assert built_in or any(hasattr(home, f"do_{action.name}") for home in (homes[action.place], *general))
    assert keymap_of({action.name: " ".join(action.keys) for action in ACTIONS}).problems == []


def test_the_manual_lists_the_action_table():
    manual = (Path(__file__).parents[2] / "docs/keys.md").read_text(encoding="utf-8")
    for place, title in PLACES.items():
        rows = [
            f"| {' '.join(f'`{key}`' for key in a.keys) or 'palette'} | {a.help} | `{a.name}` |\n"
            for a in ACTIONS
            if a.place == place
        ]
        assert f"## {title}\n\n| Key | Does | Action |\n|---|---|---|\n{''.join(rows)}\n" in manual
