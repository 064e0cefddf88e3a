"""Who may change a task, and who hears how it ended."""

from controlroom.model.records import USER, Task
from controlroom.model.room import Room
from controlroom.model.transitions import Standing


def manages(room: Room, caller: str, task: Task) -> bool:
    """Whether the caller decides what a task is. Owning it is not enough, or an owner could ease its own."""
    if caller == USER or caller in room.chain(task.creator):
        return True
    if task.owner is None or task.unassigned:
        return room.agents[caller].role == "coordinator"
    return caller in room.chain(task.owner)[1:]


def standing(room: Room, caller: str, task: Task) -> Standing:
    if manages(room, caller, task):
        return Standing.FORMER_OWNER if caller in task.passed_on_by else Standing.MANAGER
    return Standing.OWNER if caller == task.owner else Standing.OUTSIDER


def lead_of(room: Room, task: Task) -> str | None:
    """The agent that hears how a task ended: its creator, and for the user or a pipeline the coordinator."""
    if task.creator in room.agents and not task.pipeline:
        return task.creator
    coordinator = room.with_role("coordinator")
    return coordinator.key if coordinator else None
