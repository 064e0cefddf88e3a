"""`controlroom status`."""

from collections.abc import Iterator

import click

from controlroom.api.status import Status
from controlroom.cli.calls import call, show_status_json, show_status_line
from controlroom.cli.options import json_option, team_option
from controlroom.cli.show import show, table, task_cells, window_cells
lazy from controlroom.api.rows import AgentRow, DecisionRow, RoomStatus
lazy from controlroom.model.summary import counted
lazy from controlroom.model.text import visible


@click.command()
@json_option
@team_option
@click.option("--line", is_flag=True, help="Print one short line for the tmux status bar.")
@click.option("--all", "everything", is_flag=True, help="Also list workers and tasks that are long over.")
def status(as_json: bool, team: str | None, line: bool, everything: bool) -> None:
    """Show the agents, tasks, decisions and alerts."""
    if line and (as_json or everything or team is not None):
        raise click.UsageError("--line goes with no other option")
    if line:
        show_status_line()
    elif as_json:
        show_status_json(team)
    else:
        show("\n".join(_describe(call(Status(team=team, recent=not everything)))))


def _describe(room: RoomStatus) -> Iterator[str]:
    yield f"{room['project']}: the room is {'up' if room['up'] else 'down'}"
    if room["config_changed"]:
        yield "controlroom.toml has changed. `controlroom up` shows how, and applies it."
    if not room["agents"]:
        yield "Nothing is running here. Start a team with `controlroom up`, or try `controlroom demo`."
    yield from table("Decisions", [_decision_cells(decision) for decision in room["decisions"]])
    yield from table("Alerts", [[alert["code"], alert["message"]] for alert in room["alerts"]])
    yield from table("Usage", [window_cells(window) for window in room["usage"]])
    yield from table("Agents", [_agent_cells(agent) for agent in room["agents"]])
    yield from table("Tasks", [task_cells(task) for task in room["tasks"]])
    agents, tasks = room.get("left_out", (0, 0))
    if old := " and ".join(filter(None, (counted(agents, "stopped worker"), counted(tasks, "old task")))):
        yield f"\n--all also lists {old}."


def _agent_cells(agent: AgentRow) -> list[str]:
    key = f"{agent['team']}/{agent['name']}" if agent["team"] else agent["name"]
    context = "" if agent["context_tokens"] is None else f"{agent['context_tokens']:,} tokens"
    doing = agent["trouble"] or agent["activity"] or agent["why"]
    return [key, agent["role"], agent["cli"], agent["status"], context, doing]


def _decision_cells(decision: DecisionRow) -> list[str]:
    summary = visible(decision["summary"])
    return [decision["id"], decision["agent"], decision["kind"], summary, _options(decision)]


def _options(decision: DecisionRow) -> str:
    if not decision["answerable"]:
        return "answer it in the pane"
    if decision["kind"] == "choice" and not decision["options"]:
        return "answer it in your own words"
    return " | ".join(f"{o} (default)" if o == decision["default"] else o for o in decision["options"])
