"""`controlroom resume`."""

import click

from controlroom.api.agents import Resume
from controlroom.cli.calls import call
from controlroom.cli.show import show


@click.command()
@click.argument("agent")
def resume(agent: str) -> None:
    """Start a stopped or dead agent again, with its conversation."""
    key = call(Resume(agent=agent))
    show(f"{key} is starting")
