"""Checking that a task is as complete as its owner says."""

import time
from dataclasses import dataclass

from controlroom.errors import Refused
from controlroom.hub.changes.hand_in import HandIn
from controlroom.hub.driver_table import DriverTable
from controlroom.hub.mail.outbox import Outbox
from controlroom.hub.project import Project
from controlroom.hub.storage import slow
from controlroom.hub.storage.store import Store
from controlroom.hub.tasks.checks import CheckRunner
from controlroom.hub.tasks.files import TaskFiles
from controlroom.hub.tasks.handoff import Handoff
from controlroom.model.notes import Note
from controlroom.model.records import HUB, USER, Task
from controlroom.rules import wording
from controlroom.rules.authority import lead_of
from controlroom.rules.choices import TRIES

_MARKED_COMMIT = Note[str]("marked_commit")  # of a task: the one that its check is judging


@dataclass
class Verifier:
    store: Store
    project: Project
    drivers: DriverTable
    outbox: Outbox
    files: TaskFiles
    handoff: Handoff
    checks: CheckRunner
    hand_in: HandIn

    def require_check(self, name: str) -> str:
        return self.checks.require(name)

    def faults(self, task: Task) -> list[str]:
        """What keeps a task from being complete, its check aside."""
        return self.files.faults(task) or self.hand_in.faults(task)

    def claim_done(self, task: Task, by: str) -> str | None:
        """Why a task is not complete, or None if its outputs count. Its check is then started."""
        if faults := self.faults(task):
            return self._refuse(task, "; ".join(faults), by)
        if task.check:
            self.start_check(task, by)
        return None

    def start_check(self, task: Task, by: str) -> None:
        """The rules run the check of every task that is marked so."""
        if by == USER:  # an agent that is caught by `down` keeps its claim, for after the next `up`
            self.project.require_up()
        self.require_check(task.check or "")
        # Asking again does not start it over, unless what it is judging has changed.
        state = self.files.state_of_outputs(task)
        if self._has_new_commit(task) or not task.checking or state != task.marked_state:
            self.store.update(task, marked_at=time.time(), marked_state=state)
        self.store.update(task, checking=True, marked_by=by, waiting="")

    async def gate_native(self, task: str, outputs: list[str], check: str | None) -> str | None:
        """Why a native task may not be marked complete yet. After a check that passes, the hub marks it."""

        def step() -> str | None:
            if task not in self.store.room.tasks:
                return None
            with self.store.atomic():
                found = self.store.update(self.store.room.tasks[task], outputs=outputs, check=check)
                if refusal := self.claim_done(found, found.owner or HUB):
                    return refusal
                if check:
                    return (
                        f"{check_running(check, HUB)}, and if it passes the task is marked completed for you"
                    )
                self.store.update(found, verified=bool(outputs))
                return None

        try:
            return await slow.finish(step)
        except Refused as error:
            return str(error)

    async def complete_native(self, task: Task, *, verified: bool) -> None:
        for source in self.drivers.sources:
            if await source.complete_task(task):
                if task.key in self.store.room.tasks:
                    self.store.update(task, verified=verified, checking=False)
                return
        raise Refused(f"The task list of {task.team} is gone")

    async def run_check(self, task: Task) -> None:
        """Runs a task's check and acts on the verdict. Until then `checking` is set, for a new hub to see."""
        trouble = await self._run(task)
        if task.team:
            trouble = trouble or "; ".join(await slow.finish(lambda: self.faults(task)))
            if not trouble and self._still_checking(task):
                try:
                    await self.complete_native(task, verified=bool(task.outputs))
                except Refused as error:
                    trouble = f"its check passed, but it could not be marked: {error}"
                else:
                    with self.store.atomic():
                        self._passed(task)
                    return
        await slow.finish(lambda: self._conclude(task, trouble))

    async def _run(self, task: Task) -> str | None:
        root, outputs = self.files.root_of(task), self.files.outputs(task)
        try:
            trouble = await self.checks.run(task.check or "", task.key, root, outputs, task.worktree)
            await self.hand_in.disregard_untracked(task)
        except (Refused, OSError) as error:
            return f"the check `{task.check}` could not be run: {error}"
        return trouble

    def _still_checking(self, task: Task) -> bool:
        """A check that `down` may have ended has no verdict. It is run again after `up`."""
        latest = self.store.room.tasks.get(task.key)
        return latest is not None and _terms(latest) == _terms(task) and self.store.room.info.up

    def _conclude(self, checked: Task, trouble: str | None) -> None:
        if not self._still_checking(checked):
            return
        task = self.store.room.tasks[checked.key]
        try:
            with self.store.atomic():
                if trouble := trouble or "; ".join(self.faults(task)):
                    self._failed(self.store.update(task, checking=False, refusal=trouble))
                elif self._has_new_commit(task):
                    self.store.update(task, marked_at=time.time())
                else:
                    self._passed(task)
        except Refused as error:
            self._failed(self.store.update(task, checking=False, refusal=str(error)))

    def _has_new_commit(self, task: Task) -> bool:
        """Whether its branch has moved since this was last asked."""
        tip, before = self.hand_in.tip(task), self.store.recall(_MARKED_COMMIT.of(task.key))
        self.store.remember(_MARKED_COMMIT.of(task.key), tip)
        return tip != before

    def _concerned(self, task: Task) -> list[str]:
        """The agents that hear a verdict: whoever asked for it, and an owner that has had the task."""
        owner = task.owner if task.team or task.status == "in_progress" else None
        return [
            key for key in dict.fromkeys([owner, task.marked_by]) if key and key in self.store.room.agents
        ]

    def _failed(self, task: Task) -> None:
        verdict, concerned = self._refuse(task, task.refusal, task.marked_by or HUB), self._concerned(task)
        for key in concerned:
            also = f" {task.owner} has been told the same." if key != concerned[0] else ""
            self.handoff.remind(task, key, verdict + also)
        if not concerned and task.marked_by != USER and (lead := lead_of(self.store.room, task)):
            self.handoff.remind(task, lead, verdict)

    def _passed(self, task: Task) -> None:
        room = self.store.room
        if not task.team:
            self.handoff.finish(task, "completed", by=HUB, verified=bool(task.outputs))
        verdict = f"The check `{task.check}` passed, so task {wording.named(task)} is completed."
        for key in self._concerned(task):
            wake = key in room.mail_index.owing and key not in room.mail_index.woken
            if wake or task.team or key != lead_of(room, task):  # a lead has had the outcome
                self.outbox.send(HUB, key, "notice" if wake else "fyi", verdict, task=task.key)

    def _refuse(self, task: Task, trouble: str, by: str) -> str:
        text = f"Task {task.id} is not complete: {trouble}"
        if by == USER:
            return text
        task = self.store.update(task, tries=task.tries + 1, refusal=trouble, marked_by=by)
        advice = (
            "The user is being asked what to do" if task.tries >= TRIES else "Put that right and try again"
        )
        return text + ("\n" if "\n" in text or text.endswith(".") else ". ") + f"It stays open. {advice}."


def check_running(check: str, by: str) -> str:
    """What to tell whoever set a check off."""
    how = "If it fails, you get an alert" if by == USER else "End your turn: its verdict comes as a message"
    return f"The check `{check}` is running. {how}"


def _terms(task: Task) -> object:
    """A verdict holds only while these are what they were when the check began."""
    return task.checking, task.open, task.attempt, task.marked_at, task.check, task.outputs
