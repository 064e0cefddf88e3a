"""An agent taking a task for itself."""

from typing import Any

from controlroom.api import public
from controlroom.errors import Refused
from controlroom.hub import handoff, taskfiles
from controlroom.hub.callers import Caller
from controlroom.hub.ops import NOT_MAIN, op
from controlroom.model.records import Task
lazy from controlroom.hub.core import Hub


@op("agent", tool_for=NOT_MAIN)
def claim_task(hub: Hub, caller: Caller, *, id: str | None = None) -> dict[str, Any]:
    """Take a ready task that has no owner, or is yours, and start on it. With no id, the oldest."""
    room, me = hub.room, caller.key
    task = _oldest_on_offer(hub, me) if id is None else room.own_task(id)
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


def _oldest_on_offer(hub: Hub, agent: str) -> Task:
    for task in hub.room.tasks.values():
        ready = task.owner in (None, agent) and hub.room.ready(task)
        spare = task.open and task.unassigned and task.owner != agent
        if task.team is None and (ready or spare) and not taskfiles.missing_inputs(hub, task, agent):
            return task
    raise Refused("No task is ready to be claimed")
