"""Putting into a worktree what git does not bring: the user's setup, and tasks' ignored outputs."""

import os
import shlex
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from controlroom.errors import Refused
from controlroom.host import paths, preparing, shell
from controlroom.host.git import Checkout
from controlroom.hub.project import Project
from controlroom.hub.worktrees import slots, work
from controlroom.model.records import Task
from controlroom.model.text import one_line

SETUP_TIMEOUT = 1800  # seconds


async def run_setup(project: Project, command: str, tree: Checkout, cwd: Path) -> None:
    program, space, rest = command.partition(" ")
    if "/" in program and (project.path / program).is_file():  # also one that is not committed
        program = shlex.quote(str(project.path / program))
    env = project.env | slots.variables(str(tree.root)) | {paths.PROJECT_VARIABLE: str(project.path)}
    env[paths.TOKEN_VARIABLE] = ""  # it can run code that agents wrote, which must not pass for the user
    code, output = await shell.run(program + space + rest, cwd=cwd, env=env, timeout=SETUP_TIMEOUT)
    if code != 0:
        last = one_line(output.strip().rpartition("\n")[2], 200)
        how = f"took over {SETUP_TIMEOUT} seconds" if code is None else f"failed with status {code}"
        raise Refused(f"setup ({one_line(command, 60)}) {how}" + (f": {last}" if last else ""))


def outputs_in(project: Path, tasks: Iterable[Task]) -> list[Path]:
    """The tasks' outputs, as paths in the project."""
    return sorted({Path(os.path.normpath(project / path)) for task in tasks for path in task.outputs})


def copy_ignored_outputs(main: Checkout, project: Path, tasks: Iterable[Task], tree: Checkout) -> None:
    """Brings a worktree the outputs that no merge would, from the slots where they were written."""
    for task in tasks:
        if not task.worktree or not task.outputs or task.worktree == str(tree.root):
            continue
        with suppress(Refused):  # that slot was deleted
            source = main.linked(Path(task.worktree))
            preparing.copy_ignored(
                source, work.ignored_outputs(main, source, outputs_in(project, [task])), tree
            )
