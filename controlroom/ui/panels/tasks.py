"""One row a task, in dependency order, with arrows in lanes."""

from __future__ import annotations

from collections.abc import Iterator

from controlroom.errors import Refused
from controlroom.model.records import Record, Task, name_of
from controlroom.ui import lanes, words
from controlroom.ui.dialogs import details
from controlroom.ui.dialogs.base import Confirm
from controlroom.ui.dialogs.picker import Choice, Picker
from controlroom.ui.lines import Line, Span, brief, cell, joined, width_of
from controlroom.ui.panels.base import Panel
from controlroom.ui.tasklist import FINISHED
from controlroom.ui.view import Hint
lazy from controlroom.ui.desk import Desk

FOLD_FROM = 12  # tasks
LONG_LIST = 200


class Tasks(Panel):
    name = place = "tasks"
    watches = frozenset({"task", "decision"})

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.fold = True
        self._list = desk.task_list
        self._folded = 0
        self._rows: dict[str, lanes.Row] = {}
        self._coming: Iterator[lanes.Row] = iter(())
        self._cap = self._columns = 0
        self._lit: tuple[str | None, set[str], set[str]] = (None, set(), set())

    def update(self, changed: list[Record] | None) -> None:
        self.stale = True
        if changed is None:
            self._list.replace(self.room.tasks.values())
            linked = moved = True
        else:
            news = (record.key for record in changed if isinstance(record, Task))
            linked, moved = self._list.take(self.room.tasks[key] for key in news)
        if linked:
            self._cap, self._lit = 0, (None, set(), set())
        if not moved and not self.query:
            return
        folded = (
            self._list.foldable()
            if self.fold and not self.query and len(self.room.tasks) > FOLD_FROM
            else set()
        )
        if self is self.desk.panel and self._folded:
            folded.discard(self.selected or "")
        self._folded = len(folded)
        keys = [key for key in self._list.order if key not in folded]
        if self.query:
            keys = [key for key in keys if self._found(self.room.tasks[key])]
        if keys != self.keys:
            self._cap = 0
        self.set_keys(keys)

    def heading(self) -> list[Span]:
        completed, failed = self._list.completed, self._list.failed
        total = len(self.room.tasks)
        return [
            (f"Tasks {completed}/{total}" if total else "Tasks", ""),
            (f"{failed} failed" * bool(failed), "bad"),
        ]

    def note(self) -> Line:
        if folded := self._folded:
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
            and tasks[self.current()].status in FINISHED
        ):
            self.scroll_to(
                next((key for key in self.keys if tasks[key].status not in FINISHED), self.keys[-1])
            )
        return super().body(width, height)

    def lines(self, key: str, width: int) -> list[Line]:
        widths = self._list.widths
        task, row = self.room.tasks[key], self._row(key, width)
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
        line.append((brief(task.id, 12).rjust(min(widths["id"], 12)) + " ", "muted"))
        spare = width - width_of(line)
        owner_width = min(widths["owner"], 12) + 1 if spare >= 40 else 0
        tail_width = max(10, min(widths["blockers"] + 11, spare // 3)) if spare >= 28 else 6 * (spare >= 20)
        subject_role = kin[1] or ("muted" if task.status in FINISHED else "")
        subject_width = min(
            spare - owner_width - tail_width - 1,
            max(widths["subject"] + 2 + 12 * self._list.several_teams, spare // 3),
        )
        team = f"{cell(brief(task.team), 10).rstrip()}: " if task.team and self._list.several_teams else ""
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
        if self.fold and not self._folded:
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
        if task.status in FINISHED:
            raise Refused(f"Task {task.id} is {task.status} already")
        return task

    def _task(self) -> Task:
        return self.room.tasks[self.current(settled=True)]

    def _found(self, task: Task) -> bool:
        return self.matches(f"#{task.id}", task.subject, task.owner, words.task_state(self.room, task))

    def _row(self, key: str, width: int) -> lanes.Row:
        """A long list is laid out only as far as it is read, and is given every column from the start."""
        cap = 4 if width < 50 else 6 if width < 100 else 10
        if cap != self._cap:
            self._cap, self._columns, self._rows = cap, cap, {}
            self._coming = lanes.lay_out(self._list.graph, self.keys, cap)
            if len(self.keys) <= LONG_LIST or not self._list.after:
                self._rows = {row.task: row for row in self._coming}
                self._columns = max(row.column for row in self._rows.values()) + 1
        while key not in self._rows:
            row = next(self._coming)
            self._rows[row.task] = row
        return self._rows[key]

    def _light(self) -> tuple[str | None, set[str], set[str]]:
        """The selected task, all that it waits for, and all that waits for it."""
        if self is not self.desk.panel or self.selected is None:
            return None, set(), set()
        if self._lit[0] != self.selected:
            before, behind = (lanes.reachable(g, self.selected) for g in (self._list.graph, self._list.after))
            self._lit = (self.selected, before, behind)
        return self._lit

    def _undrawn(self, row: lanes.Row) -> bool:
        return any(key in self.index for key in row.listed)

    def _tail(self, task: Task, row: lanes.Row, state: str, narrow: bool) -> Line:
        """Its state where the mark is not enough, and its blockers' ids."""
        ids = []
        for key in (*row.listed, *row.drawn):
            backward = self.index.get(key, -1) >= self.index[task.key]
            ids.append(
                brief(name_of(key), 12) + ("?" if key not in self._list.graph else "↺" if backward else "")
            )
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
