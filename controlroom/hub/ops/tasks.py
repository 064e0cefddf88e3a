"""The task list's tools, for agents and the user alike."""

import os
import time
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NoReturn

from controlroom.errors import Refused
from controlroom.host.paths import short
from controlroom.hub import handoff, taskfiles, verify
from controlroom.hub.callers import Caller
from controlroom.hub.ops import NOT_MAIN, op
from controlroom.model import public
from controlroom.model.graph import path_between
from controlroom.model.records import Task, TaskStatus
from controlroom.model.room import Room
from controlroom.model.text import one_line, plain
from controlroom.rules import authority, wording
lazy from controlroom.hub.core import Hub

TASK_LIMIT = 10_000  # that are open
LIST_LIMIT = 1_000  # blockers, inputs or outputs of one task
TEXT_LIMIT = 50_000  # characters of a description or reason
SUBJECT_LIMIT = 300
FINISHED_LISTED = 100
OnDone = Literal["chain", "notify"]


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
    task = _edited(
        hub, caller, blank, subject, description, owner, blocked_by, inputs, outputs, check, on_done
    )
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
) -> Any:
    """Change a task, or end it: "completed" with the result as `reason`, "failed" with why, or "cancelled".
    "pending" retries it, with `reason` added to its brief. A list replaces the one before; an empty `owner`
    or `check` removes it."""
    room = hub.room
    before = own_task(room, id)
    manager = authority.manages(room, caller.key, before)
    if not manager and caller.key != before.owner:
        whose = f"It is {before.owner}'s" if before.owner else "Take it with claim_task first"
        raise Refused(
            f"You can change only your own tasks and those below you, not task {before.id}. {whose}"
        )
    task = _edited(
        hub, caller, before, subject, description, owner, blocked_by, inputs, outputs, check, on_done
    )
    if not manager and task.owner != before.owner:
        task = replace(task, passed_on_by=[*task.passed_on_by, caller.key])
    bound = not manager or caller.key in before.passed_on_by
    if bound and (easing := "cancel it" if status == "cancelled" else authority.eased(before, task)):
        raise Refused(
            f'Task {task.id} was given to you; only whoever set it can {easing}. Ask, or use "failed"'
        )
    if not manager and status == "pending" and before.status in ("completed", "cancelled"):
        raise Refused(f"Task {task.id} is {before.status}, and only whoever set it can open it again")
    ended = not before.open and status != "pending"
    if ended and (task != before or status not in (None, before.status)):
        if (before.status, status, task) != ("failed", "cancelled", before):
            raise Refused(
                f'Task {task.id} is already {before.status}. To open it again, use status="pending"'
            )
    elif ended:
        status = None
    if status == "failed" and not (reason or "").strip():
        raise Refused("Say why it failed, as `reason`")
    if reason and (status == "pending" or (task.owner != before.owner and status in (None, "in_progress"))):
        # Its next owner has only the brief to go by.
        note = f"{task.description}\n\nAs it was handed out again, {caller.key} wrote: {reason}"
        task = replace(task, description=_text("description", note.strip()), reason="")
    elif reason is not None or status == "pending":
        task = replace(task, reason=_text("reason", reason or ""))
    task = _apply(hub, caller, before, task, status)
    if status == "in_progress" and task.status == "pending" and task.owner in (None, caller.key):
        return claim_task(hub, caller, id=task.id) if not caller.is_user else _result(hub, task)
    if status == "completed":
        return _complete(hub, caller, task)
    if status in ("failed", "cancelled"):
        task = handoff.finish(hub, task, status, by=caller.key)
    return _result(hub, task)


@op("agent", tool_for=NOT_MAIN)
def claim_task(hub: Hub, caller: Caller, *, id: str | None = None) -> dict[str, Any]:
    """Take a ready task that has no owner, or is yours, and start on it. With no id, the oldest."""
    room, me = hub.room, caller.key
    if id is None:
        offers = (
            t
            for t in room.tasks.values()
            if t.team is None
            and ((t.owner in (None, me) and room.ready(t)) or (t.open and t.unassigned and t.owner != me))
            and not taskfiles.missing_inputs(hub, t, me)
        )
        if (task := next(offers, None)) is None:
            raise Refused("No task is ready to be claimed")
    else:
        task = own_task(room, id)
    if not task.open:
        raise Refused(f"Task {task.id} is already {task.status}")
    if task.owner not in (None, me) and not task.unassigned:
        raise Refused(f"Task {task.id} is already {task.owner}'s")
    if task.status == "pending" or task.owner != me:
        if holds := room.holds(task):
            raise Refused(f"Task {task.id} is blocked: it waits for {', '.join(holds)}")
        if missing := taskfiles.missing_inputs(hub, task, me):
            raise Refused(f"Task {task.id} cannot start, as an input is missing: {', '.join(missing)}")
        task = handoff.put_back(hub, task, by=me, why=f"was claimed by {me}", owner=me)
        if room.agents[me].fresh and room.agents[me].role == "worker":
            return public.task(room, task) | {"note": "End your turn. It comes to you in a new conversation"}
        task = handoff.begin(hub, task, me)
    task = hub.store.update(task, unassigned=False)
    return public.task(room, task) | {"brief": handoff.brief(hub, task)}


@op("team", tool_for=NOT_MAIN)
def release_task(hub: Hub, caller: Caller, *, id: str) -> dict[str, Any]:
    """Let the tasks that come after a completed one start, once you have reviewed or merged its result."""
    task = own_task(hub.room, id)
    if task.status != "completed":
        unreleased = [b for b in hub.room.blockers(task) if not b.released]
        hint = f" It waits for the release of {wording.listed(unreleased)}." if unreleased else ""
        raise Refused(
            f"Only a completed task can be released, and task {task.id} is {task.status}.{hint} "
            'To give a task up, use update_task with owner=""'
        )
    if caller.key != (lead := authority.lead_of(hub.room, task)) and not authority.manages(
        hub.room, caller.key, task
    ):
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


def own_task(room: Room, id: str) -> Task:
    """A task of the room's own list."""
    task = room.find_task(id.strip())
    if task.team:
        raise Refused(f"Task {task.key} is in a native team's list, which only that team changes")
    return task


def _apply(hub: Hub, caller: Caller, before: Task, task: Task, status: TaskStatus | None) -> Task:
    """Stores an edit. A task that its owner can no longer go on with returns to the list."""
    why, begun = None, before.status == "in_progress"
    if status == "pending" and before.status != "pending":
        why = "was put back on the list"
    elif begun and task.owner != before.owner and status in (None, "in_progress"):
        why = f"went to {task.owner}" if task.owner else "was put back on the list"
    elif begun and any(b.id not in before.blocked_by for b in hub.room.holders(task)):
        why = "now waits for another task"
    hub.put(replace(task, owner=before.owner) if why else task)
    if why:
        keep = task.owner if task.owner != before.owner or not before.unassigned else None
        return handoff.put_back(hub, before, by=caller.key, why=why, owner=keep)
    if task.checking and (task.outputs, task.check) != (before.outputs, before.check):
        task = hub.store.update(task, checking=False, marked_by=None)
    anothers = begun and status is None and task.owner in hub.room.agents and task.owner != caller.key
    if anothers and task.owner and (brief := handoff.brief(hub, task)) != handoff.brief(hub, before):
        handoff.remind(hub, task, task.owner, f"Task {task.id} has changed.\n\n{brief}")
    return task


def _complete(hub: Hub, caller: Caller, task: Task) -> Any:
    room = hub.room
    if holds := handoff.holds_on_completion(room, task):
        raise Refused(f"Task {task.id} cannot be completed while it waits for {', '.join(holds)}")
    if refusal := verify.claim_done(hub, task, caller.key):
        return _refuse_once_saved(refusal)
    if task.check:
        return public.task(room, room.tasks[task.key]) | {"note": verify.running(task.check, caller.key)}
    return _result(hub, handoff.finish(hub, task, "completed", by=caller.key, verified=bool(task.outputs)))


async def _refuse_once_saved(refusal: str) -> NoReturn:
    """Raising within the step would take back the count of tries."""
    raise Refused(refusal)


def _result(hub: Hub, task: Task) -> dict[str, Any]:
    result = public.task(hub.room, task)
    if not task.open and (dependents := [t for t in hub.room.dependents(task) if t.open]):
        result["note"] = wording.next_step(task, dependents, authority.lead_of(hub.room, task))
    return result


def _edited(
    hub: Hub,
    caller: Caller,
    task: Task,
    subject: str | None,
    description: str | None,
    owner: str | None,
    blocked_by: list[str] | None,
    inputs: list[str] | None,
    outputs: list[str] | None,
    check: str | None,
    on_done: OnDone | None,
) -> Task:
    """The task with each field that was given, checked."""
    if description is not None:
        task = replace(task, description=_text("description", description))
    if subject is not None:
        if not (line := one_line(subject, SUBJECT_LIMIT)):
            raise Refused("A task needs a subject")
        whole = [] if line == subject.strip() else [_text("subject", subject)]
        task = replace(task, subject=line, description="\n\n".join(filter(None, [*whole, task.description])))
    if owner is not None and (owner != task.owner or task.unassigned):
        task = replace(task, owner=_owner(hub.room, caller, owner), unassigned=False)
    if blocked_by is not None:
        task = replace(task, blocked_by=_blockers(hub.room, task.id, blocked_by))
    if inputs is not None:
        task = replace(task, inputs=_paths(hub.project, "inputs", inputs), missing=[])
    if outputs is not None:
        task = replace(task, outputs=_paths(hub.project, "outputs", outputs))
    if check:
        verify.require_check(hub, check)
    return replace(
        task, check=task.check if check is None else check or None, on_done=on_done or task.on_done
    )


def _text(field: str, text: str) -> str:
    if len(text) > TEXT_LIMIT:
        raise Refused(f"`{field}` is over {TEXT_LIMIT:,} characters. Put it in a file, and give its path")
    return text


def _owner(room: Room, caller: Caller, name: str) -> str | None:
    if not (name := name.strip().removeprefix("@")):
        return None
    if name in room.info.templates and name not in room.agents:
        raise Refused(f"{name} is a template. Start a worker from it first, or leave the owner out")
    agent = room.find_agent(name)
    if agent.origin == "watched" or agent.role not in NOT_MAIN:
        raise Refused(f"{name} takes no tasks from this list. Give it to the coordinator or a worker")
    if not caller.is_user and caller.key not in room.chain(agent.key):
        raise Refused(f"You can give tasks only to yourself and those below you, and {name} is not")
    return agent.key


def _blockers(room: Room, id: str, wanted: list[str]) -> list[str]:
    ids = _distinct("blocked_by", [blocker.strip().removeprefix("#") for blocker in wanted])
    for blocker in ids:
        if blocker not in room.tasks or room.tasks[blocker].team:
            raise Refused(f"There is no task {blocker!r} to wait for")
    if id in room.tasks:  # nothing waits for a new task yet
        graph = {task.id: task.blocked_by for task in room.tasks.values() if task.team is None}
        for blocker in ids:
            if path := path_between(graph, blocker, id):
                raise Refused(f"That would make a cycle: {' waits for '.join([id, *path])}")
    return ids


def _paths(project: Path, field: str, given: list[str]) -> list[str]:
    """Paths within the project are kept relative, so that they also hold in a worktree."""
    paths = []
    for text in _distinct(field, given):
        if not text.strip() or len(text) > 1_000 or "\n" in text or plain(text) != text:
            raise Refused(f"`{field}`: {one_line(repr(text), 80)} is not a path")
        paths.append(short(Path(os.path.normpath(text.strip())), project))
    return list(dict.fromkeys(paths))


def _distinct(field: str, items: list[str]) -> list[str]:
    if len(items) > LIST_LIMIT:
        raise Refused(f"`{field}` has over {LIST_LIMIT:,} entries")
    return list(dict.fromkeys(items))
