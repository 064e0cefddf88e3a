"""All that is known of one agent or task, kept current while it is open."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from rich.cells import cell_len

from controlroom.errors import Refused
from controlroom.model.records import Agent, name_of
from controlroom.ui import words
from controlroom.ui.dialogs.base import Confirm, Dialog
from controlroom.ui.dialogs.picker import Choice, Picker
from controlroom.ui.lines import Line, brief, cell, date_time, hanging, wrap
from controlroom.ui.prose import diff, markdown
from controlroom.ui.view import Hint
lazy from controlroom.ui.desk import Desk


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


class AgentDetails(Dialog):
    def __init__(self, desk: Desk, key: str) -> None:
        super().__init__(desk, f"Agent {key}")
        self._key = key

    def agent(self) -> str:
        return self._key

    def hints(self) -> list[Hint]:
        return self.keys_for("back", "open_pane", "copy")

    def content(self, width: int) -> list[Line]:
        agent = self.room.agents.get(self._key)
        if agent is None:
            return wrap("This agent is gone.", width)
        since = f" for {self.desk.clock.since(agent.since)}" if agent.since else ""
        tasks = [t for t in self.room.tasks.values() if t.owner == agent.key and t.open]
        rows = {
            "Status": _listed(agent.status + since, agent.why, agent.error, "pinned" * agent.pinned),
            "Known from": agent.evidence,
            "Running": agent.activity,
            "Role": _listed(agent.role, agent.template, agent.origin if agent.origin != "own" else None),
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
            "Process": _listed(str(agent.pid or ""), agent.pane and f"pane {agent.pane}") * agent.live,
            "Conversation": agent.session,
        }
        return table(rows | agent.details, width)


class TaskDetails(Dialog):
    def __init__(self, desk: Desk, key: str) -> None:
        super().__init__(desk, f"Task {key}")
        self._key = key

    def agent(self) -> str | None:
        task = self.room.tasks.get(self._key)
        return task.owner if task else None

    def version(self) -> object:
        return list(self.room.tasks.values()), list(self.room.decisions)

    def content(self, width: int) -> list[Line]:
        room, tasks = self.room, self.desk.task_list
        task = room.tasks.get(self._key)
        if task is None:
            return wrap("This task is gone.", width)
        holds = room.holds(task)
        rows = {
            "Status": _listed(words.task_state(room, task), "verified" * task.verified, task.waiting),
            "Held by": ", ".join(holds),
            "Reason" if task.status == "failed" else "Result": task.reason,
            "Owner": task.owner,
            "Made by": _listed(words.who(room, task.creator), task.pipeline and f"pipeline {task.pipeline}"),
            "Comes after": self._tasks(tasks.graph[task.key]),
            "Comes before": self._tasks(tasks.after.get(task.key, [])),
            "Inputs": "\n".join(task.inputs),
            "Outputs": "\n".join(task.outputs),
            "Check": task.check,
            "Refused": f"{task.tries} of its completions" if task.tries else None,
            "When done": _listed(task.on_done, "its dependents wait for a release" * (not task.released)),
            "Branch": task.branch,
            "Started": date_time(task.first_dispatched_at) if task.first_dispatched_at else None,
            "Finished": date_time(task.finished_at) if task.finished_at else None,
        }
        about = [*markdown(task.description, width, self.desk.theme), ()] if task.description else []
        return [*wrap(task.subject, width, "bold"), (), *about, *table(rows, width)]

    def _tasks(self, keys: list[str]) -> str:
        return "\n".join(
            f"{words.TASK_MARKS[words.task_state(self.room, task)][0]} #{task.id} {brief(task.subject)}"
            if (task := self.room.tasks.get(key))
            else f"? #{name_of(key)} is not in the list"
            for key in keys
        )


def offer_adoption(desk: Desk, agent: Agent) -> None:
    """Asks for the role, then shows the change to the user's settings and waits for consent."""
    if agent.origin != "watched":
        raise Refused(f"{agent.name} is part of the room already")

    def adopted(result: dict[str, Any]) -> None:
        desk.notes = result["notes"]
        desk.tell(f"Adopted {result['agent']}")

    def preview(change: str, width: int) -> list[Line]:
        what = "This adds our hooks and allow rules:" if change else "Its settings need no change."
        return [*wrap(f"It keeps its process and history. {what}", width), (), *diff(change, width)]

    def ask(how: dict[str, str | bool]) -> None:
        args = {"agent": agent.key, "env": dict(os.environ), **how}
        confirm = Confirm(desk, f"Adopt {agent.name}?", None, lambda: desk.call("adopt", args, then=adopted))
        confirm.widest = 110
        confirm.load("adopt_preview", {"agent": agent.key}, preview)

    choices = [
        Choice(
            "Coordinator, with a new main agent in front of it", ask, {"role": "coordinator", "main": True}
        ),
        Choice("Coordinator, and chat with it directly", ask, {"role": "coordinator", "main": False}),
        Choice("Worker, below the room's coordinator", ask, {"role": "worker", "main": True}),
    ]
    Picker(desk, f"Adopt {agent.name} as", choices).open()


def _context(agent: Agent) -> str | None:
    if agent.context_tokens is None:
        return None
    if agent.context_used is None:
        return f"{agent.context_tokens:,} tokens"
    full = "; nearly full, so compact it from the palette" * (agent.context_used >= words.CONTEXT_WARNING)
    return f"{agent.context_tokens:,} of {agent.context_window:,} tokens ({agent.context_used:.0%}){full}"
