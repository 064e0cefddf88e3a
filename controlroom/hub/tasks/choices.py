"""Acting on the answer to a choice that a rule raised about a task."""

from dataclasses import dataclass

from controlroom.hub.scheduler import Scheduler
from controlroom.hub.storage.store import Store
from controlroom.hub.tasks.handoff import Handoff
from controlroom.hub.tasks.verifier import Verifier
from controlroom.model.records import USER, Decision
from controlroom.rules import choices, wording


@dataclass
class TaskChoices:
    store: Store
    scheduler: Scheduler
    handoff: Handoff
    verifier: Verifier

    def settle(self, decision: Decision, option: str, reason: str = "") -> None:
        """Acts on the answer to a choice that a rule raised. Turning all options down ends the task."""
        task = self.store.room.tasks.get(decision.blocks[0])
        if task is None or not task.open:
            return
        outcome = choices.outcome(decision, option)
        added = f"\nThe user added: {reason}" if reason else ""
        if decision.cause == "confirm":
            if outcome == "start":
                self.store.update(task, confirm=False)
            else:
                why = "The user did not let it start" + (f": {reason}" if reason else "")
                self.handoff.cancel_chain(self.store.update(task, reason=why), by=USER)
            return
        task = self.store.update(task, tries=0, nudged_at=None)
        if outcome == "again" and task.owner in self.store.room.agents:
            text = (
                f"The user wants you to try task {wording.named(task)} again. The last time, {task.refusal}"
            )
            self.handoff.remind(task, task.owner, text + added)
        elif outcome == "accept" and task.team:
            self.scheduler.spawn(self.verifier.complete_native(task, verified=False))
        elif outcome == "accept":
            self.handoff.finish(
                self.store.update(task, reason="The user accepted it unverified"), "completed", by=USER
            )
        elif outcome == "fail" and not task.team:
            self.handoff.finish(self.store.update(task, reason=task.refusal + added), "failed", by=USER)
