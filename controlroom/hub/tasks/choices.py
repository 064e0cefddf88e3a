"""Acting on the answer to a choice that a rule raised about a task."""

from dataclasses import dataclass

from controlroom.hub.scheduler import Scheduler
from controlroom.hub.storage.store import Store
from controlroom.hub.tasks.handoff import Handoff
from controlroom.hub.tasks.verifier import Verifier
from controlroom.hub.usage.budget import note_answer
from controlroom.model.records import HUB, USER, Decision, Task
from controlroom.rules import budget, choices, wording
from controlroom.rules.authority import lead_of


@dataclass
class TaskChoices:
    store: Store
    scheduler: Scheduler
    handoff: Handoff
    verifier: Verifier

    def settle(self, decision: Decision, option: str, reason: str = "") -> None:
        """Acts on the answer to a choice that a rule raised. Turning all options down ends the task."""
        if decision.cause == "budget":
            note_answer(self.store, decision.ref or "", go_on=option == budget.GO_ON)
            return
        task = self.store.room.tasks.get(decision.blocks[0])
        if task is None or not task.open:
            return
        outcome = choices.outcome(decision, option)
        if decision.cause == "confirm":
            if outcome == "start":
                self.store.update(task, confirm=False, users_note=reason)
            else:
                why = "The user did not let it start" + (f": {reason}" if reason else "")
                self.handoff.cancel_chain(self.store.update(task, reason=why), by=USER)
                self._pass_on(task, lead_of(self.store.room, task), reason)
            return
        task = self.store.update(task, tries=0, nudged_at=None)
        if outcome == "again" and task.owner in self.store.room.agents:
            text = (
                f"The user wants you to try task {wording.named(task)} again. The last time, {task.refusal}"
            )
            self.handoff.outbox.send(HUB, task.owner, "fyi" if reason else "notice", text, task=task.key)
        elif outcome == "accept" and task.team:
            self.scheduler.spawn(self.verifier.complete_native(task, verified=False))
        elif outcome == "accept":
            self.handoff.finish(
                self.store.update(task, reason="The user accepted it unverified"), "completed", by=USER
            )
        elif outcome == "fail" and not task.team:
            added = f"\nThe user added: {reason}" if reason else ""
            self.handoff.finish(self.store.update(task, reason=task.refusal + added), "failed", by=USER)
        goes_on = outcome == "again" or task.team is not None
        self._pass_on(task, task.owner if goes_on else lead_of(self.store.room, task), reason)

    def _pass_on(self, task: Task, agent: str | None, note: str) -> None:
        if note and agent and agent in self.store.room.agents:
            self.handoff.pass_on_note(task, agent, note)
