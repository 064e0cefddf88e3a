"""What the screen works out about the tasks, redone only as far as a change requires."""

import heapq
from collections.abc import Iterable

from rich.cells import cell_len

from controlroom.model.records import Decision, Task, key_of, name_of
from controlroom.ui.toolkit import lanes

FINISHED = ("completed", "cancelled")
KEEP_FINISHED = 3


class TaskList:
    def __init__(self) -> None:
        self.tasks: dict[str, Task] = {}
        self.graph: dict[str, list[str]] = {}
        self.after: dict[str, list[str]] = {}
        self.order: list[str] = []
        self.finished: set[str] = set()
        self.completed = self.failed = 0
        self.several_teams = False
        self.relinks = 0  # how often the edges have changed
        self.recounts = 0  # how often anything has that the order or folding depends on
        self.widths = {"id": 1, "subject": 0, "owner": 1, "blockers": 0}  # in cells; they only grow
        self._owned: dict[str, str] = {}

    def replace(self, tasks: Iterable[Task]) -> None:
        self.tasks = {}
        self.take(tasks)
        if not self.tasks:
            self._link()
            self._count()

    def take(self, news: Iterable[Task]) -> None:
        linked = moved = False
        for task in news:
            old, self.tasks[task.key] = self.tasks.get(task.key), task
            linked = linked or old is None or old.blocked_by != task.blocked_by
            moved = moved or old is None or _standing(old) != _standing(task)
            texts = (task.id, task.subject[:200], name_of(task.owner or ""), " ".join(task.blocked_by))
            for column, text in zip(self.widths, texts, strict=True):
                self.widths[column] = max(self.widths[column], cell_len(text))
        if linked:
            self._link()
        if moved:
            self._count()

    def of_agent(self, key: str) -> Task | None:
        """The task that an agent is on, or else its next."""
        return self.tasks.get(self._owned.get(key, ""))

    def stopped_by(self, decision: Decision) -> list[str]:
        """The tasks that a decision names or, for a CLI's prompt, the one that its agent is on."""
        task = self.of_agent(decision.agent)
        if decision.kind != "choice" and task and task.status == "in_progress":
            return list(dict.fromkeys([*decision.blocks, task.key]))
        return decision.blocks

    def held_up(self, decision: Decision) -> set[str]:
        direct = self.stopped_by(decision)
        return {*direct, *(key for key in lanes.reachable(self.after, *direct) if self.tasks[key].open)}

    def foldable(self) -> set[str]:
        """Tasks with nothing left to do or merge, but for the latest and those that another follows."""
        finished = {key for key in self.finished if not self.tasks[key].awaits_merge}
        latest = heapq.nlargest(
            KEEP_FINISHED, finished, key=lambda key: (self.tasks[key].finished_at or 0, key)
        )
        return {key for key in finished.difference(latest) if finished.issuperset(self.after.get(key, ()))}

    def _link(self) -> None:
        self.relinks += 1
        self.recounts += 1
        # Native ids are numbers, and their files are found in any order.
        tasks = sorted(self.tasks.values(), key=lambda t: (t.team or "", len(t.id), t.id))
        self.graph = {t.key: [key_of(t.team, id) for id in t.blocked_by] for t in tasks}
        self.after = lanes.dependents(self.graph)
        self.order = lanes.order(self.graph)
        self.several_teams = bool(tasks) and tasks[0].team != tasks[-1].team

    def _count(self) -> None:
        self.recounts += 1
        statuses = [task.status for task in self.tasks.values()]
        self.completed, self.failed = statuses.count("completed"), statuses.count("failed")
        self.finished = {key for key, status in zip(self.tasks, statuses, strict=True) if status in FINISHED}
        owned: dict[str, dict[str, str]] = {"pending": {}, "in_progress": {}}
        for key in self.order:
            task = self.tasks[key]
            if task.owner and task.status in owned and not task.archived:
                owned[task.status].setdefault(task.owner, key)
        self._owned = owned["pending"] | owned["in_progress"]


def _standing(task: Task) -> tuple[object, ...]:
    return task.status, task.owner, task.archived, task.finished_at, task.merge
