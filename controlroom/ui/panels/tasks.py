"""One row a task, in dependency order, with arrows in lanes."""

from collections.abc import Iterator

from controlroom.errors import Refused
from controlroom.model import aging
from controlroom.model.records import Record, Task, name_of
from controlroom.ui import words
from controlroom.ui.panels.base import Panel
from controlroom.ui.review.opening import Reviews
from controlroom.ui.room.requests import HubRequests
from controlroom.ui.room.state import RoomState
from controlroom.ui.room.tasklist import FINISHED
from controlroom.ui.toolkit import lanes
from controlroom.ui.toolkit.dialog import DialogStack
from controlroom.ui.toolkit.keys import Hint
from controlroom.ui.toolkit.lines import Line, Span, brief, cell, joined, width_of
from controlroom.ui.toolkit.picker import Choice, Picker
from controlroom.ui.toolkit.questions import Confirm
lazy from controlroom.api.files import TaskResults
lazy from controlroom.api.tasks import CompleteTask, NudgeTask, ReleaseTask, UpdateTask
lazy from controlroom.ui.dialogs.details import TaskDetails

FOLD_FROM = 12  # tasks
LONG_LIST = 200


class Tasks(Panel):
    name = place = "tasks"
    watches = frozenset({"task", "decision"})

    def __init__(self, dialogs: DialogStack, state: RoomState, hub: HubRequests, reviews: Reviews) -> None:
        super().__init__(dialogs, state, hub)
        self._reviews = reviews
        self.fold = True
        self._list = state.tasks
        self._relinks = self._recounts = 0  # those of the list, when it was last followed
        self._folded = 0
        self._old: set[str] = set()  # left out of the counts too
        self._old_completed = 0
        self._rows: dict[str, lanes.Row] = {}
        self._coming: Iterator[lanes.Row] = iter(())
        self._cap = self._columns = 0
        self._lit: tuple[str | None, set[str], set[str]] = (None, set(), set())

    def update(self, changed: list[Record] | None) -> None:
        self.stale = True
        if self._relinks != self._list.relinks:
            self._relinks = self._list.relinks
            self._cap, self._lit = 0, (None, set(), set())
        if changed is not None and self._recounts == self._list.recounts and not self.query:
            return
        self._recounts = self._list.recounts
        folding = self.fold and not self.query
        self._old = set()
        if folding and not self.state.team:
            self._old = aging.old_tasks(self.room, self.ui.clock.now(), self.state.away_since)
        self._old_completed = sum(self.room.tasks[key].status == "completed" for key in self._old)
        crowded = len(self.room.tasks) - len(self._old) > FOLD_FROM
        folded = self._old | (self._list.foldable() if folding and crowded else set())
        if self.active and self._folded:
            folded.discard(self.selected or "")
        self._folded = len(folded)
        keys = [key for key in self._list.order if key not in folded]
        if self.query:
            keys = [key for key in keys if self._found(self.room.tasks[key])]
        if keys != self.keys:
            self._cap = 0
        self.set_keys(keys)

    def heading(self) -> list[Span]:
        completed, failed = self._list.completed - self._old_completed, self._list.failed
        total = len(self.room.tasks) - len(self._old)
        return [
            (f"Tasks {completed}/{total}" if total else "Tasks", ""),
            (f"{failed} failed" if failed else "", "bad"),
        ]

    def note(self) -> Line:
        if self._folded:
            return ((f"✓ {self._folded} finished folded · ", "muted"), (self.ui.keymap.key("fold"), "key"))
        return super().note()

    def empty(self) -> str:
        return "No tasks today." if self._folded else "No tasks yet."

    def agent(self) -> str | None:
        return self._task().owner

    def named_files(self) -> TaskResults:
        return TaskResults(id=self.current())

    def hints(self) -> list[Hint]:
        task = self.room.tasks.get(self.selected or "")
        if task is None:
            return []
        if task.open:
            names = ["nudge", "complete"] if task.owner else ["complete"]
        else:
            names = [] if task.released else ["release"]
        if task.commit:
            names.insert(0, "show_change")
        if not task.team:
            names = ["edit", "give", *names] if task.open else ["retry", "edit", *names]
        if task.outputs:
            names.insert(0, "view")
        return self.ui.hints("details", *names, "fold", "filter")

    def body(self, width: int, height: int) -> list[Line]:
        """While the user is elsewhere, a list that does not fit keeps its unfinished work in sight."""
        tasks = self.room.tasks
        if not self.active and len(self.keys) > height and tasks[self.current()].status in FINISHED:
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
            lit = ""
            if owner in before:
                lit = "other"
            elif owner in behind or (chosen and owner == chosen):
                lit = "accent"
            role = lit if owner and (key == chosen or kin[1] or text == "│") else ""
            line.append(mark if text == lanes.NODE else (text, role or ("faint" if chosen else "muted")))
        line += [("…" if self._undrawn(row) else " ", "muted"), kin]
        line.append((brief(task.id, 12).rjust(min(widths["id"], 12)) + " ", "muted"))
        spare = width - width_of(line)
        owner_width = min(widths["owner"], 12) + 1 if spare >= 40 else 0
        tail_width = 6 if spare >= 20 else 0
        if spare >= 28:
            tail_width = max(10, min(widths["blockers"] + 11, spare // 3))
        team_width = 12 if self._list.several_teams else 0
        subject_role = kin[1] or ("muted" if task.status in FINISHED else "")
        subject_width = min(
            spare - owner_width - tail_width - 1,
            max(widths["subject"] + 2 + team_width, spare // 3),
        )
        team = f"{cell(brief(task.team), 10).rstrip()}: " if task.team and self._list.several_teams else ""
        line.append((cell(team + brief(task.subject), subject_width) + " ", subject_role))
        if owner_width:
            line.append((cell(brief(name_of(task.owner or "-")), owner_width - 1) + " ", "muted"))
        return [(*line, *(self._tail(task, row, state, tail_width < 10) if tail_width else ()))]

    def do_details(self) -> None:
        TaskDetails(self.dialogs, self.state, self.current()).open()

    def do_copy(self) -> None:
        task = self._task()
        self.ui.copy(f"{task.subject}\n\n{task.description}".strip())

    def do_show_change(self) -> None:
        self._reviews.open_task(self._task())

    def do_fold(self) -> None:
        self.fold = not self.fold
        self.update(None)
        if self.fold and not self._folded:
            self.ui.tell(f"Finished tasks fold after a day, or once there are more than {FOLD_FROM} tasks")

    def do_nudge(self) -> None:
        self.hub.ask(NudgeTask(id=self._task().key), done="Its owner is being reminded")

    def do_release(self) -> None:
        self.hub.ask(ReleaseTask(id=self._task().key), done="Released")

    def do_complete(self) -> None:
        task = self._unfinished()

        def complete(force: bool) -> None:
            self.hub.ask(
                CompleteTask(id=task.key, force=force),
                then=lambda result: self.ui.tell(result.get("note") or f"Task {task.id} is complete"),
            )

        if not (task.outputs or task.check or self.room.blocked(task)):
            Confirm(
                self.dialogs, f"Mark task {task.id} complete?", task.subject, lambda: complete(False)
            ).open()
            return
        choices = [
            Choice("If its outputs and its check pass", lambda: complete(False)),
            Choice("As it is, unverified (--force)", lambda: complete(True)),
        ]
        Picker(self.dialogs, f"Mark task {task.id} complete: {task.subject}", choices).open()

    def do_cancel(self) -> None:
        task = self._unfinished()
        request = UpdateTask(id=task.key, status="cancelled")
        Confirm(self.dialogs, f"Cancel task {task.id}?", task.subject, lambda: self.hub.ask(request)).open()

    def _unfinished(self) -> Task:
        task = self._task()
        if task.status in FINISHED:
            raise Refused(f"Task {task.id} is {task.status} already")
        return task

    def _task(self) -> Task:
        return self.room.tasks[self.current(settled=True)]

    def _found(self, task: Task) -> bool:
        return self.matches(
            f"#{task.id}", task.subject, task.owner, words.task_state(self.room, task), task.merge
        )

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
        if not self.active or self.selected is None:
            return None, set(), set()
        if self._lit[0] != self.selected:
            before, behind = (lanes.reachable(g, self.selected) for g in (self._list.graph, self._list.after))
            self._lit = (self.selected, before, behind)
        return self._lit

    def _undrawn(self, row: lanes.Row) -> bool:
        return any(key in self.index for key in row.listed)

    def _tail(self, task: Task, row: lanes.Row, state: str, narrow: bool) -> Line:
        """Its state where the mark is not enough, and its blockers' ids."""
        ids, broken = [], False
        for key in (*row.listed, *row.drawn):
            mark = ""
            if key not in self._list.graph:
                mark = "?"
            elif self.index.get(key, -1) >= self.index[task.key]:
                mark = "↺"
            broken = broken or bool(mark)
            ids.append(brief(name_of(key), 12) + mark)
        role = "bad" if broken else "muted"
        word: Span = (state, words.TASK_MARKS[state][1])
        merge = words.merge_state(self.room, task)
        if merge and (task.released or task.merge != "merged"):
            word = merge
        elif state == "done":
            word = (
                ("not released", "other")
                if not task.released
                else ("verified" if task.verified else "", "good")
            )
        elif state == "blocked" and any(task.key in d.blocks for d in self.room.decisions.values()):
            word = ("needs you", "warn")
        elif state == "blocked" and task.confirm:
            word = ("asks first", "muted")
        elif task.status == "pending" and task.put_first_at is not None:
            word = ("goes first", "accent")
        elif state in ("ready", "working") and task.waiting:
            word = (brief(task.waiting), "muted")
        elif state in ("blocked", "working"):
            word = ("", "")
        if narrow:
            word = ("", "")
        return joined([word, ("← " + " ".join(ids) if ids else "", role)], " ")
