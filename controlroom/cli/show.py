"""Commands that only look."""

from collections.abc import Iterator
from typing import Any
lazy from datetime import datetime

import click
lazy from rich.cells import cell_len

from controlroom.cli.common import call, show, show_json, show_status_json, show_status_line
lazy from controlroom.model.text import plain, visible

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
_team = click.option("--team", metavar="NAME", help="Only that native team, from anywhere.")


@click.command()
@as_json
@_team
@click.option("--line", is_flag=True, help="Print one short line for the tmux status bar.")
def status(as_json: bool, team: str | None, line: bool) -> None:
    """Show the agents, tasks, decisions and alerts."""
    if line and (as_json or team is not None):
        raise click.UsageError("--line goes with no other option")
    if line:
        show_status_line()
    elif as_json:
        show_status_json(team)
    else:
        show("\n".join(_describe(call("status", team=team))))


@click.command()
@as_json
@_team
def log(as_json: bool, team: str | None) -> None:
    """Show every message, oldest first."""
    page: dict[str, Any] = {"next": None}
    while True:
        page = call("log", team=team, after=page["next"])
        for message in page["messages"]:
            if as_json:
                show_json(message)
            else:
                show(_logged(message))
        if page["next"] is None:
            return


def _logged(message: dict[str, Any]) -> str:

    when = datetime.fromisoformat(message["time"]).astimezone().strftime("%b %d %H:%M:%S")
    state = f"{message['state']}: {message['why']}" if message["why"] else message["state"]
    head = f"{when}  {message['from']} → {message['to']}  {message['kind']} ({state})"
    return "\n    ".join([head, *message["text"].splitlines()])


def _describe(room: dict[str, Any]) -> Iterator[str]:

    yield f"{room['project']}: the room is {'up' if room['up'] else 'down'}"
    if not room["agents"]:
        yield "Nothing is running here. Start a team with `controlroom up`, or try `controlroom demo`."
    yield from _table(
        "Decisions",
        [[d["id"], d["agent"], d["kind"], visible(d["summary"]), _options(d)] for d in room["decisions"]],
    )
    yield from _table("Alerts", [[a["code"], a["message"]] for a in room["alerts"]])
    yield from _table(
        "Agents",
        [
            [_named(a, "name"), a["role"], a["cli"], a["status"], _context(a), a["activity"] or a["why"]]
            for a in room["agents"]
        ],
    )
    yield from _table("Tasks", [task_row(task) for task in room["tasks"]])


def task_row(task: dict[str, Any]) -> list[str]:
    after = f"← {' '.join(task['blocked_by'])}" if task["blocked_by"] else ""
    state = "blocked" if task["blocked"] and task["status"] == "pending" else task["status"]
    return [_named(task, "id"), state, task["owner"] or "-", task["subject"], after, task["waiting"]]


def _named(item: dict[str, Any], key: str) -> str:
    return f"{item['team']}/{item[key]}" if item["team"] else str(item[key])


def _context(agent: dict[str, Any]) -> str:
    return "" if agent["context_tokens"] is None else f"{agent['context_tokens']:,} tokens"


def _options(decision: dict[str, Any]) -> str:
    if not decision["answerable"]:
        return "answer it in the pane"
    return " | ".join(f"{o} (default)" if o == decision["default"] else o for o in decision["options"])


def _table(title: str, rows: list[list[str]]) -> Iterator[str]:
    if rows:
        yield f"\n{title}"
        yield from (f"  {line}" for line in columns(rows))


def columns(rows: list[list[str]]) -> Iterator[str]:

    rows = [[plain(cell).replace("\n", " ⏎ ").replace("\t", " ") for cell in row] for row in rows]
    widths = [min(60, max(map(cell_len, column))) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (
            cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True) if width
        )
        yield "  ".join(cells).rstrip()
