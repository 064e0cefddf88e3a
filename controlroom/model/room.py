"""The present state of a project: the same in the hub and in every screen."""

from collections.abc import Iterable, Iterator
from typing import Any

from controlroom.errors import Refused
from controlroom.model.indexes import MailIndex, TaskIndex
from controlroom.model.records import (
    Account,
    Agent,
    Alert,
    Decision,
    Entry,
    Info,
    Message,
    Record,
    Schedule,
    Spending,
    Task,
    key_of,
)
from controlroom.model.states import ChoiceCause, Role, Table


class Room:
    """Every agent and task, and the messages, decisions and alerts that are open, by key, oldest first."""

    def __init__(self, records: Iterable[Record] = ()) -> None:
        self.info = Info()
        self.agents: dict[str, Agent] = {}
        self.tasks: dict[str, Task] = {}
        self.messages: dict[str, Message] = {}
        self.decisions: dict[str, Decision] = {}
        self.alerts: dict[str, Alert] = {}
        self.accounts: dict[str, Account] = {}
        self.schedules: dict[str, Schedule] = {}
        self._tables: dict[Table, dict[str, Any]] = {
            "agent": self.agents,
            "task": self.tasks,
            "message": self.messages,
            "decision": self.decisions,
            "alert": self.alerts,
            "account": self.accounts,
            "schedule": self.schedules,
        }
        self._task_index: TaskIndex | None = None
        self._mail_index: MailIndex | None = None
        for record in records:
            self.put(record)

    @property
    def task_index(self) -> TaskIndex:
        self._task_index = self._task_index or TaskIndex(self.tasks, self.decisions)
        return self._task_index

    @property
    def mail_index(self) -> MailIndex:
        self._mail_index = self._mail_index or MailIndex(self.messages)
        return self._mail_index

    def _changed(self, table: Table) -> None:
        if table in ("task", "decision"):
            self._task_index = None
        elif table == "message":
            self._mail_index = None

    @staticmethod
    def keeps(record: Record) -> bool:
        """Whether a record is part of the present, and not only of history."""
        if isinstance(record, Agent | Task | Info | Account | Schedule):
            return True
        return not isinstance(record, Entry | Spending) and record.open

    def put(self, record: Record) -> None:
        if isinstance(record, Info):
            self.info = record
        elif self.keeps(record):
            self._tables[record.TABLE][record.key] = record
            self._changed(record.TABLE)
        else:
            self.drop(record.TABLE, record.key)

    def drop(self, table: Table, key: str) -> None:
        if self._tables.get(table, {}).pop(key, None):
            self._changed(table)

    def get(self, table: Table, key: str) -> Record | None:
        return self.info if table == "info" else self._tables.get(table, {}).get(key)

    def records(self) -> Iterator[Record]:
        yield self.info
        for table in self._tables.values():
            yield from table.values()

    def age(self, since: float, now: float) -> float:
        """Seconds since then, less the time that the machine slept or the hub was away."""
        asleep = sum(max(0.0, min(end, now) - max(start, since)) for start, end in self.info.naps)
        return now - since - asleep

    def find_agent(self, name: str) -> Agent:
        """The agent that a person or a model means by `name` or `team/name`. The room's own wins a clash."""
        if name in self.agents:
            return self.agents[name]
        return _only(name, [a for a in self.agents.values() if a.name == name], "agent", self.agents)

    def find_task(self, id: str) -> Task:
        """The task meant by `id`, `#id` or `team/id`. A bare id is the room's own if it has one."""
        id = id.removeprefix("#")
        if id in self.tasks:
            return self.tasks[id]
        return _only(id, [t for t in self.tasks.values() if t.id == id], "task", {})

    def own_task(self, id: str) -> Task:
        """A task of the room's own list."""
        task = self.find_task(id.strip())
        if task.team:
            raise Refused(f"Task {task.key} is in a native team's list, which only that team changes")
        return task

    def with_role(self, role: Role) -> Agent | None:
        """The room's main agent or coordinator."""
        return next((a for a in self.agents.values() if a.role == role and a.is_member), None)

    def children(self, key: str) -> list[Agent]:
        return [a for a in self.agents.values() if a.parent == key]

    def chain(self, key: str) -> list[str]:
        """The agent and those above it, nearest first."""
        keys: list[str] = []
        step: str | None = key
        while step is not None and step in self.agents and step not in keys:
            keys.append(step)
            step = self.agents[step].parent
        return keys

    def blockers(self, task: Task) -> list[Task]:
        """The tasks that it comes after. An edge to a task that is gone holds nothing."""
        keys = [key_of(task.team, id) for id in task.blocked_by]
        return [self.tasks[key] for key in keys if key in self.tasks]

    def dependents(self, task: Task) -> list[Task]:
        return [t for t in self.tasks.values() if t.team == task.team and task.id in t.blocked_by]

    def holders(self, task: Task) -> list[Task]:
        """Its blockers that are not yet completed and released, and the tasks that it still queues behind."""
        holders = [b for b in self.blockers(task) if b.status != "completed" or not b.released]
        if task.queued_behind:
            holders += [self.tasks[id] for id in task.queued_behind if self.tasks[id].unsettled]
        return holders

    def holds(self, task: Task, *, except_for: ChoiceCause | None = None) -> list[str]:
        """What keeps an open task from starting, in words, less the hub's choices with that cause."""
        if not task.open:
            return []
        holds = [
            f"task {b.id}" if b.status != "completed" else f"the release of task {b.id}"
            for b in self.holders(task)
        ]
        for decision in self.decisions.values():
            excepted = except_for is not None and decision.cause == except_for
            if task.key in decision.blocks and not excepted:
                holds.append(f"decision {decision.id}")
        if task.confirm and not holds:
            return ["the user's go-ahead"]
        return holds

    def blocked(self, task: Task) -> bool:
        """Whether an open task waits for a blocker, a decision or the user's go-ahead."""
        if not task.open:
            return False
        if task.confirm or self.holders(task):
            return True
        return any(task.key in decision.blocks for decision in self.decisions.values())

    def ready(self, task: Task) -> bool:
        return task.status == "pending" and not task.archived and not self.blocked(task)

    def done(self, agent: Agent) -> bool:
        """Whether a worker or teammate is idle with nothing under way, ready, owed or awaited."""
        if agent.role not in ("worker", "teammate") or agent.status != "idle":
            return False
        if agent.background or agent.scheduled or agent.error == "usage_limit":
            return False
        key, tasks, mail = agent.key, self.task_index, self.mail_index
        return not (
            key in tasks.asking
            or key in mail.woken
            or key in mail.owing
            or key in mail.awaiting
            or key in tasks.under_way
            or key in tasks.ready
            # A teammate cannot be resumed, so it stays for whatever may yet be its work.
            or (agent.team is not None and (key in tasks.owners or agent.team in tasks.teams_with_spare_work))
            or (agent.leads is not None and agent.leads in tasks.teams)
            or any(c.live and (c.status != "idle" or c.background) for c in self.children(key))
        )


def _only[Named: (Agent, Task)](name: str, found: list[Named], noun: str, known: Iterable[str]) -> Named:
    if len(found) == 1:
        return found[0]
    if found:
        choices = ", ".join(record.key for record in found)
        raise Refused(f"{name!r} is ambiguous: use one of {choices}")
    listed = ", ".join(list(known)[:20])
    raise Refused(f"There is no {noun} {name!r}" + (f". Known: {listed}" if listed else ""))
