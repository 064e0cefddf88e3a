"""What is done about a usage limit: going on after it, trying early, and moving its tasks to another CLI."""

import time
from dataclasses import dataclass

from controlroom.api.agents import StartAgent
from controlroom.api.usage import GoPastBudget, MoveWaitingTasks, TryNow
from controlroom.errors import Refused
from controlroom.hub.agents.operations import AgentOperations
from controlroom.hub.agents.supervisor import Supervisor
from controlroom.hub.callers import Caller
from controlroom.hub.storage.store import Store
from controlroom.hub.tasks.handoff import Handoff
from controlroom.hub.usage import budget
from controlroom.hub.usage.accounts import lift_limit
from controlroom.model.mail import is_users
from controlroom.model.records import HUB, USER, Agent, Task
from controlroom.rules import overloads, usage_limits, wording

_RESET = "The usage limit has reset."
_OVERLOAD = "The provider was overloaded or out of reach."
_CONTINUE = "Your last turn was cut short by that. Check what is already done, then continue."


@dataclass
class UsageLimits:
    store: Store
    handoff: Handoff
    supervisor: Supervisor
    agents: AgentOperations

    def go_on(self, key: str) -> None:
        """Its error is cleared in the step that sends the message, which is what makes this happen once."""
        agent = self.store.room.agents[key]
        if agent.error == "usage_limit":
            self.store.update(agent, error=None)
            self._tell_to_continue(agent, _RESET)
        elif agent.error in overloads.TEMPORARY_ERRORS:
            self.store.update(agent, error=None, retries=agent.retries + 1)
            self._tell_to_continue(agent, _OVERLOAD)
        if agent.limit_dialog:  # its mail starts it again, with its conversation
            self.supervisor.stop_soon(key, "idle")

    def _tell_to_continue(self, agent: Agent, cause: str) -> None:
        room, outbox = self.store.room, self.handoff.outbox
        under_way = room.task_index.under_way.get(agent.key, ())
        tasks = [task for task in under_way if task.team is None and not task.checking]
        if tasks:
            self.handoff.remind(tasks[0], agent.key, f"{cause} {wording.resume(tasks)}")
            for task in tasks:
                self.store.update(task, told_at=time.time())
        elif agent.role != "main":
            outbox.send(HUB, agent.key, "notice", f"{cause} {_CONTINUE}")
        elif not any(map(is_users, room.mail_index.woken.get(agent.key, ()))):
            # Only the user's channel wakes it.
            outbox.send(USER, agent.key, "answer", f"[controlroom] {cause} {_CONTINUE}", automatic=True)

    @TryNow.handler
    def try_now(self, caller: Caller, request: TryNow) -> None:
        self._require_limited(request.cli)
        lift_limit(self.store, request.cli)

    @GoPastBudget.handler
    def go_past_budget(self, caller: Caller, request: GoPastBudget) -> None:
        budget.note_answer(self.store, request.about, go_on=True)

    @MoveWaitingTasks.handler
    def move_waiting_tasks(self, caller: Caller, request: MoveWaitingTasks) -> list[str]:
        """Each owner's tasks go to one new worker, so that they keep their order."""
        room = self.store.room
        self._require_limited(request.cli)
        if room.info.template_clis.get(request.template) == request.cli:
            raise Refused(f"The template {request.template} is on that CLI too. Choose one on another")
        waiting = usage_limits.waiting_tasks(room, request.cli)
        if not waiting:
            raise Refused("No task waits for that limit")
        by_owner: dict[str | None, list[Task]] = {}
        for task in usage_limits.fit_for(room, request.template, waiting):
            by_owner.setdefault(task.owner, []).append(task)
        if not by_owner:
            raise Refused("The waiting tasks are done in worktrees. Choose a template with worktree = true")
        for key, tasks in by_owner.items():
            self._move(caller, tasks, room.agents.get(key or ""), request.template)
        return [task.id for tasks in by_owner.values() for task in tasks]

    def _move(self, caller: Caller, tasks: list[Task], owner: Agent | None, template: str) -> None:
        name = self.agents.start_worker(caller, StartAgent(template=template))["name"]
        for task in tasks:
            moved = self.handoff.put_back(task, by=USER, why=f"was given to {name}", owner=name)
            # Work on a branch comes along. Any other stays in a folder that the two may not share.
            if owner and task.status == "in_progress" and moved.handover and not task.into:
                self.store.update(moved, handover=f"{moved.handover}\nIt worked in {owner.cwd}.")
        if owner is None or owner.role != "worker":
            return
        self.store.update(self.store.room.agents[name], parent=owner.parent)
        if owner.error == "usage_limit" and owner.key not in self.store.room.mail_index.owing:
            self.store.update(owner, error=None)  # it has nothing left to go on with

    def _require_limited(self, cli: str) -> None:
        account = self.store.room.accounts.get(cli)
        if account is None or not account.limited:
            raise Refused(f"{account.title if account else cli} is not at a usage limit")
