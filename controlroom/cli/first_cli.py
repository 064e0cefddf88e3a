"""Choosing a CLI for a project that has no config, on a machine that lacks the default one."""

import os
import sys
from pathlib import Path

import click

from controlroom.cli.consent import offer
from controlroom.errors import Refused
from controlroom.host import paths
lazy from controlroom.drivers.vendors import CLIS, DEFAULT
lazy from controlroom.setup import starter
lazy from controlroom.setup.project import installed_clis


def choose_cli(project: Path) -> None:
    """Asks which of the installed CLIs to use, and then offers what `init` would write for it."""
    if os.path.exists(project / paths.CONFIG_NAME):
        return
    installed = installed_clis(CLIS, os.environ)
    if not installed or DEFAULT.name in installed:
        return
    names = ", ".join(f"{name} ({CLIS[name].title})" for name in installed)
    found = f"{DEFAULT.program} is not on PATH. Installed: {names}"
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise Refused(f"{found}. Run `up` in a terminal to choose, or `controlroom init` to use the first")
    click.echo(f"{found}.", err=True)
    question = "Which shall the team use?"
    chosen = click.prompt(question, type=click.Choice(installed), default=installed[0], err=True)
    changes = starter.changes(project, os.environ, {chosen: CLIS[chosen], **CLIS})
    if not offer(changes, project, yes=False, err=True):
        raise Refused("Nothing was started")
