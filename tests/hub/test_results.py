"""A task's place in the order of hand-out, and the files that tasks and reports point to."""

import os

import pytest

from controlroom.errors import Refused
from controlroom.host import named_files
from tests.harness.puppets import Puppet, team


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("See docs/a.md.", [("docs/a.md", None)]),
        ("报告写在docs/报告.md里，代码见app.py:12。", [("docs/报告.md", None), ("app.py", 12)]),
        (
            "[it](docs/a.md#L3), `my notes.txt` and **app.py**",
            [("docs/a.md", 3), ("my notes.txt", None), ("app.py", None)],
        ),
        ("docs/a.md, then docs/a.md again, but not docs/b.md, docs/ or e.g. \0.", [("docs/a.md", None)]),
    ],
)
def test_the_files_that_a_text_names(tmp_path, text, found):
    (tmp_path / "docs").mkdir()
    for name in ("docs/a.md", "docs/报告.md", "app.py", "my notes.txt", "notes.txt"):
        (tmp_path / name).touch()
    assert [(file.name, file.line) for file in named_files.named_in(text, [tmp_path])] == found


def test_a_pipe_is_refused_and_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(Refused, match="not a file"):
        named_files.read(tmp_path / "pipe")


def test_outputs_are_listed_and_read_for_the_user_alone(sandbox):
    sandbox.up(team())
    sandbox.write("site/b/index.html", "你好")
    sandbox.call("create_task", subject="Site", outputs=["site", "later.md"])
    listed = sandbox.controlroom("task", "outputs", "1").stdout.splitlines()
    assert listed == [str(sandbox.project / name) for name in ("site/b/index.html", "later.md")]
    assert sandbox.call("read_file", path=listed[0])["text"] == "你好"
    with pytest.raises(Refused):
        Puppet(sandbox, "coordinator").call("read_file", path=listed[0])


@pytest.mark.parametrize("owner", ["worker-1", None])
def test_a_task_that_is_put_first_is_handed_out_next(sandbox, owner):
    sandbox.up(team())
    sandbox.call("start_agent", template="worker")
    worker = Puppet(sandbox, "worker-1")

    def under_way():
        return [task["id"] for task in sandbox.status()["tasks"] if task["status"] == "in_progress"]

    for subject in ("Now", "Older"):
        sandbox.call("create_task", subject=subject, owner="worker-1")
    sandbox.wait_for(worker.read)
    sandbox.call("create_task", subject="Urgent", owner=owner)
    assert sandbox.controlroom("task", "first", "3").stdout == "Task 3 goes first\n"
    worker.call("update_task", id="1", status="completed")
    worker.rest()
    assert sandbox.wait_for(under_way) == ["3"]
