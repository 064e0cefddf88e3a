"""`controlroom report`."""

import click

from controlroom.api.programs import Report
from controlroom.cli.calls import call
from controlroom.cli.options import text_of


@click.command()
@click.argument("text", nargs=-1)
@click.option("--more", is_flag=True, help="The next report continues this text.")
@click.option("--running", metavar="WHAT", help="What you are running now.")
@click.option("--failed", is_flag=True, help="With --running: it has ended in an error.")
@click.option("--context", type=(int, int), metavar="USED SIZE", help="Tokens of context.")
@click.option("--idle", is_flag=True, help="Your turn is over.")
def report(
    text: tuple[str, ...],
    more: bool,
    running: str | None,
    failed: bool,
    context: tuple[int, int] | None,
    idle: bool,
) -> None:
    """For programs: show what you say or run."""
    said = text_of(*text) if text else None
    call(Report(text=said, more=more, running=running, failed=failed, context=context, idle=idle))
