"""The chat's text box completes commands and files, interrupts, and keeps ctrl+c from leaving a draft."""

import asyncio

import pytest
from textual.events import Key

from tests.ui.rooms import team

pytestmark = pytest.mark.anyio
COMMANDS = [
    {"name": "clear", "description": "Start afresh", "arguments": ""},
    {"name": "hello", "description": "打招呼", "arguments": "NAME"},
]


def said(s):
    return [(args["text"], args.get("command", False)) for op, args in s.acts if op == "say"]


async def test_only_a_picked_command_runs(screen):
    async with screen(team(), size=(80, 24)) as s:
        s.results["list_commands"] = COMMANDS
        await s.press("1", "backspace", "/")
        await s.shows("/clear", "打招呼")
        await s.press("down", "tab", *"世界")
        await s.shows("enter run /hello")
        await s.press("enter")
        for keys in (
            [*"/clear is a word"],
            [*"/clear", "escape"],
            [*"/tmp/x"],
            [*"/c", "tab", "backspace", "x"],
        ):
            await s.press(*keys)
            await s.press("enter")
        await s.press(*"/cl")
        await s.press("enter")
        assert s.composer.text == "/clear ", "what was not typed in full is shown before it runs"
        await s.press("enter")
        assert said(s) == [
            ("/hello 世界", True),
            ("/clear is a word", False),
            ("/clear", False),
            ("/tmp/x", False),
            ("/clearx", False),
            ("/clear ", True),
        ]


async def test_enter_waits_for_the_list_of_commands(screen):
    async with screen(team()) as s:
        listing = s.results["list_commands"] = asyncio.Future()
        await s.press(*"/clear", "enter")
        await s.shows("not listed yet")
        assert said(s) == []
        listing.set_result(COMMANDS)
        await s.shows("Start afresh")
        await s.press("enter")
        assert said(s) == [("/clear ", True)]


async def test_at_completes_a_file_that_git_does_not_ignore(screen, sandbox):
    for name in ("src/订单 表.py", "src/订单.log", "README"):
        sandbox.write(name, "")
    sandbox.write(".gitignore", "*.log")
    sandbox.run("git", "init")
    async with screen(team()) as s:
        await s.press(*"看看@订")
        await s.shows("src/订单 表.py")
        assert "订单.log" not in s.text() and "README" not in s.text()
        await s.press("enter", *"me@READ")
        await s.press("enter")
        assert said(s) == [('看看 @"src/订单 表.py" me@READ', False)]


async def test_ctrl_c_clears_a_draft_before_it_leaves_and_ctrl_x_interrupts(screen):
    async with screen(team()) as s:
        await s.press(*"草稿", "ctrl+x")
        assert s.acts == [("interrupt", {"agent": "main"})] and s.composer.text == "草稿"
        await s.press("ctrl+c", "ctrl+c")
        assert s.composer.text == "" and not s.app._exit
        await s.press("ctrl+z")
        assert s.composer.text == "草稿"
        await s.press("escape", "3", "ctrl+c")
        assert s.composer.text == "" and not s.app._exit
        s.later(1)
        await s.app.keyboard.press(Key("ctrl+c", None))
        assert s.app._exit
