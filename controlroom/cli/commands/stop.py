"""`controlroom stop`."""

import click

from controlroom.api.agents import Stop
from controlroom.cli.calls import call
from controlroom.cli.show import show


@click.command()
@click.argument("agent")
@click.option("--force", is_flag=True, help="Also if it is busy.")
def stop(agent: str, force: bool) -> None:
    """Shut an agent down, and wait until it is gone."""
    key = call(Stop(agent=agent, force=force))
    show(f"{key} is gone")
