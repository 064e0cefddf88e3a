"""All that is known of one agent or task, kept current while it is open."""

from collections.abc import Mapping

from rich.cells import cell_len

from controlroom.model import trouble
from controlroom.model.records import Agent, name_of
from controlroom.model.room import Room
from controlroom.model.usage import amount
from controlroom.ui import words
from controlroom.ui.room.state import RoomState
from controlroom.ui.toolkit.context import ViewContext
from controlroom.ui.toolkit.dialog import Dialog, DialogStack
from controlroom.ui.toolkit.keys import Hint
from controlroom.ui.toolkit.lines import Line, brief, cell, date_time, hanging, wrap
from controlroom.ui.toolkit.prose import markdown
lazy from controlroom.api.files import TaskResults


def table(rows: Mapping[str, str | None], width: int) -> list[Line]:
    """Labels beside their text. Rows without text are left out."""
    filled = {brief(label): text for label, text in rows.items() if text}
    margin = min(max(map(cell_len, filled), default=0), width // 3)
    return [
        line
        for label, text in filled.items()
        for line in hanging(((cell(label, margin) + "  ", "muted"),), wrap(text, width - margin - 2))
    ]


def _listed(*parts: str | None) -> str:
    return " · ".join(filter(None, parts))


def agent_rows(ui: ViewContext, room: Room, agent: Agent) -> dict[str, str | None]:
    """All that is known of an agent, by label."""
    since = f" for {ui.clock.since(agent.since)}" if agent.since else ""
    tasks = [t for t in room.tasks.values() if t.owner == agent.key and t.open]
    process = _listed(str(agent.pid or ""), agent.pane and f"pane {agent.pane}")
    rows = {
        "Status": _listed(agent.status + since, agent.why, agent.error, "pinned" if agent.pinned else None),
        "Trouble": trouble.described(room, agent),
        "Known from": agent.evidence,
        "Running": agent.activity,
        "Role": _listed(agent.role, agent.template, agent.origin if not agent.is_supervised else None),
        "Purpose": agent.description,
        "Reports to": agent.parent,
        "Peers": ", ".join(agent.peers),
        "Leads": agent.leads,
        "Tasks": "\n".join(f"#{task.id} {brief(task.subject)}" for task in tasks[:10]),
        "Program": _listed(f"{agent.cli} {agent.version or ''}".strip(), agent.model),
        "Context": _context(agent),
        "Tokens used": f"{agent.tokens_used:,}" if agent.tokens_used is not None else None,
        "Cost": f"${agent.cost:.2f}, as the CLI recorded it" if agent.cost is not None else None,
        "Memory": f"{agent.memory_mb} MB" if agent.memory_mb and agent.live else None,
        "Directory": agent.cwd,
        "Worktree": agent.worktree if agent.worktree != agent.cwd else None,
        "Branch": agent.branch,
        "Process": process if agent.live else None,
        "Conversation": agent.session,
    }
    return rows | agent.details | {"Last output": "\n".join(agent.last_output)}


class AgentDetails(Dialog):
    def __init__(self, dialogs: DialogStack, state: RoomState, key: str) -> None:
        super().__init__(dialogs, f"Agent {key}")
        self._state, self._key = state, key

    def agent(self) -> str:
        return self._key

    def hints(self) -> list[Hint]:
        return self.ui.hints("back", "open_pane", "copy")

    def content(self, width: int) -> list[Line]:
        agent = self._state.room.agents.get(self._key)
        if agent is None:
            return wrap("This agent is gone.", width)
        return table(agent_rows(self.ui, self._state.room, agent), width)


class TaskDetails(Dialog):
    def __init__(self, dialogs: DialogStack, state: RoomState, key: str) -> None:
        super().__init__(dialogs, f"Task {key}")
        self._state, self._key = state, key

    def agent(self) -> str | None:
        task = self._state.room.tasks.get(self._key)
        return task.owner if task else None

    def named_files(self) -> TaskResults:
        return TaskResults(id=self._key)

    def hints(self) -> list[Hint]:
        return self.ui.hints("back", "down", "up", "view", "copy")

    def version(self) -> object:
        return list(self._state.room.tasks.values()), list(self._state.room.decisions)

    def content(self, width: int) -> list[Line]:
        room, tasks = self._state.room, self._state.tasks
        task = room.tasks.get(self._key)
        if task is None:
            return wrap("This task is gone.", width)
        holds, merge = room.holds(task), words.merge_state(room, task)
        rows = {
            "Status": _listed(
                words.task_state(room, task), "verified" if task.verified else None, task.waiting
            ),
            "Held by": ", ".join(holds),
            "Reason" if task.status == "failed" else "Result": task.reason,
            "Owner": task.owner,
            "Its owner said": "\n".join(task.owner_said) if task.open else None,
            "Your note": task.users_note,
            "Made by": _listed(
                words.who(room, task.creator),
                task.pipeline and f"pipeline {task.pipeline}",
                task.schedule and f"schedule {task.schedule}",
            ),
            "Comes after": self._tasks(tasks.graph[task.key]),
            "Comes before": self._tasks(tasks.after.get(task.key, [])),
            "Inputs": "\n".join(task.inputs),
            "Outputs": "\n".join(task.outputs),
            "Check": task.check,
            "Refused": f"{task.tries} of its completions" if task.tries else None,
            "When done": _listed(
                task.on_done, None if task.released else "its dependents wait for a release"
            ),
            "Branch": task.branch,
            "Commit": task.commit and _listed(task.commit[:12], f"round {task.round}"),
            "Merge": _listed(merge and merge[0], task.merge and f"into {task.into}", task.merge_note),
            "Used": amount(task.tokens_used, task.cost),
            "Started": date_time(task.first_dispatched_at) if task.first_dispatched_at else None,
            "Finished": date_time(task.finished_at) if task.finished_at else None,
        }
        about = [*markdown(task.description, width, self.ui.theme), ()] if task.description else []
        return [*wrap(task.subject, width, "bold"), (), *about, *table(rows, width)]

    def _tasks(self, keys: list[str]) -> str:
        return "\n".join(map(self._task_line, keys))

    def _task_line(self, key: str) -> str:
        task = self._state.room.tasks.get(key)
        if task is None:
            return f"? #{name_of(key)} is not in the list"
        mark, _ = words.TASK_MARKS[words.task_state(self._state.room, task)]
        return f"{mark} #{task.id} {brief(task.subject)}"


def _context(agent: Agent) -> str | None:
    if agent.context_tokens is None:
        return None
    if agent.context_used is None:
        return f"{agent.context_tokens:,} tokens"
    used = f"{agent.context_tokens:,} of {agent.context_window:,} tokens ({agent.context_used:.0%})"
    full = agent.context_used >= words.CONTEXT_WARNING
    return f"{used}; nearly full, so compact it from the palette" if full else used
