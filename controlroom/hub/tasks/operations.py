"""Adding, changing, releasing and listing tasks, for agents and the user alike."""

import time
from dataclasses import dataclass, replace

from controlroom.api import public
from controlroom.api.rows import TaskRow
from controlroom.api.tasks import CreateTask, ListTasks, ReleaseTask, UpdateTask
from controlroom.errors import Refused
from controlroom.hub.callers import Caller
from controlroom.hub.refusals import RefusedButKept
from controlroom.hub.storage.store import Store
from controlroom.hub.tasks.claims import ClaimOperations
from controlroom.hub.tasks.editor import TaskEditor, with_note_for_next_owner, with_reason
from controlroom.hub.tasks.handoff import Handoff, holds_on_completion
from controlroom.hub.tasks.verifier import Verifier, check_running
from controlroom.model import transitions
from controlroom.model.records import Task
from controlroom.model.transitions import Move, Standing
from controlroom.rules import authority, wording

TASK_LIMIT = 10_000  # that are open
FINISHED_LISTED = 100


@dataclass
class TaskOperations:
    store: Store
    handoff: Handoff
    verifier: Verifier
    editor: TaskEditor
    claims: ClaimOperations

    @CreateTask.handler
    def create_task(self, caller: Caller, request: CreateTask) -> TaskRow:
        return public.task(self.store.room, self.create(caller, request))

    def create(self, caller: Caller, request: CreateTask) -> Task:
        if (
            len(self.store.room.tasks) >= TASK_LIMIT
            and sum(t.open for t in self.store.room.tasks.values()) >= TASK_LIMIT
        ):
            raise Refused(f"{TASK_LIMIT:,} tasks are already open. Finish or cancel some first")
        blank = Task(id=self.store.next_id("task"), subject="", creator=caller.key, created_at=time.time())
        task = self.editor.edited(caller, blank, request)
        self.store.put(task)
        return task

    @UpdateTask.handler
    def update_task(self, caller: Caller, request: UpdateTask) -> TaskRow:
        before = self.store.room.own_task(request.id)
        standing = authority.standing(self.store.room, caller.key, before)
        transitions.require_standing(before, standing)
        if request.status == "completed" and self.handoff.hand_in.has_more(before, caller.key):
            before = self.handoff.take_up_again(before)
        task = self.editor.edited(caller, before, request)
        move = transitions.decide(before, task, request.status, standing)
        if move is Move.FAIL and not (request.reason or "").strip():
            raise Refused("Say why it failed, as `reason`")

        if standing is Standing.OWNER and task.owner != before.owner:
            task = replace(task, passed_on_by=[*task.passed_on_by, caller.key])
        handed_on = task.owner != before.owner and move in (Move.STAY, Move.START)
        if request.reason and (request.status == "pending" or handed_on):
            task = with_note_for_next_owner(task, caller.key, request.reason)
        elif request.reason is not None or request.status == "pending":
            task = with_reason(task, request.reason or "")
        task = self._save_edit(caller, before, task, move)

        wants_to_start = request.status == "in_progress" and task.status == "pending" and not caller.is_user
        if wants_to_start and task.owner in (None, caller.key):
            return self.claims.claim(caller.key, task.id)
        if move is Move.COMPLETE:
            return self._complete(caller, task)
        if move is Move.FAIL:
            task = self.handoff.finish(task, "failed", by=caller.key)
        elif move is Move.CANCEL:
            task = self.handoff.finish(task, "cancelled", by=caller.key)
        return self._result(task)

    @ReleaseTask.handler
    def release_task(self, caller: Caller, request: ReleaseTask) -> TaskRow:
        task = self.store.room.own_task(request.id)
        unreleased = [b for b in self.store.room.blockers(task) if not b.released]
        hint = f" It waits for the release of {wording.listed(unreleased)}." if unreleased else ""
        transitions.require_releasable(task, hint)
        lead = authority.lead_of(self.store.room, task)
        if caller.key != lead and not authority.manages(self.store.room, caller.key, task):
            raise Refused(f"Task {task.id} is for {lead or 'the user'} to release")
        return self._result(self.store.update(task, released=True))

    @ListTasks.handler
    def list_tasks(self, caller: Caller, request: ListTasks) -> list[TaskRow]:
        room = self.store.room
        tasks = [task for task in room.tasks.values() if task.team is None]
        if request.id:
            tasks = [room.own_task(request.id)]
        elif not caller.is_user:
            finished = sorted((t for t in tasks if not t.open), key=lambda t: t.finished_at or 0)
            old = {t.id for t in finished[:-FINISHED_LISTED]}
            tasks = [t for t in tasks if t.id not in old]
        rows = []
        for task in tasks:
            row = public.task(room, task)
            if task.status == "in_progress" and task.owner == caller.key:
                row["brief"] = self.handoff.brief(task)
            elif request.id:
                row["description"] = task.description
            rows.append(row)
        return rows

    def _save_edit(self, caller: Caller, before: Task, task: Task, move: Move) -> Task:
        """A task that its owner can no longer go on with returns to the list."""
        if why := self._why_put_back(before, task, move):
            self.store.put(replace(task, owner=before.owner))
            next_owner = None if before.unassigned and task.owner == before.owner else task.owner
            return self.handoff.put_back(before, by=caller.key, why=why, owner=next_owner)
        self.store.put(task)
        if task.checking and (task.outputs, task.check) != (before.outputs, before.check):
            task = self.store.update(task, checking=False, marked_by=None)
        goes_on = before.status == "in_progress" and move is Move.STAY
        if goes_on and task.owner and task.owner in self.store.room.agents and task.owner != caller.key:
            brief = self.handoff.brief(task)
            if brief != self.handoff.brief(before):
                self.handoff.remind(task, task.owner, f"Task {task.id} has changed.\n\n{brief}")
        return task

    def _why_put_back(self, before: Task, task: Task, move: Move) -> str | None:
        if move is Move.RETRY:
            return "was put back on the list"
        if before.status != "in_progress":
            return None
        if task.owner != before.owner and move is Move.STAY:
            return f"went to {task.owner}" if task.owner else "was put back on the list"
        if any(holder.id not in before.blocked_by for holder in self.store.room.holders(task)):
            return "now waits for another task"
        return None

    def _complete(self, caller: Caller, task: Task) -> TaskRow:
        room = self.store.room
        if holds := holds_on_completion(room, task):
            raise Refused(f"Task {task.id} cannot be completed while it waits for {', '.join(holds)}")
        if refusal := self.verifier.claim_done(task, caller.key):
            raise RefusedButKept(refusal)
        if task.check:
            return public.task(room, room.tasks[task.key]) | {"note": check_running(task.check, caller.key)}
        return self._result(
            self.handoff.finish(task, "completed", by=caller.key, verified=bool(task.outputs))
        )

    def _result(self, task: Task) -> TaskRow:
        result = public.task(self.store.room, task)
        if not task.open and (dependents := [t for t in self.store.room.dependents(task) if t.open]):
            result["note"] = wording.next_step(task, dependents, authority.lead_of(self.store.room, task))
        return result
