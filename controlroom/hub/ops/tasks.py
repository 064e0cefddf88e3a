"""Adding, changing, releasing and listing tasks, for agents and the user alike."""

import time
from dataclasses import replace
from typing import Any

from controlroom.api import public
from controlroom.errors import Refused
from controlroom.hub import handoff, taskedits, verify
from controlroom.hub.callers import Caller
from controlroom.hub.calls import Refusal
from controlroom.hub.ops import NOT_MAIN, op
from controlroom.hub.ops.claims import claim_task
from controlroom.hub.taskedits import Edit, OnDone
from controlroom.model import transitions
from controlroom.model.records import Task, TaskStatus
from controlroom.model.transitions import Move, Standing
from controlroom.rules import authority, wording
lazy from controlroom.hub.core import Hub

TASK_LIMIT = 10_000  # that are open
FINISHED_LISTED = 100


@op("team", tool_for=NOT_MAIN)
def create_task(
    hub: Hub,
    caller: Caller,
    *,
    subject: str,
    description: str = "",
    owner: str | None = None,
    blocked_by: list[str] | None = None,
    inputs: list[str] | None = None,
    outputs: list[str] | None = None,
    check: str | None = None,
    on_done: OnDone | None = None,
) -> dict[str, Any]:
    """Add a task. Once the tasks in `blocked_by` are completed it goes to its owner, or with none to an idle
    worker. `inputs` and `outputs` are paths from the project root. It completes only when its outputs are
    written and its `check`, a name from controlroom.toml, passes. Then with `on_done` "chain" (the default if
    it has dependents) they start at once; with "notify" you are woken, and they wait for release_task."""
    if len(hub.room.tasks) >= TASK_LIMIT and sum(t.open for t in hub.room.tasks.values()) >= TASK_LIMIT:
        raise Refused(f"{TASK_LIMIT:,} tasks are already open. Finish or cancel some first")
    blank = Task(id=hub.store.next_id("task"), subject="", creator=caller.key, created_at=time.time())
    edit = Edit(subject, description, owner, blocked_by, inputs, outputs, check, on_done)
    task = taskedits.edited(hub, caller, blank, edit)
    hub.put(task)
    return public.task(hub.room, task)


@op("team", tool_for=NOT_MAIN)
def update_task(
    hub: Hub,
    caller: Caller,
    *,
    id: str,
    status: TaskStatus | None = None,
    reason: str | None = None,
    subject: str | None = None,
    description: str | None = None,
    owner: str | None = None,
    blocked_by: list[str] | None = None,
    inputs: list[str] | None = None,
    outputs: list[str] | None = None,
    check: str | None = None,
    on_done: OnDone | None = None,
) -> dict[str, Any] | Refusal:
    """Change a task, or end it: "completed" with the result as `reason`, "failed" with why, or "cancelled".
    "pending" retries it, with `reason` added to its brief. A list replaces the one before; an empty `owner`
    or `check` removes it."""
    before = hub.room.own_task(id)
    standing = authority.standing(hub.room, caller.key, before)
    transitions.require_standing(before, standing)
    edit = Edit(subject, description, owner, blocked_by, inputs, outputs, check, on_done)
    task = taskedits.edited(hub, caller, before, edit)
    move = transitions.decide(before, task, status, standing)
    if move is Move.FAIL and not (reason or "").strip():
        raise Refused("Say why it failed, as `reason`")

    if standing is Standing.OWNER and task.owner != before.owner:
        task = replace(task, passed_on_by=[*task.passed_on_by, caller.key])
    handed_on = task.owner != before.owner and move in (Move.STAY, Move.START)
    if reason and (status == "pending" or handed_on):
        task = taskedits.with_note_for_next_owner(task, caller.key, reason)
    elif reason is not None or status == "pending":
        task = taskedits.with_reason(task, reason or "")
    task = _save_edit(hub, caller, before, task, move)

    wants_to_start = status == "in_progress" and task.status == "pending" and not caller.is_user
    if wants_to_start and task.owner in (None, caller.key):
        return claim_task(hub, caller, id=task.id)
    if move is Move.COMPLETE:
        return _complete(hub, caller, task)
    if move is Move.FAIL:
        task = handoff.finish(hub, task, "failed", by=caller.key)
    elif move is Move.CANCEL:
        task = handoff.finish(hub, task, "cancelled", by=caller.key)
    return _result(hub, task)


@op("team", tool_for=NOT_MAIN)
def release_task(hub: Hub, caller: Caller, *, id: str) -> dict[str, Any]:
    """Let the tasks that come after a completed one start, once you have reviewed or merged its result."""
    task = hub.room.own_task(id)
    if task.status != "completed":
        unreleased = [b for b in hub.room.blockers(task) if not b.released]
        hint = f" It waits for the release of {wording.listed(unreleased)}." if unreleased else ""
        raise Refused(
            f"Only a completed task can be released, and task {task.id} is {task.status}.{hint} "
            'To give a task up, use update_task with owner=""'
        )
    lead = authority.lead_of(hub.room, task)
    if caller.key != lead and not authority.manages(hub.room, caller.key, task):
        raise Refused(f"Task {task.id} is for {lead or 'the user'} to release")
    return _result(hub, hub.store.update(task, released=True))


@op("team", tool_for=NOT_MAIN)
def list_tasks(hub: Hub, caller: Caller) -> list[dict[str, Any]]:
    """List the team's open tasks and the latest finished ones. Those that you are on have their brief."""
    room = hub.room
    tasks = [task for task in room.tasks.values() if task.team is None]
    if not caller.is_user:
        finished = sorted((t for t in tasks if not t.open), key=lambda t: t.finished_at or 0)
        old = {t.id for t in finished[:-FINISHED_LISTED]}
        tasks = [t for t in tasks if t.id not in old]
    return [
        public.task(room, t)
        | ({"brief": handoff.brief(hub, t)} if t.status == "in_progress" and t.owner == caller.key else {})
        for t in tasks
    ]


def _save_edit(hub: Hub, caller: Caller, before: Task, task: Task, move: Move) -> Task:
    """A task that its owner can no longer go on with returns to the list."""
    if why := _why_put_back(hub, before, task, move):
        hub.put(replace(task, owner=before.owner))
        next_owner = None if before.unassigned and task.owner == before.owner else task.owner
        return handoff.put_back(hub, before, by=caller.key, why=why, owner=next_owner)
    hub.put(task)
    if task.checking and (task.outputs, task.check) != (before.outputs, before.check):
        task = hub.store.update(task, checking=False, marked_by=None)
    goes_on = before.status == "in_progress" and move is Move.STAY
    if goes_on and task.owner and task.owner in hub.room.agents and task.owner != caller.key:
        brief = handoff.brief(hub, task)
        if brief != handoff.brief(hub, before):
            handoff.remind(hub, task, task.owner, f"Task {task.id} has changed.\n\n{brief}")
    return task


def _why_put_back(hub: Hub, before: Task, task: Task, move: Move) -> str | None:
    if move is Move.RETRY:
        return "was put back on the list"
    if before.status != "in_progress":
        return None
    if task.owner != before.owner and move is Move.STAY:
        return f"went to {task.owner}" if task.owner else "was put back on the list"
    if any(holder.id not in before.blocked_by for holder in hub.room.holders(task)):
        return "now waits for another task"
    return None


def _complete(hub: Hub, caller: Caller, task: Task) -> dict[str, Any] | Refusal:
    room = hub.room
    if holds := handoff.holds_on_completion(room, task):
        raise Refused(f"Task {task.id} cannot be completed while it waits for {', '.join(holds)}")
    if refusal := verify.claim_done(hub, task, caller.key):
        return Refusal(refusal)
    if task.check:
        return public.task(room, room.tasks[task.key]) | {"note": verify.running(task.check, caller.key)}
    return _result(hub, handoff.finish(hub, task, "completed", by=caller.key, verified=bool(task.outputs)))


def _result(hub: Hub, task: Task) -> dict[str, Any]:
    result = public.task(hub.room, task)
    if not task.open and (dependents := [t for t in hub.room.dependents(task) if t.open]):
        result["note"] = wording.next_step(task, dependents, authority.lead_of(hub.room, task))
    return result
