"""An agent taking a task for itself."""

import time
from dataclasses import dataclass

from controlroom.api import public
from controlroom.api.rows import TaskRow
from controlroom.api.tasks import ClaimTask
from controlroom.errors import Refused
from controlroom.hub.callers import Caller
from controlroom.hub.storage.store import Store
from controlroom.hub.tasks.files import TaskFiles
from controlroom.hub.tasks.handoff import Handoff
from controlroom.model import transitions
from controlroom.model.records import Task
from controlroom.rules import budget


@dataclass
class ClaimOperations:
    store: Store
    files: TaskFiles
    handoff: Handoff

    @ClaimTask.handler
    def claim_task(self, caller: Caller, request: ClaimTask) -> TaskRow:
        return self.claim(caller.key, request.id)

    def claim(self, me: str, id: str | None) -> TaskRow:
        room = self.store.room
        task = self._first_on_offer(me) if id is None else room.own_task(id)
        transitions.require_claimable(task, me)
        # A task that the coordinator has only for want of an owner has no branch yet.
        needs_branch = bool(room.agents[me].worktree)
        if task.status == "pending" or task.owner != me or (needs_branch and task.unassigned):
            if holds := room.holds(task):
                raise Refused(f"Task {task.id} is blocked: it waits for {', '.join(holds)}")
            overrun = budget.overrun_for(budget.overruns(room, time.time()), room.agents[me].cli)
            if overrun and task.status == "pending":
                raise Refused(f"Task {task.id} cannot start until the user says so: {overrun.what}")
            if missing := self.files.missing_inputs(task, me):
                raise Refused(f"Task {task.id} cannot start, as an input is missing: {', '.join(missing)}")
            task = self.handoff.put_back(task, by=me, why=f"was claimed by {me}", owner=me)
            if room.agents[me].fresh and room.agents[me].role == "worker":
                return public.task(room, task) | {
                    "note": "End your turn. It comes to you in a new conversation"
                }
            if needs_branch:
                note = "End your turn. Its brief comes once your worktree is on its branch"
                return public.task(room, task) | {"note": note}
            task = self.handoff.begin(task, me)
        task = self.store.update(task, unassigned=False)
        return public.task(room, task) | {"brief": self.handoff.brief(task)}

    def _first_on_offer(self, agent: str) -> Task:
        for task in sorted(self.store.room.tasks.values(), key=lambda task: task.place):
            ready = task.owner in (None, agent) and self.store.room.ready(task)
            spare = task.open and task.unassigned and task.owner != agent
            if task.team is None and (ready or spare) and not self.files.missing_inputs(task, agent):
                return task
        raise Refused("No task is ready to be claimed")
