"""`controlroom task`."""

from collections.abc import Callable
from typing import TypedDict, Unpack

import click

from controlroom.api.files import TaskResults
from controlroom.api.reviews import TaskDiff
from controlroom.api.tasks import (
    ClaimTask,
    CompleteTask,
    CreateTask,
    ListTasks,
    NudgeTask,
    PutFirst,
    ReleaseTask,
    UpdateTask,
)
from controlroom.cli.calls import call
from controlroom.cli.options import json_option, one_of, piped
from controlroom.cli.show import show, show_diff, show_json, show_tasks
from controlroom.model.states import OnDone, TaskStatus
lazy from controlroom.api.rows import TaskRow


class _SharedFields(TypedDict):
    """The options that `add` and `update` pass on as they are."""

    owner: str | None
    blocked_by: list[str] | None
    inputs: list[str] | None
    outputs: list[str] | None
    check: str | None
    on_done: OnDone | None


def _as_list(
    _context: click.Context, _parameter: click.Parameter, values: tuple[str, ...]
) -> list[str] | None:
    """None for an option that was not given. Giving it only "" makes an empty list."""
    return [value for value in values if value] if values else None


def _shared_options(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.option("--description", callback=piped, help="What its owner needs to know."),
        click.option("--owner", metavar="AGENT"),
        click.option(
            "--blocked-by", multiple=True, callback=_as_list, metavar="ID", help="A task that comes first."
        ),
        click.option(
            "--input",
            "inputs",
            multiple=True,
            callback=_as_list,
            metavar="PATH",
            help="From the project root.",
        ),
        click.option(
            "--output",
            "outputs",
            multiple=True,
            callback=_as_list,
            metavar="PATH",
            help="From the project root.",
        ),
        click.option("--check", metavar="NAME", help="One of [checks] in controlroom.toml."),
        click.option("--on-done", type=one_of(OnDone)),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def _show_status(task: TaskRow) -> None:
    note = task.get("note")
    show(f"{task['status']}. {note}" if note else task["status"])


@click.group()
def task() -> None:
    """Add, change and list tasks."""


@task.command()
@click.argument("subject", callback=piped)
@_shared_options
def add(subject: str, description: str | None, **fields: Unpack[_SharedFields]) -> None:
    """Add a task, and print its id."""
    show(call(CreateTask(subject=subject, description=description or "", **fields))["id"])


@task.command()
@click.argument("id")
@click.option("--status", type=one_of(TaskStatus))
@click.option("--reason", callback=piped, help="The result, or why it failed.")
@click.option("--subject", callback=piped)
@_shared_options
def update(
    id: str,
    status: TaskStatus | None,
    reason: str | None,
    subject: str | None,
    description: str | None,
    **fields: Unpack[_SharedFields],
) -> None:
    """Change or end a task. A list replaces the one before, and "" empties a field."""
    request = UpdateTask(
        id=id, status=status, reason=reason, subject=subject, description=description, **fields
    )
    _show_status(call(request))


@task.command()
@click.argument("id", required=False)
@json_option
def claim(id: str | None, as_json: bool) -> None:
    """For agents: take a ready task, the oldest unless ID is given. Prints its brief."""
    claimed = call(ClaimTask(id=id))
    if as_json:
        show_json(claimed)
    else:
        show(claimed.get("brief") or claimed["note"])


@task.command()
@click.argument("id")
def release(id: str) -> None:
    """Let the tasks that come after a completed one start."""
    _show_status(call(ReleaseTask(id=id)))


@task.command()
@click.argument("id")
def diff(id: str) -> None:
    """Show the change of a task that was done in a worktree."""
    patch = call(TaskDiff(id=id))
    show_diff(patch.removesuffix("\n") or "It changed nothing")


@task.command()
@click.argument("id")
@click.option("--undo", is_flag=True, help="Let it wait its turn again.")
def first(id: str, undo: bool) -> None:
    """Have a task handed out before all other ready ones."""
    task = call(PutFirst(id=id, first=not undo))
    show(f"Task {task['id']} {'waits its turn' if undo else 'goes first'}")


@task.command()
@click.argument("id")
def outputs(id: str) -> None:
    """Print where a task's outputs are, and the files that its result names."""
    for file in call(TaskResults(id=id)):
        show(file["path"])


@task.command()
@click.argument("id")
def nudge(id: str) -> None:
    """Remind a task's owner of it. Also for a native team's task."""
    reminded = call(NudgeTask(id=id))
    show(f"{reminded} is being reminded")


@task.command()
@click.argument("id")
@click.option("--force", is_flag=True, help="Accept it unverified, whatever its outputs and check.")
def complete(id: str, force: bool) -> None:
    """Mark a task complete for its owner. Also for a native team's task."""
    _show_status(call(CompleteTask(id=id, force=force)))


@task.command("list")
@json_option
def list_tasks(as_json: bool) -> None:
    """List the room's tasks."""
    tasks = call(ListTasks())
    if as_json:
        show_json(tasks)
    elif tasks:
        show_tasks(tasks)
    else:
        show("There are no tasks")
