"""`controlroom up`."""

import os
import sys

import click

from controlroom.api.room import Up
from controlroom.cli.calls import call
from controlroom.cli.consent import review_config
from controlroom.cli.first_cli import choose_cli
from controlroom.cli.show import show
from controlroom.host import paths
lazy from controlroom.cli.screen import open_screen


@click.command()
@click.option("--detach", "-d", is_flag=True, help="Do not open the screen.")
def up(detach: bool) -> None:
    """Start or resume the room, and open the screen."""
    choose_cli(paths.find_project())
    result = call(Up(env=dict(os.environ), config=review_config()))
    for note in result["notes"]:
        show(f"Note: {note}")
    if detach or not sys.stdout.isatty():
        show(f"The room is up: {', '.join(result['agents'])}. Open it with `controlroom`.")
    else:
        open_screen(paths.find_project(), team=None, sidebar=False, read_only=False, notes=result["notes"])
