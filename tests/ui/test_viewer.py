"""Reading a task's outputs, and the files that a report names, on the screen."""

import os

import pytest

from controlroom.host import named_files
from controlroom.model.records import Decision, Entry
from controlroom.ui.editor import OPENER
from tests.conversations.records import SESSION, append, path_in, said
from tests.ui.rooms import NOW, agent, message, task, team

pytestmark = pytest.mark.anyio


async def test_outputs_open_typeset_highlighted_or_explained(screen, sandbox):
    sandbox.write("报告.md", "# 结论\r\n\r\nAll **good**\r\n\r\n```\r\na\r\n\r\n# b\r\n```\r\n")
    sandbox.write("app.py", "def run():\n    return '\x1b[2J'\n")
    sandbox.write("logo.png", "\0")
    done = task(1, outputs=["报告.md", "app.py", "logo.png", "later.md"])
    async with screen([*team(), done], size=(80, 24)) as s:
        await s.press("escape", "4", "v")
        await s.shows("报告.md · 1 of 4", "All good", "# b")
        await s.press("s")
        await s.shows("3 All **good**")
        await s.press("right")
        await s.shows("1 def run():", "\\x1b[2J")
        await s.press("right")
        await s.shows("This is not text")
        await s.press("f", *"later", "enter")
        await s.shows("does not")
        await s.press("escape")
        await s.shows("4 Tasks")


async def test_a_path_in_a_report_opens_at_its_line(screen, sandbox):
    sandbox.write("src/app.py", "".join(f"step_{n} = 0\n" for n in range(1, 500)))
    async with screen([*team(), message(1, "coordinator", "main", "问题在src/app.py:300里")]) as s:
        await s.press("escape", "5", "v")
        await s.shows("▌300 step_300")


async def test_the_opener_gets_a_document_and_never_a_program(screen, sandbox, monkeypatch):
    log = sandbox.root / "opened"
    sandbox.write(sandbox.root / "opener" / OPENER, f'#!/bin/sh\necho "$1" >> {log}\n').chmod(0o755)
    monkeypatch.setenv("PATH", f"{sandbox.root / 'opener'}{os.pathsep}{os.environ['PATH']}")
    sandbox.write("run.sh", "echo hello").chmod(0o755)
    page = sandbox.write("a $b.html", "<p>")
    async with screen([*team(), task(1, outputs=["run.sh", page.name])]) as s:
        await s.press("escape", "4", "v")
        await s.shows("echo hello")
        await s.press("O")
        await s.shows("could run it")
        await s.press("right")
        await s.shows("<p>")
        await s.press("O")
        await s.shows("Opened")
        assert log.read_text() == f"{page}\n"
        page.unlink()
        page.symlink_to(sandbox.write("other.command", "echo hello"))
        s.later(5)
        await s.press("j", "O")
        await s.shows("could run it")


@pytest.mark.parametrize("name", ["a.py", "a.sh", "a.webloc", "a.pkg", "a.exe", "a.desktop", "a.xlsm", "pdf"])
def test_what_is_not_known_as_a_document_is_kept_from_the_opener(tmp_path, name):
    (tmp_path / name).touch()
    assert not named_files.read(tmp_path / name).is_document


async def test_files_open_from_wherever_their_names_are_read(screen, sandbox):
    sandbox.write("plan.md", "the whole plan")
    append(path_in(sandbox), said("计划在plan.md里"))
    records = [
        *team(),
        agent("api", session=SESSION, cwd=str(sandbox.project)),
        task(1, outputs=["plan.md"]),
        Decision(id="1", kind="choice", agent="api", summary="Is plan.md right?", options=["Yes", "No"]),
        Entry(id="coordinator:1", time=NOW, agent="coordinator", text="See plan.md"),
    ]
    ways = {"2": "Is plan.md", "3": "计划在", "4": "Outputs", "5": "See plan.md"}
    async with screen(records) as s:
        for panel, text in ways.items():
            await s.press("escape", panel, "G", "enter")
            await s.shows(text)
            await s.press("v")
            await s.shows("the whole plan")
            await s.press("escape")
