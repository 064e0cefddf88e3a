"""What the user does about work that has stalled: the keys on the watchdog's alerts."""

from collections.abc import Awaitable
from dataclasses import dataclass

from controlroom.api import public
from controlroom.api.rows import TaskRow
from controlroom.api.tasks import CancelChain, CompleteTask, NudgeTask
from controlroom.errors import Refused
from controlroom.hub.callers import Caller
from controlroom.hub.mail.reach import require_reachable
from controlroom.hub.project import Project
from controlroom.hub.storage.store import Store
from controlroom.hub.tasks.files import TaskFiles
from controlroom.hub.tasks.handoff import Handoff, holds_on_completion
from controlroom.hub.tasks.verifier import Verifier, check_running
from controlroom.model import transitions
from controlroom.model.records import USER, Task


@dataclass
class TaskFixOperations:
    store: Store
    project: Project
    files: TaskFiles
    handoff: Handoff
    verifier: Verifier

    @NudgeTask.handler
    def nudge_task(self, caller: Caller, request: NudgeTask) -> str:
        room, task = self.store.room, self._open_task(request.id)
        if task.status == "pending" and (holds := room.holds(task)):
            raise Refused(f"Task {task.id} is blocked: it waits for {', '.join(holds)}")
        if task.status == "pending" and not task.team:
            self.project.require_up()
            raise Refused(f"Task {task.id} has not been handed out: {task.waiting or 'it is about to be'}")
        agent = room.agents.get(task.owner or "")
        if task.team and not (agent and agent.live):
            agent = next((a for a in room.agents.values() if a.leads == task.team), None)
        agent = require_reachable(room, agent)
        self.handoff.nudge(task, agent.key)
        return agent.name

    @CompleteTask.handler
    def complete_task(self, caller: Caller, request: CompleteTask) -> TaskRow | Awaitable[TaskRow]:
        task = self._open_task(request.id)
        # A team that is only watched names no check of ours.
        check = task.check if not task.team or self.store.room.info.up else None
        if not request.force:
            holds = [f"it waits for {hold}" for hold in holds_on_completion(self.store.room, task)]
            if faults := holds or self.verifier.faults(task):
                anyway = f"To accept it all the same: controlroom task complete {task.key} --force"
                raise Refused(f"Task {task.id} is not complete: {'; '.join(faults)}. {anyway}")
            if check:
                self.verifier.start_check(task, USER)
                return public.task(self.store.room, self.store.room.tasks[task.key]) | {
                    "note": check_running(check, USER)
                }
        verified = bool(task.outputs) and not request.force and not task.check
        if task.team:
            return self._complete_native(task, verified=verified)
        return public.task(
            self.store.room, self.handoff.finish(task, "completed", by=USER, verified=verified)
        )

    async def _complete_native(self, task: Task, *, verified: bool) -> TaskRow:
        await self.verifier.complete_native(task, verified=verified)
        return public.task(self.store.room, task) | {"status": "completed", "verified": verified}

    @CancelChain.handler
    def cancel_chain(self, caller: Caller, request: CancelChain) -> list[str]:
        return [task.id for task in self.handoff.cancel_chain(self.store.room.own_task(request.id), by=USER)]

    def _open_task(self, id: str) -> Task:
        task = self.store.room.find_task(id)
        transitions.require_open(task)
        return task
