"""Checking that a task is as complete as its owner says."""

import time
from dataclasses import dataclass

from controlroom.errors import Refused
from controlroom.host import paths, shell
from controlroom.host.processes import Process
from controlroom.hub.driver_table import DriverTable
from controlroom.hub.mail.outbox import Outbox
from controlroom.hub.project import Project
from controlroom.hub.storage import slow
from controlroom.hub.storage.store import Store
from controlroom.hub.tasks.files import TaskFiles
from controlroom.hub.tasks.handoff import Handoff
from controlroom.model.notes import Note
from controlroom.model.records import HUB, USER, Task
from controlroom.model.text import plain
from controlroom.rules import wording
from controlroom.rules.authority import lead_of
from controlroom.rules.choices import TRIES

OUTPUTS_VARIABLE = "CONTROLROOM_OUTPUTS"
OUTPUT_SHOWN = 2_500  # characters, from the end of what a check printed
_CHECK_PROCESS = Note[tuple[int, float]]("check")  # of a task: the id and start time of its running check


@dataclass
class Verifier:
    store: Store
    project: Project
    drivers: DriverTable
    outbox: Outbox
    files: TaskFiles
    handoff: Handoff

    def require_check(self, name: str) -> str:
        checks = self.project.config.checks
        if name not in checks:
            raise Refused(
                f"There is no check {name!r} in {paths.CONFIG_NAME}, as read at `up`. "
                f"A check goes by its name: {', '.join(checks) or 'none is defined'}"
            )
        return checks[name]

    def claim_done(self, task: Task, by: str) -> str | None:
        """Why a task is not complete, or None if its outputs count. Its check is then started."""
        if faults := self.files.faults(task):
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
        if not task.checking or state != task.marked_state:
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
        try:
            trouble = await self._run(task)
        except (Refused, OSError) as error:
            trouble = f"the check `{task.check}` could not be run: {error}"
        trouble = trouble or "; ".join(await slow.finish(lambda: self.files.faults(task)))
        latest = self.store.room.tasks.get(task.key)
        if latest is None or _terms(latest) != _terms(task):
            return
        if not self.store.room.info.up:  # `down` may have ended it. It is run again after `up`
            return
        task = latest
        if task.team and not trouble:
            try:
                await self.complete_native(task, verified=bool(task.outputs))
            except Refused as error:
                trouble = f"its check passed, but it could not be marked: {error}"
        with self.store.atomic():
            self.store.remember(_CHECK_PROCESS.of(task.key), None)
            if trouble:
                self._failed(self.store.update(task, checking=False, refusal=trouble))
            else:
                self._passed(task)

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

    async def _run(self, task: Task) -> str | None:
        note, limit = _CHECK_PROCESS.of(task.key), self.project.config.room.check_timeout
        if left_running := self.store.recall(note):
            await Process(*left_running).end(grace=1)

        def started(pid: int) -> None:
            if process := Process.find(pid):
                self.store.remember(note, (process.pid, process.started))
                self.store.commit()

        env = self.project.env | {
            OUTPUTS_VARIABLE: "\n".join(self.files.outputs(task)),
            paths.PROJECT_VARIABLE: str(self.project.path),
            paths.TOKEN_VARIABLE: "",  # it runs agents' code, which must not pass for the user
        }
        command, root = self.require_check(task.check or ""), self.files.root_of(task)
        code, output = await shell.run(command, cwd=root, env=env, timeout=limit, started=started)
        if code == 0:
            return None
        how = f"took over {limit:g} seconds" if code is None else f"failed with status {code}"
        return f"the check `{task.check}` {how}.\n{plain(output).strip()[-OUTPUT_SHOWN:]}".strip()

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
