"""`controlroom permit`."""

import click

from controlroom.api.programs import AskPermission
from controlroom.cli.calls import call
from controlroom.cli.options import text_of
from controlroom.cli.show import show


@click.command()
@click.argument("tool")
@click.argument("details", nargs=-1, required=True)
@click.option("--diff", is_flag=True, help="DETAILS is a diff.")
def permit(tool: str, details: tuple[str, ...], diff: bool) -> None:
    """For programs: wait for the user's permission. Exits 3 if it is denied."""
    answer = call(AskPermission(tool=tool, details=text_of(*details), syntax="diff" if diff else "shell"))
    if not answer["allow"]:
        show(answer["reason"])
        raise SystemExit(3)
