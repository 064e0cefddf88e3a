"""`controlroom connect`, which only another machine's controlroom runs, through ssh."""

import click

from controlroom.api.bridge import read_order
from controlroom.cli.machines.far_end import serve


@click.command(hidden=True)
@click.argument("order")
def connect(order: str) -> None:
    """Serve a controlroom on another machine."""
    serve(read_order(order))
