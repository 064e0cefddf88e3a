"""What the next owner of a task is told of the last one's work."""

import math

from controlroom.hub.agents.recent import recent_work
from controlroom.hub.storage.store import Store
from controlroom.model.records import Task
from controlroom.model.text import ending

REASON_LIMIT = 1_000  # characters


def account_of(store: Store, task: Task) -> str:
    """Of a task that is about to go back on the list. If its owner did nothing, the last account stands."""
    if task.status == "pending" or task.owner is None or task.dispatched_at is None or task.unassigned:
        return task.handover
    work = recent_work(store, task.owner, task.dispatched_at, task.finished_at or math.inf)
    lines = []
    if task.reason and not task.open:
        lines.append(f"The task was marked {task.status}: {ending(task.reason, REASON_LIMIT)}")
    if work.last_words:
        lines.append(f"Its last words: {work.last_words}")
    if work.calls:
        lines += ["Its last tool calls:", *(f"- {call}" for call in work.calls)]
    if not lines:
        return task.handover
    start = f"{task.owner} has worked on this task already. Check what is there, and go on from it."
    return "\n".join([start, *lines])
