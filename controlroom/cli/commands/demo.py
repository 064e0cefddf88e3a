"""`controlroom demo`."""

import sys

import click

from controlroom.errors import Refused
lazy from controlroom.cli.screen import open_screen
lazy from controlroom.demo import running_demo


@click.command()
def demo() -> None:
    """Try a whole room with scripted agents. Needs no account."""
    if not sys.stdout.isatty():
        raise Refused("The demo needs a terminal")
    with running_demo() as project:
        open_screen(project, team=None, sidebar=False, read_only=False)
