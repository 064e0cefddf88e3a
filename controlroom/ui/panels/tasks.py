"""One row a task, in dependency order, with arrows in lanes."""

from __future__ import annotations

import heapq
from typing import TYPE_CHECKING

from rich.cells import cell_len

from controlroom.errors import Refused
from controlroom.model.records import Decision, Record, Task, key_of, name_of
from controlroom.ui import lanes, words
from controlroom.ui.dialogs import details
from controlroom.ui.dialogs.base import Confirm
from controlroom.ui.dialogs.picker import Choice, Picker
from controlroom.ui.lines import Line, Span, brief, cell, joined, width_of
from controlroom.ui.panels.base import Panel
from controlroom.ui.view import Hint

if TYPE_CHECKING:
    from controlroom.ui.desk import Desk

FOLD_FROM = 12  # tasks
KEEP_FINISHED = 3
_FINISHED = ("completed", "cancelled")


class Tasks(Panel):
    name = place = "tasks"
    watches = frozenset({"task", "decision"})

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.fold = True
        self.graph: dict[str, list[str]] = {}
        self.after: dict[str, list[str]] = {}
        self._known: dict[str, Task] = {}
        self._order: list[str] = []
        self._owned: dict[str, Task] = {}
        self._counts = (0, 0, 0)  # completed, failed, folded
        self._rows: dict[str, lanes.Row] = {}
        self._cap = self._columns = self._id_width = self._owner_width = self._subject_width = (
            self._ids_width
        ) = 0
        self._several_teams = False
        self._lit: tuple[str | None, set[str], set[str]] = (None, set(), set())

    def update(self, changed: list[Record] | None) -> None:
        self.stale = True
        tasks = self.room.tasks
        news = [record for record in changed or () if isinstance(record, Task)]
        olds = [self._known.get(task.key) for task in news]
        if changed is None or any(
            o is None or (o.blocked_by, o.subject) != (t.blocked_by, t.subject)
            for o, t in zip(olds, news, strict=True)
        ):
            self._link()
        elif not news:
            return
        self._known = dict(tasks)
        self._owned = {}
        for task in map(tasks.__getitem__, self._order):
            if task.owner and task.open and not task.archived:
                held = self._owned.setdefault(task.owner, task)
                if task.status == "in_progress" and held.status != "in_progress":
                    self._owned[task.owner] = task
        self._owner_width = max(
            (cell_len(name_of(o)) for o in {t.owner for t in tasks.values()} if o), default=1
        )
        folded = self._folded()
        statuses = [task.status for task in tasks.values()]
        self._counts = (statuses.count("completed"), statuses.count("failed"), len(folded))
        keys = [
            key for key in self._order if key not in folded and (not self.query or self._found(tasks[key]))
        ]
        if keys != self.keys:
            self._cap = 0
        self.set_keys(keys)

    def of_agent(self, key: str) -> Task | None:
        """The task that an agent is on, or else its next."""
        return self._owned.get(key)

    def stopped_by(self, decision: Decision) -> list[str]:
        """The tasks that a decision names or, for a CLI's prompt, the one that its agent is on."""
        task = self._owned.get(decision.agent)
        if decision.kind != "choice" and task and task.status == "in_progress":
            return list(dict.fromkeys([*decision.blocks, task.key]))
        return decision.blocks

    def held_up(self, decision: Decision) -> set[str]:
        direct = self.stopped_by(decision)
        return {*direct, *(key for key in lanes.reachable(self.after, *direct) if self.room.tasks[key].open)}

    def heading(self) -> list[Span]:
        completed, failed, _ = self._counts
        total = len(self.room.tasks)
        return [
            (f"Tasks {completed}/{total}" if total else "Tasks", ""),
            (f"{failed} failed" * bool(failed), "bad"),
        ]

    def note(self) -> Line:
        if folded := self._counts[2]:
            return ((f"✓ {folded} finished folded · ", "muted"), (self.desk.keymap.key("fold"), "key"))
        return super().note()

    def empty(self) -> str:
        return "No tasks yet."

    def agent(self) -> str | None:
        return self._task().owner

    def hints(self) -> list[Hint]:
        task = self.room.tasks.get(self.selected or "")
        if task is None:
            return []
        names = (
            ["nudge"] * bool(task.owner) + ["complete"] if task.open else ["release"] * (not task.released)
        )
        return self.keys_for("details", *names, "fold", "filter")

    def body(self, width: int, height: int) -> list[Line]:
        """While the user is elsewhere, a list that does not fit keeps its unfinished work in sight."""
        tasks = self.room.tasks
        if (
            self is not self.desk.panel
            and len(self.keys) > height
            and tasks[self.current()].status in _FINISHED
        ):
            self.scroll_to(
                next((key for key in self.keys if tasks[key].status not in _FINISHED), self.keys[-1])
            )
        return super().body(width, height)

    def lines(self, key: str, width: int) -> list[Line]:
        self._lay_out(width)
        task, row = self.room.tasks[key], self._rows[key]
        state = words.task_state(self.room, task)
        mark = words.TASK_MARKS[state]
        chosen, before, behind = self._light()
        kin = ("↑ ", "other") if key in before else ("↓ ", "accent") if key in behind else ("  ", "")
        line: list[Span] = []
        for text, owner in lanes.draw(row, self._columns, 3 if self._columns * 15 <= width > 56 else 2):
            lit = (
                "other"
                if owner in before
                else "accent"
                if owner in behind or (chosen and owner == chosen)
                else ""
            )
            role = lit if owner and (key == chosen or kin[1] or text == "│") else ""
            line.append(mark if text == lanes.NODE else (text, role or ("faint" if chosen else "muted")))
        line += [("…" if self._undrawn(row) else " ", "muted"), kin]
        line.append((cell(brief(task.id, 12), self._id_width).rstrip().rjust(self._id_width) + " ", "muted"))
        spare = width - width_of(line)
        owner_width = min(self._owner_width, 12) + 1 if spare >= 40 else 0
        tail_width = max(10, min(self._ids_width + 9, spare // 3)) if spare >= 28 else 6 * (spare >= 20)
        subject_role = kin[1] or ("muted" if task.status in _FINISHED else "")
        subject_width = min(spare - owner_width - tail_width - 1, max(self._subject_width, spare // 3))
        team = f"{cell(brief(task.team), 10).rstrip()}: " if task.team and self._several_teams else ""
        line.append((cell(team + brief(task.subject), subject_width) + " ", subject_role))
        line.append(
            (cell(brief(name_of(task.owner or "-")), owner_width - 1) + " " * bool(owner_width), "muted")
        )
        return [(*line, *(self._tail(task, row, state, tail_width < 10) if tail_width else ()))]

    def do_details(self) -> None:
        self.desk.open(details.TaskDetails(self.desk, self.current()))

    def do_copy(self) -> None:
        task = self._task()
        self.desk.copy(f"{task.subject}\n\n{task.description}".strip())

    def do_fold(self) -> None:
        self.fold = not self.fold
        self.update(None)
        if self.fold and not self._counts[2]:
            self.desk.tell(f"Finished tasks fold once there are more than {FOLD_FROM} tasks")

    def do_nudge(self) -> None:
        self.desk.call("nudge_task", {"id": self._task().key}, done="Its owner is being reminded")

    def do_release(self) -> None:
        self.desk.call("release_task", {"id": self._task().key}, done="Released")

    def do_complete(self) -> None:
        task = self._unfinished()

        def complete(force: bool) -> None:
            self.desk.call(
                "complete_task",
                {"id": task.key, "force": force},
                then=lambda result: self.desk.tell(result.get("note") or f"Task {task.id} is complete"),
            )

        if not (task.outputs or task.check or self.room.blocked(task)):
            Confirm(self.desk, f"Mark task {task.id} complete?", task.subject, lambda: complete(False)).open()
            return
        choices = [
            Choice("If its outputs and its check pass", complete, False),
            Choice("As it is, unverified (--force)", complete, True),
        ]
        Picker(self.desk, f"Mark task {task.id} complete: {task.subject}", choices).open()

    def do_cancel(self) -> None:
        task = self._unfinished()
        args = {"id": task.key, "status": "cancelled"}
        Confirm(
            self.desk, f"Cancel task {task.id}?", task.subject, lambda: self.desk.call("update_task", args)
        ).open()

    def _unfinished(self) -> Task:
        task = self._task()
        if task.status in _FINISHED:
            raise Refused(f"Task {task.id} is {task.status} already")
        return task

    def _task(self) -> Task:
        return self.room.tasks[self.current(settled=True)]

    def _found(self, task: Task) -> bool:
        return self.matches(f"#{task.id}", task.subject, task.owner, words.task_state(self.room, task))

    def _link(self) -> None:
        # Native ids are numbers, and their files are found in any order.
        tasks = sorted(self.room.tasks.values(), key=lambda t: (t.team or "", len(t.id), t.id))
        self.graph = {t.key: [key_of(t.team, id) for id in t.blocked_by] for t in tasks}
        self.after = lanes.dependents(self.graph)
        self._order = lanes.order(self.graph)
        self._id_width = min(12, max((len(t.id) for t in tasks), default=1))
        self._subject_width = max((cell_len(t.subject[:200]) for t in tasks), default=0) + 2
        self._ids_width = max((len(" ".join(t.blocked_by)) for t in tasks), default=0) + 2
        self._several_teams = bool(tasks) and tasks[0].team != tasks[-1].team
        self._subject_width += 12 * self._several_teams
        self._cap, self._lit = 0, (None, set(), set())

    def _folded(self) -> set[str]:
        """Finished tasks, but for the latest, those that an open task follows, and the one in hand."""
        tasks = self.room.tasks
        if not self.fold or self.query or len(tasks) <= FOLD_FROM:
            return set()
        finished = {key for key, task in tasks.items() if task.status in _FINISHED}
        kept = {b for key, blockers in self.graph.items() if key not in finished for b in blockers}
        kept.update(
            heapq.nlargest(KEEP_FINISHED, finished, key=lambda key: (tasks[key].finished_at or 0, key))
        )
        if self is self.desk.panel and self.selected in self.index and self._counts[2]:
            kept.add(self.selected or "")
        return finished - kept

    def _lay_out(self, width: int) -> None:
        cap = 4 if width < 50 else 6 if width < 100 else 10
        if cap != self._cap:
            rows = lanes.lay_out(self.graph, self.keys, cap)
            self._cap, self._rows = cap, {row.task: row for row in rows}
            self._columns = max(row.column for row in rows) + 1

    def _light(self) -> tuple[str | None, set[str], set[str]]:
        """The selected task, all that it waits for, and all that waits for it."""
        if self is not self.desk.panel or self.selected is None:
            return None, set(), set()
        if self._lit[0] != self.selected:
            self._lit = self.selected, *(lanes.reachable(g, self.selected) for g in (self.graph, self.after))  # type: ignore[assignment]
        return self._lit

    def _undrawn(self, row: lanes.Row) -> bool:
        return any(key in self.index for key in row.listed)

    def _tail(self, task: Task, row: lanes.Row, state: str, narrow: bool) -> Line:
        """Its state where the mark is not enough, and its blockers' ids."""
        ids = []
        for key in (*row.listed, *row.drawn):
            backward = self.index.get(key, -1) >= self.index[task.key]
            ids.append(brief(name_of(key), 12) + ("?" if key not in self.graph else "↺" if backward else ""))
        role = "bad" if any(id.endswith(("?", "↺")) for id in ids) else "muted"
        word: Span = (state, words.TASK_MARKS[state][1])
        if state == "done":
            word = ("unreleased", "warn") if not task.released else ("verified" * task.verified, "good")
        elif state == "blocked" and any(task.key in d.blocks for d in self.room.decisions.values()):
            word = ("decision", "warn")
        elif state == "blocked" and task.confirm:
            word = ("asks first", "muted")
        elif state == "ready" and task.waiting:
            word = (brief(task.waiting), "warn")
        elif state in ("blocked", "working"):
            word = ("", "")
        if narrow:
            word = ("", "")
        return joined([word, ("← " + " ".join(ids) if ids else "", role)], " ")
