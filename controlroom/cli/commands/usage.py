"""`controlroom usage`."""

import time
from collections.abc import Iterator

import click

from controlroom.api.usage import Total, Usage, UsageReport
from controlroom.cli.calls import call
from controlroom.cli.options import json_option
from controlroom.cli.show import show, show_json, table, window_cells
lazy from controlroom.model.usage import dollars, midnight


@click.command()
@json_option
@click.option(
    "--days",
    type=click.IntRange(1, 3650),
    default=7,
    show_default=True,
    help="How many days, today included.",
)
def usage(as_json: bool, days: int) -> None:
    """Show the tokens and cost by day, agent and task."""
    report = call(Usage(since=midnight(time.time(), days_on=1 - days)))
    if as_json:
        show_json(report)
    else:
        show("\n".join(_describe(report, "today" if days == 1 else f"in the last {days} days")))


def _describe(report: UsageReport, period: str) -> Iterator[str]:
    total = report["total"]
    if not report["days"]:
        yield f"The room's agents have used nothing {period}."
    elif total["cost"] is None:
        yield f"{total['tokens']:,} tokens {period}"
    else:
        yield f"{total['tokens']:,} tokens {period}, and {dollars(total['cost'])} where a CLI gave a cost"
    yield from table("Windows", [window_cells(window) for window in report["windows"]])
    yield from table("Days", [[row["day"], *_cells(row, total)] for row in report["days"]])
    yield from table("Agents", [[row["agent"], row["cli"], *_cells(row, total)] for row in report["agents"]])
    yield from table("Tasks", [[row["task"], *_cells(row, total), row["subject"]] for row in report["tasks"]])


def _cells(row: Total, total: Total) -> list[str]:
    """Its figures, set to the right in the width of the total's."""
    tokens = f"{row['tokens']:,}".rjust(len(f"{total['tokens']:,}"))
    cost = "" if row["cost"] is None else dollars(row["cost"]).rjust(len(dollars(total["cost"] or 0)))
    return [f"{tokens} tokens", cost]
