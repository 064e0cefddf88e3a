"""The task list and pipelines from a shell."""

from collections.abc import Callable
from typing import Any

import click

from controlroom.cli.common import call, piped, show, show_json
from controlroom.cli.show import as_json, columns, task_row

_STATUSES = ["pending", "in_progress", "completed", "failed", "cancelled"]


def _fields(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.option("--description", callback=piped, help="What its owner needs to know."),
        click.option("--owner", metavar="AGENT"),
        click.option("--blocked-by", multiple=True, metavar="ID", help="A task that comes first."),
        click.option("--input", "inputs", multiple=True, metavar="PATH", help="From the project root."),
        click.option("--output", "outputs", multiple=True, metavar="PATH", help="From the project root."),
        click.option("--check", metavar="NAME", help="One of [checks] in controlroom.toml."),
        click.option("--on-done", type=click.Choice(["chain", "notify"])),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    """Leaves out the lists that were not named. One that was named with "" is emptied."""
    return {
        name: list(filter(None, value)) if isinstance(value, tuple) else value
        for name, value in fields.items()
        if value != ()
    }


def _show_status(task: dict[str, Any]) -> None:
    show(". ".join(filter(None, (task["status"], task.get("note")))))


@click.group()
def task() -> None:
    """Add, change and list tasks."""


@task.command()
@click.argument("subject", callback=piped)
@_fields
def add(**fields: Any) -> None:
    """Add a task, and print its id."""
    show(call("create_task", **_given(fields))["id"])


@task.command()
@click.argument("id")
@click.option("--status", type=click.Choice(_STATUSES))
@click.option("--reason", callback=piped, help="The result, or why it failed.")
@click.option("--subject", callback=piped)
@_fields
def update(**fields: Any) -> None:
    """Change or end a task. A list replaces the one before, and "" empties a field."""
    _show_status(call("update_task", **_given(fields)))


@task.command()
@click.argument("id", required=False)
@as_json
def claim(id: str | None, as_json: bool) -> None:
    """For agents: take a ready task, the oldest unless ID is given. Prints its brief."""
    claimed = call("claim_task", id=id)
    if as_json:
        show_json(claimed)
    else:
        show(claimed.get("brief") or claimed["note"])


@task.command()
@click.argument("id")
def release(id: str) -> None:
    """Let the tasks that come after a completed one start."""
    _show_status(call("release_task", id=id))


@task.command()
@click.argument("id")
def nudge(id: str) -> None:
    """Remind a task's owner of it. Also for a native team's task."""
    show(f"{call('nudge_task', id=id)} is being reminded")


@task.command()
@click.argument("id")
@click.option("--force", is_flag=True, help="Accept it unverified, whatever its outputs and check.")
def complete(id: str, force: bool) -> None:
    """Mark a task complete for its owner. Also for a native team's task."""
    _show_status(call("complete_task", id=id, force=force))


@task.command("list")
@as_json
def list_tasks(as_json: bool) -> None:
    """List the room's tasks."""
    tasks = call("list_tasks")
    if as_json:
        show_json(tasks)
    else:
        show("\n".join(columns([task_row(item) for item in tasks])) or "There are no tasks")


@click.command()
@click.argument("pipeline")
@click.argument("topic", nargs=-1, required=True)
@as_json
def run(pipeline: str, topic: tuple[str, ...], as_json: bool) -> None:
    """Turn a pipeline of controlroom.toml into linked tasks."""
    tasks = call("run_pipeline", name=pipeline, topic=" ".join(topic))
    if as_json:
        show_json(tasks)
    else:
        show("\n".join(columns([task_row(item) for item in tasks])))
