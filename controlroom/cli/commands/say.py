"""`controlroom say`."""

import click

from controlroom.api.mail import Say
from controlroom.cli.calls import call
from controlroom.cli.options import text_of
from controlroom.cli.show import show


@click.command()
@click.argument("text", nargs=-1, required=True)
@click.option("--to", metavar="AGENT", help="Instruct that agent directly.")
def say(text: tuple[str, ...], to: str | None) -> None:
    """Write to the main agent. TEXT `-` reads standard input."""
    message = call(Say(text=text_of(*text), to=to))
    show(f"{message['id']} {message['state']} for {message['to']}")
