"""Starting and stopping the room."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from controlroom.cli.common import call, show
from controlroom.errors import Refused
from controlroom.host.paths import CONFIG_NAME, find_project
lazy from controlroom.cli.screen import open_screen
lazy from controlroom.demo import running_demo
lazy from controlroom.model.text import visible


@click.command()
@click.option("--detach", "-d", is_flag=True, help="Do not open the screen.")
def up(detach: bool) -> None:
    """Start or resume the room, and open the screen."""
    result = call("up", env=dict(os.environ), config=review_config())
    for note in result["notes"]:
        show(f"Note: {note}")
    if detach or not sys.stdout.isatty():
        show(f"The room is up: {', '.join(result['agents'])}. Open it with `controlroom`.")
    else:
        _open(find_project(), result["notes"])


@click.command()
def down() -> None:
    """Stop the room: workers first, then leads."""
    result = call("down")
    for name in result["stopped"]:
        show(f"{name} is gone")
    for name in result["released"]:
        show(f"{name} was adopted, and keeps running")
    for line in result["kept"]:
        show(line)
    if result["failed"]:
        raise Refused(f"Still running: {'; '.join(result['failed'])}")
    show("The room is down.")


@click.command()
def demo() -> None:
    """Try a whole room with scripted agents. Needs no account."""

    if not sys.stdout.isatty():
        raise Refused("The demo needs a terminal")
    with running_demo() as project:
        _open(project)


def review_config() -> str:
    """Shows what has changed since the last `up`, asks in a terminal, and returns the digest of it."""
    changes = call("config_changes")
    if changes["diff"]:
        asks = sys.stdin.isatty() and sys.stderr.isatty()
        click.echo(f"{CONFIG_NAME} has changed since the last `up`:", err=asks)
        for line in visible(changes["diff"]).split("\n"):
            click.secho(line, fg="green" if line.startswith("+") else "red", err=asks)
        if asks and not click.confirm("Use these settings?", err=True):
            raise Refused(f"Nothing was started. Edit {CONFIG_NAME}, and try again")
    return str(changes["digest"])


def _open(project: Path, notes: Sequence[str] = ()) -> None:

    open_screen(project, team=None, sidebar=False, read_only=False, notes=notes)
