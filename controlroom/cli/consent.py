"""Showing the user a change, and asking whether to go on."""

import sys
from pathlib import Path

import click

from controlroom.api.room import ConfigChanges
from controlroom.cli.calls import call
from controlroom.cli.show import show_diff
from controlroom.errors import Refused
from controlroom.host import paths
lazy from controlroom.host import edits
lazy from controlroom.host.edits import Edit
lazy from controlroom.model.text import visible


def review_config() -> str:
    """Shows what has changed since the last `up`, asks in a terminal, and returns the digest of it."""
    changes = call(ConfigChanges())
    if changes["diff"]:
        can_ask = sys.stdin.isatty() and sys.stderr.isatty()
        click.echo(f"{paths.CONFIG_NAME} has changed since the last `up`:", err=can_ask)
        for line in visible(changes["diff"]).split("\n"):
            click.secho(line, fg="green" if line.startswith("+") else "red", err=can_ask)
        if can_ask and not click.confirm("Use these settings?", err=True):
            raise Refused(f"Nothing was started. Edit {paths.CONFIG_NAME}, and try again")
    return changes["digest"]


def offer(changes: list[Edit], project: Path, *, yes: bool, err: bool = False) -> bool:
    """Shows changes to the user's files and, if the user agrees, writes them. Returns whether it did."""
    if Path.cwd() != project:
        click.echo(visible(f"In {project}:"), err=err)
    for change in changes:
        edits.require_writable(change)
        show_diff(change.diff(project), err=err)
    if not (yes or agrees("Write these changes?", err=err)):
        click.echo("Nothing was written.", err=err)
        return False
    backups = edits.apply(changes, paths.state_dir(project))
    names = dict.fromkeys(paths.short(change.path, project) for change in changes)
    report = f"Wrote {', '.join(names)}."
    if backups:
        report += f" Backups are in {backups}"
    click.echo(visible(report), err=err)
    return True


def agrees(question: str, *, err: bool = False) -> bool:
    try:
        return click.confirm(question, err=err)
    except click.Abort:
        click.echo(err=err)
        raise Refused("No answer, so nothing was written; --yes writes without asking") from None
