"""How a schedule's last run stands."""

from controlroom.model.records import Schedule, Task
from controlroom.model.room import Room
from controlroom.model.states import RunResult


def last_run(room: Room, schedule: Schedule) -> list[Task]:
    return [room.tasks[id] for id in schedule.tasks if id in room.tasks]


def result(room: Room, schedule: Schedule) -> RunResult | None:
    if schedule.error:
        return "not_started"
    tasks = last_run(room, schedule)
    statuses = {task.status for task in tasks}
    if "failed" in statuses:
        return "failed"
    if any(task.unsettled for task in tasks):
        return "open"
    if "cancelled" in statuses:
        return "cancelled"
    return "completed" if statuses else None
