"""Operations on the task list."""

import time
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

from controlroom.errors import Refused
from controlroom.hub.callers import Caller
from controlroom.hub.ops import NOT_MAIN, op
from controlroom.model import public
from controlroom.model.graph import path_between
from controlroom.model.records import Task, TaskStatus
from controlroom.model.room import Room
from controlroom.model.text import one_line

if TYPE_CHECKING:
    from controlroom.hub.core import Hub

TASK_LIMIT = 10_000


@op("team", tool_for=NOT_MAIN)
def create_task(
    hub: "Hub",
    caller: Caller,
    *,
    subject: str,
    description: str = "",
    owner: str | None = None,
    blocked_by: list[str] | None = None,
    inputs: list[str] | None = None,
    outputs: list[str] | None = None,
    check: str | None = None,
    on_done: Literal["chain", "notify"] | None = None,
) -> dict[str, Any]:
    """Add a task. It goes to its owner by itself once the tasks in `blocked_by` are completed."""
    if not subject.strip():
        raise Refused("A task needs a subject")
    if len(hub.room.tasks) >= TASK_LIMIT:
        raise Refused(f"The list already has {TASK_LIMIT:,} tasks")
    id = hub.store.next_id("task")
    task = Task(
        id=id,
        subject=one_line(subject, 300),
        description=description,
        owner=_owner(hub.room, caller, owner),
        creator=caller.key,
        blocked_by=_blockers(hub.room, id, blocked_by or []),
        inputs=inputs or [],
        outputs=outputs or [],
        check=check,
        on_done=on_done,
        created_at=time.time(),
    )
    hub.put(task)
    return public.task(hub.room, task)


@op("team", tool_for=NOT_MAIN)
def update_task(
    hub: "Hub",
    caller: Caller,
    *,
    id: str,
    status: TaskStatus | None = None,
    reason: str | None = None,
    subject: str | None = None,
    owner: str | None = None,
    blocked_by: list[str] | None = None,
) -> dict[str, Any]:
    """Change a task, or close it as completed, failed or cancelled."""
    task = hub.room.find_task(id)
    task = replace(
        task, subject=subject or task.subject, reason=reason or task.reason, status=status or task.status
    )
    if owner is not None:
        task = replace(task, owner=_owner(hub.room, caller, owner))
    if blocked_by is not None:
        task = replace(task, blocked_by=_blockers(hub.room, task.id, blocked_by))
    if status and not task.open:
        task = replace(task, finished_at=time.time())
        if task.creator in hub.room.agents:
            hub.tell(
                task.creator, f"Task {task.id} is {status}. {task.reason}", wake=not hub.room.dependents(task)
            )
    hub.put(task)
    return public.task(hub.room, task)


@op("team", tool_for=NOT_MAIN)
def list_tasks(hub: "Hub", caller: Caller) -> list[dict[str, Any]]:
    """List the team's tasks."""
    return [public.task(hub.room, task) for task in hub.room.tasks.values() if task.team is None]


def _owner(room: Room, caller: Caller, name: str | None) -> str | None:
    if not name:
        return None
    agent = room.find_agent(name)
    if not caller.is_user and caller.key not in room.chain(agent.key):
        raise Refused(f"You can give tasks only to yourself and those below you, and {name} is not")
    return agent.key


def _blockers(room: Room, id: str, wanted: list[str]) -> list[str]:
    ids = list(dict.fromkeys(blocker.removeprefix("#") for blocker in wanted))
    graph = {task.id: task.blocked_by for task in room.tasks.values() if task.team is None}
    for blocker in ids:
        if blocker not in graph:
            raise Refused(f"There is no task {blocker!r} to wait for")
        if path := path_between(graph, blocker, id):
            raise Refused(f"That would make a cycle: {' waits for '.join([id, *path])}")
    return ids
