"""What the journal keeps of each time that a task's change was handed in."""

from dataclasses import dataclass
from typing import TypedDict

from controlroom.hub.storage.store import Store
from controlroom.model.notes import Note
from controlroom.model.records import Task
from controlroom.model.reviews import LineComment


class Round(TypedDict):
    commit: str
    base: str  # what its diff starts from
    fork: str  # the last commit of the target that it has
    beneath: list[str]  # the commits of other tasks that it has, and that its diff may leave out
    unchanged: bool  # its files are those of the round before
    check_passed: bool
    failed_merged: str | None  # the check that these files failed once merged
    comments: list[LineComment]
    note: str  # what its reviewer added to the verdict
    returned: str  # why it went back to its owner, in a line


_ROUNDS = Note[list[Round]]("rounds")
REVISION = Note[str]("revision")  # of a task whose change came back: what its brief says of that
STARTED_FROM = Note[str]("started_from")  # of a task: the target's tip when its branch was made
LANDED_UNDER_LEADS = Note[list[str]](
    "landed_under_leads"
)  # tasks whose work may need a change to carry it on
HELD_AT = Note[str]("held_at")  # of a task: the target's tip when it last tried to land


@dataclass
class Rounds:
    store: Store

    def of(self, task: Task) -> list[Round]:
        return self.store.recall(_ROUNDS.of(task.key)) or []

    def last(self, task: Task) -> Round:
        return self.of(task)[-1]

    def add(self, task: Task, round: Round) -> None:
        self.store.remember(_ROUNDS.of(task.key), [*self.of(task), round])

    def replace_last(self, task: Task, round: Round) -> None:
        self.store.remember(_ROUNDS.of(task.key), [*self.of(task)[:-1], round])

    def of_others(self, task: Task) -> dict[str, Task]:
        """Each commit that another task has handed in for the same target, with that task."""
        return {
            round["commit"]: other
            for other in self.store.room.tasks.values()
            if other.round and other.into == task.into and other.key != task.key
            for round in self.of(other)
        }
