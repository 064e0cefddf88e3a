"""The task list from a shell."""

import click

from controlroom.cli.common import as_json, call, show, show_json
from controlroom.cli.show import columns, task_row


@click.group()
def task() -> None:
    """Add, change and list tasks."""


@task.command()
@click.argument("subject")
@click.option("--description")
@click.option("--owner", metavar="AGENT")
@click.option("--blocked-by", multiple=True, metavar="ID")
@click.option("--output", "outputs", multiple=True, metavar="PATH")
def add(**fields: object) -> None:
    """Add a task, and print its id."""
    show(call("create_task", **fields)["id"])


@task.command()
@click.argument("id")
@click.option("--status")
@click.option("--reason")
def update(**fields: object) -> None:
    """Change a task."""
    show(call("update_task", **fields)["status"])


@task.command("list")
@as_json
def list_tasks(as_json: bool) -> None:
    """List the room's tasks."""
    tasks = call("list_tasks")
    if as_json:
        show_json(tasks)
    else:
        show("\n".join(columns([task_row(item) for item in tasks])))
