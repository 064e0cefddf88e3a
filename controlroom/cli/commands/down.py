"""`controlroom down`."""

import click

from controlroom.api.room import Down
from controlroom.cli.calls import call
from controlroom.cli.show import show
from controlroom.errors import Refused


@click.command()
def down() -> None:
    """Stop the room: workers first, then leads."""
    result = call(Down())
    for name in result["stopped"]:
        show(f"{name} is gone")
    for name in result["released"]:
        show(f"{name} was adopted, and keeps running")
    for line in result["kept"]:
        show(line)
    if result["failed"]:
        raise Refused(f"Still running: {'; '.join(result['failed'])}")
    show("The room is down.")
