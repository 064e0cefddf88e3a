"""`controlroom start`."""

import click

from controlroom.api.agents import StartAgent
from controlroom.cli.calls import call
from controlroom.cli.show import show


@click.command()
@click.argument("template")
@click.argument("name", required=False)
def start(template: str, name: str | None) -> None:
    """Start a worker from a template. Prints its name."""
    show(call(StartAgent(template=template, name=name))["name"])
