"""Who may change a task, and who hears how it ended."""

from controlroom.model.records import USER, Task
from controlroom.model.room import Room


def manages(room: Room, caller: str, task: Task) -> bool:
    """Whether the caller decides what a task is. Owning it is not enough, or an owner could ease its own."""
    if caller == USER or caller in room.chain(task.creator):
        return True
    if task.owner is None or task.unassigned:
        return room.agents[caller].role == "coordinator"
    return caller in room.chain(task.owner)[1:]


def lead_of(room: Room, task: Task) -> str | None:
    """The agent that hears how a task ended: its creator, and for the user or a pipeline the coordinator."""
    if task.creator in room.agents and not task.pipeline:
        return task.creator
    coordinator = room.with_role("coordinator")
    return coordinator.key if coordinator else None


def eased(before: Task, after: Task) -> str | None:
    """The first way in which a change asks less of a task's owner."""
    if not set(before.outputs) <= set(after.outputs):
        return "drop its outputs"
    if not set(before.blocked_by) <= set(after.blocked_by):
        return "drop its blockers"
    if before.check and after.check != before.check:
        return "change its check"
    return "change its on_done" if after.on_done != before.on_done else None
