"""`controlroom ask`."""

import click

from controlroom.api.decisions import RequestDecision
from controlroom.cli.calls import call
from controlroom.cli.options import piped
from controlroom.cli.show import show


@click.command()
@click.argument("summary", callback=piped)
@click.option("--option", "options", multiple=True, help="Give two or more, or none for an open question.")
@click.option("--default", help="The option that you recommend.")
@click.option("--blocks", multiple=True, metavar="ID", help="A task that must wait for the answer.")
@click.option("--details", callback=piped, help="More to read, shown as written.")
@click.option("--deadline", type=float, metavar="SECONDS", help="When the default applies.")
def ask(
    summary: str,
    options: tuple[str, ...],
    default: str | None,
    blocks: tuple[str, ...],
    details: str | None,
    deadline: float | None,
) -> None:
    """For agents: ask the user to choose, or an open question. Prints the decision's id."""
    request = RequestDecision(
        summary=summary,
        options=list(options),
        default=default,
        blocks=list(blocks),
        details=details,
        deadline=deadline,
    )
    show(call(request)["id"])
