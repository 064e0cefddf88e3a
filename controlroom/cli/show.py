"""Printing text, JSON, diffs and tables."""

import json
import sys
import time
from collections.abc import Iterator

import click
lazy from rich.cells import cell_len

lazy from controlroom.api.rows import TaskRow, WindowRow
lazy from controlroom.model.text import plain, visible
lazy from controlroom.model.usage import moment

_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_WIDEST_COLUMN = 60


def show(text: str) -> None:
    """Prints text that may hold an agent's words."""
    print(plain(text), flush=True)


def show_json(value: object) -> None:
    sys.stdout.write(json.dumps(value) + "\n")


def show_diff(diff: str, *, err: bool = False) -> None:
    for line in visible(diff).split("\n"):
        heading = line.startswith(("--- ", "+++ ", "chmod "))
        click.secho(line, fg=None if heading else _DIFF_COLOURS.get(line[:1]), bold=heading, err=err)


def show_tasks(tasks: list[TaskRow]) -> None:
    show("\n".join(columns([task_cells(task) for task in tasks])))


def task_cells(task: TaskRow) -> list[str]:
    after = f"← {' '.join(task['blocked_by'])}" if task["blocked_by"] else ""
    state = "blocked" if task["blocked"] and task["status"] == "pending" else task["merge"] or task["status"]
    key = f"{task['team']}/{task['id']}" if task["team"] else task["id"]
    return [key, state, task["owner"] or "-", task["subject"], after, task["waiting"] or task["merge_note"]]


def window_cells(window: WindowRow) -> list[str]:
    resets = moment(window["resets_at"], time.time())
    return [window["cli"], window["window"], f"{window['used_percent']:3.0f}%", f"resets {resets}"]


def table(title: str, rows: list[list[str]]) -> Iterator[str]:
    """The rows under a title, after an empty line. With no rows, nothing."""
    if rows:
        yield f"\n{title}"
        yield from (f"  {line}" for line in columns(rows))


def columns(rows: list[list[str]]) -> Iterator[str]:
    """A line for each row, with the cells lined up. A column that is empty in every row is left out."""
    rows = [[plain(cell).replace("\n", " ⏎ ").replace("\t", " ") for cell in row] for row in rows]
    widths = [min(_WIDEST_COLUMN, max(map(cell_len, column))) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (
            cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True) if width
        )
        yield "  ".join(cells).rstrip()
