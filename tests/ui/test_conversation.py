"""Enter on an agent opens its conversation, which the hub reads from the CLI's own file."""

import json

import pytest

from controlroom.model.records import Entry
from controlroom.ui.conversation import window
from tests.conversations.records import SESSION, append, path_in, ran, result, said, turn, typed
from tests.ui.rooms import NOW, agent, team

pytestmark = pytest.mark.anyio
OPEN = ("escape", "3", "G", "enter")


@pytest.fixture
def file(sandbox):
    return path_in(sandbox)


def room(sandbox, **fields):
    return [*team(), agent("api", session=SESSION, cwd=str(sandbox.project), branch="cr/api", **fields)]


async def test_calls_are_folded_under_the_details_and_it_is_live(screen, sandbox, file):
    edit = ran("e", "Edit", file_path="a.py", old_string="old = 1", new_string="新 = 2")
    append(file, turn(1) + edit + result("e", "no such text", failed=True))
    async with screen(room(sandbox), size=(80, 24)) as s:
        copied = []
        s.app.ui.copy = copied.append
        await s.press(*OPEN)
        await s.shows("Conversation of api", "cr/api", "you → api", "问题 1", "▸ Bash make step1", "✗ failed")
        assert "2 lines" in s.row("make step1") and "输出" not in s.text() and "新 = 2" not in s.text()
        await s.press("enter", "y")
        await s.shows("-old = 1", "+新 = 2", "no such text")
        assert "+新 = 2\nno such text" in copied[0]
        await s.press("f", "G")
        await s.shows("输出 1")

        await s.put(Entry(id="api:1", time=NOW, agent="api", text="正在", streaming=True))
        await s.put(Entry(id="api:1", time=NOW, agent="api", text="正在写", streaming=True))
        await s.shows("正在写 ▍")
        await s.put(Entry(id="api:1", time=NOW, agent="api", text="正在写完"))
        append(file, said("正在写完"))
        await s.shows("正在写完")
        assert s.text().count("正在写") == 1

        await s.press("m", *"hi", "enter")
        assert s.acts == [("say", {"text": "hi", "to": "api"})]


async def test_a_file_is_named_from_the_agents_folder_and_its_lines_are_counted(screen, sandbox, file):
    path = f"{sandbox.project}/src/new.py"
    append(file, ran("w", "Write", file_path=path, content="one\ntwo\n"))
    async with screen(room(sandbox, status="working", activity=f"Write {path}")) as s:
        await s.shows("Write src/new.py")
        await s.press(*OPEN)
        await s.shows("▸ Write src/new.py", "+2 −0")


async def test_a_long_one_is_held_in_part_and_searched_whole(screen, sandbox, file, monkeypatch):
    monkeypatch.setattr(window, "KEPT", 150)
    append(file, "".join(map(turn, range(1000))))
    async with screen(room(sandbox, status="stopped")) as s:
        await s.press(*OPEN)
        await s.shows("回答 999。")
        await s.press("/")
        await s.type("输出 12")
        await s.press("enter")
        await s.shows("输出 129。", "问题 129。", "回答 130。")
        await s.press("n")
        await s.shows("输出 128。")
        await s.press("g")
        await s.shows("问题 0。")
        await s.press("N")
        await s.shows("输出 12。")
        await s.press("escape", "G")
        await s.shows("回答 999。")
        seen = set()
        while "问题 930。" not in seen:  # further than the window holds
            await s.press("pageup")
            seen |= {row.strip("┃█▌ ") for row in s.text().splitlines()}
        assert {f"回答 {number}。" for number in range(931, 990)} <= seen
        await s.press("/", *"zz", "enter")
        await s.shows("'zz' is not in the conversation")


async def test_a_subagent_opens_from_its_call(screen, sandbox, file):
    append(file, ran("t1", "Agent", description="look around", prompt="find it"))
    below = file.with_suffix("") / "subagents"
    append(below / "agent-a1.meta.json", json.dumps({"toolUseId": "t1"}))
    append(below / "agent-a1.jsonl", said("找到了"))
    async with screen(room(sandbox)) as s:
        await s.press(*OPEN)
        await s.shows("s subagent")
        await s.press("s")
        await s.shows("api › Agent look around", "找到了")
        await s.press("m")
        await s.shows("takes orders only from api")


async def test_a_new_conversation_takes_the_place_of_the_old(screen, sandbox, file):
    append(file, typed("before"))
    append(file.with_stem("next"), typed("afterwards"))
    async with screen(room(sandbox)) as s:
        await s.press(*OPEN)
        await s.shows("before")
        await s.put(agent("api", session="next", cwd=str(sandbox.project)))
        await s.shows("afterwards")
        assert "before" not in s.text()
