"""`controlroom schedules`."""

from datetime import datetime

import click

from controlroom.api.schedules import RunSchedule, ScheduleRow, Schedules
from controlroom.cli.calls import call
from controlroom.cli.options import json_option
from controlroom.cli.show import columns, show, show_json
from controlroom.model.summary import run_in_words


@click.command()
@json_option
@click.option("--run", "name", metavar="NAME", help="Run that schedule now, first.")
def schedules(as_json: bool, name: str | None) -> None:
    """List the schedules, each with its last result and its next time."""
    if name:
        call(RunSchedule(name=name))
    rows = call(Schedules())
    if as_json:
        show_json(rows)
    else:
        show("\n".join(columns([_cells(row) for row in rows])) or "There are no schedules")


def _cells(row: ScheduleRow) -> list[str]:
    coming = f"next {_local(row['next_at'])}" if row["next_at"] else "the room is down"
    last = f"last {_local(row['last_at'])}" if row["last_at"] else ""
    outcome = run_in_words(row["last_result"], row["tasks"], row["skipped"], row["error"])
    return [row["name"], row["when"], coming, last, outcome]


def _local(moment: str) -> str:
    return datetime.fromisoformat(moment).astimezone().strftime("%a %b %d %H:%M")
