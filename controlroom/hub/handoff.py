"""The moves in a task's life: to its owner, back to the list, and to its end. Each tells whom it concerns."""

import time
from dataclasses import replace

from controlroom.hub import taskfiles
from controlroom.model.records import HUB, Task, TaskStatus
from controlroom.model.room import Room
from controlroom.rules import wording
from controlroom.rules.authority import lead_of
lazy from controlroom.hub.core import Hub


def _afresh(task: Task) -> Task:
    """Without all that came of its last time in an owner's hands."""
    return replace(
        task,
        waiting="",
        missing=[],
        written=False,
        checking=False,
        verified=False,
        released=True,
        tries=0,
        retries=0,
        nudged_at=None,
        finished_at=None,
    )


def begin(hub: Hub, task: Task, owner: str, *, unassigned: bool = False) -> Task:
    """Puts a task in its owner's hands."""
    now, branch = time.time(), hub.room.agents[owner].branch
    # Every file in another worktree was written as that was checked out, which is no work on this task.
    moved = branch is not None and branch != task.branch
    first_time = moved or task.first_dispatched_at is None
    task = replace(
        _afresh(task),
        status="in_progress",
        owner=owner,
        unassigned=unassigned,
        attempt=task.attempt + 1,
        branch=branch,
        first_dispatched_at=now if first_time else task.first_dispatched_at,
        dispatched_at=now,
        told_at=now,
    )
    task = taskfiles.note_outputs(hub, task, late=not first_time)
    hub.put(task)
    return task


def brief(hub: Hub, task: Task) -> str:
    files = taskfiles.inputs(hub, task), taskfiles.outputs(hub, task)
    return wording.brief(task, hub.room.blockers(task), *files)


def send_brief(hub: Hub, task: Task) -> None:
    assert task.owner
    hub.post.send(
        HUB, task.owner, "task", brief(hub, task), summary=f"#{task.id} {task.subject}", task=task.key
    )


def remind(hub: Hub, task: Task, agent: str, text: str) -> None:
    """Wakes an agent about a task."""
    hub.post.send(HUB, agent, "notice", text, task=task.key)


def nudge(hub: Hub, task: Task, agent: str) -> None:
    written = bool(task.outputs) and not taskfiles.faults(hub, task)
    if task.status == "pending":
        task = hub.store.update(task, written=written, told_at=time.time())
    else:
        task = hub.store.update(task, written=written, nudged_at=time.time())
    remind(hub, task, agent, wording.nudge(task, to_owner=agent == task.owner))


def holds_on_completion(room: Room, task: Task) -> list[str]:
    """What a task waits for, but for the choice about its tries: a completion that passes settles that."""
    return room.holds(task, except_for="tries")


def put_back(hub: Hub, task: Task, *, by: str, why: str, owner: str | None) -> Task:
    """Makes a task pending again, so that it is handed out anew, and with it those begun on its result."""
    _call_off(hub, task, by, why)
    for later in hub.room.dependents(task) if task.status == "completed" else ():
        if later.status == "in_progress" or later.checking:
            same_owner = None if later.unassigned else later.owner
            put_back(
                hub, later, by=by, why=f"waits for task {task.id}, which was opened again", owner=same_owner
            )
    task = replace(
        _afresh(hub.room.tasks[task.key]), status="pending", owner=owner, unassigned=False, marked_by=None
    )
    hub.put(task)
    return task


def finish(hub: Hub, task: Task, status: TaskStatus, *, by: str, verified: bool = False) -> Task:
    """Ends one of the room's own tasks, and passes the news on."""
    room = hub.room
    why = "was cancelled" if status == "cancelled" else f"was marked {status}"
    _call_off(hub, task, (task.marked_by or HUB) if by == HUB else by, why)
    dependents = [t for t in room.dependents(task) if t.open]
    owner = room.agents.get(task.owner or "")
    branch = owner.branch if owner else task.branch
    chain = task.on_done == "chain" if task.on_done else bool(dependents) and not branch
    task = hub.store.update(
        task,
        status=status,
        verified=verified,
        branch=branch,
        released=status != "completed" or chain or not dependents,
        checking=False,
        waiting="",
        finished_at=time.time(),
    )
    lead, coordinator = lead_of(room, task), room.with_role("coordinator")
    news = wording.outcome(task, taskfiles.outputs(hub, task), dependents, lead)
    chained = status == "completed" and chain
    # Somebody who ends a task that they asked for learns the outcome from the call itself.
    if lead and lead != by:
        hub.tell(lead, news, wake=not chained and (status != "cancelled" or lead == task.creator))
    if chained and coordinator and coordinator.key not in (lead, by):
        hub.tell(coordinator.key, news, wake=False)
    return task


def cancel_chain(hub: Hub, first: Task, *, by: str) -> list[Task]:
    """Cancels a task and all that is open after it, last first, so that none is reported as held up."""
    chain = {first.key: first}
    for task in (frontier := [first]):
        after = [t for t in hub.room.dependents(task) if t.open and t.key not in chain]
        chain |= {t.key: t for t in after}
        frontier += after
    ended = [task for task in reversed(chain.values()) if task.open or task.status == "failed"]
    return [finish(hub, task, "cancelled", by=by) for task in ended][::-1]


def _call_off(hub: Hub, task: Task, by: str, why: str) -> None:
    """Takes back the owner's unsent mail about a task under way, and stops it if it has begun."""
    if task.status != "in_progress":
        return
    unsent = [
        m
        for m in hub.room.messages.values()
        if (m.task, m.to, m.state) == (task.key, task.owner, "queued") and not m.attempted_at
    ]
    kinds = [message.kind for message in unsent]
    begun = "task" not in kinds
    if not begun:  # what came before its brief calls off an earlier attempt, and still holds
        unsent = unsent[kinds.index("task") :]
    for message in unsent:
        hub.store.update(message, state="failed", attempts=0, why=f"task {task.id} {why} first")
    owner = hub.room.agents.get(task.owner or "")
    if owner and begun and owner.key != by:
        finished = task.checking and task.marked_by == owner.key
        # With mail on its way, it is about to be at work.
        stirring = owner.live and (owner.background or owner.key in hub.room.ties.woken)
        busy = not finished and bool(stirring or owner.status in ("working", "waiting"))
        text = f"Task {wording.named(task)} {why}. Do no more work on it."
        hub.post.send(HUB, owner.key, "notice" if busy else "fyi", text, task=task.key)
