"""Handing ready tasks to their owners."""

from collections.abc import Iterator

from controlroom.model.room import Room
from controlroom.rules.actions import Action, ApplyDefault, Dispatch


def dispatch(room: Room) -> Iterator[Action]:
    for task in room.tasks.values():
        if room.info.up and task.team is None and task.owner in room.agents and room.ready(task):
            yield Dispatch(task, task.owner, f"Task {task.id}: {task.subject}\n{task.description}")


def deadlines(room: Room, now: float) -> Iterator[Action]:
    for decision in room.decisions.values():
        if decision.kind == "choice" and decision.default and decision.deadline:
            if room.age(decision.time, now) >= decision.deadline:
                yield ApplyDefault(decision, decision.default)
