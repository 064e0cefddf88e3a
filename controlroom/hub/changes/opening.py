"""What is settled about git as the room comes up: the target, and the commits that no task has handed in."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace

from controlroom.errors import Refused
from controlroom.host import branches, paths
from controlroom.host.git import Checkout
from controlroom.hub.changes.hand_in import HandIn
from controlroom.hub.changes.rounds import Rounds
from controlroom.hub.project import Project
from controlroom.hub.storage.store import Store
from controlroom.hub.worktrees.repository import Repository
from controlroom.hub.worktrees.slots import Slot, Slots
from controlroom.model.notes import Note
from controlroom.model.records import Agent
lazy from controlroom.config import Config

_TASKS_HAVE_BRANCHES = Note[bool]("task_branches")


@dataclass
class Opening:
    store: Store
    project: Project
    repository: Repository
    slots: Slots
    rounds: Rounds
    hand_in: HandIn

    def require_target(self, config: Config, env: dict[str, str]) -> None:
        """This blocks."""
        into = config.merge.into
        if into and not Checkout.find(self.project.path, env).tip(into):
            raise Refused(f"{paths.CONFIG_NAME}: merge.into: the repository has no branch {into!r}")

    async def up(self, *, was_up: bool) -> None:
        if not was_up:
            self.repository.forget_target()
        config = self.project.config
        if any(spec.worktree for spec in (*config.agents.values(), *config.templates.values())):
            with suppress(Refused):  # an agent that needs the repository says what is wrong with it
                await self.repository.target(await asyncio.to_thread(self.repository.open))
        await self.take_over()
        await self._unpin_merged()

    async def _unpin_merged(self) -> None:
        """A slot that is still on a task's branch needs its pins, which tell that its work was handed in."""
        in_slots = {slot.task for slot in self.slots.all()}
        spare: set[str] = set()
        needed: set[str] = set()
        for task in self.store.room.tasks.values():
            pins = spare if task.merge == "merged" and task.key not in in_slots else needed
            for round in self.rounds.of(task):
                pins.update((round["commit"], round["base"]))
        if spare - needed:
            with suppress(Refused):  # it is tried again at the next `up`
                await asyncio.to_thread(lambda: self.repository.open().unpin(spare - needed))

    async def take_over(self) -> None:
        """Release 0.1.0 had one branch for all of an agent's tasks. What is unmerged there is reviewed."""
        if self.store.recall(_TASKS_HAVE_BRANCHES):
            return
        with suppress(Refused):  # it is tried again at the next `up`
            for slot in self.slots.all():
                agent = self.store.room.agents.get(slot.owner or "")
                if agent and slot.branch and not slot.task:
                    await self._take_over(slot, agent)
            self.store.remember(_TASKS_HAVE_BRANCHES, True)

    async def _take_over(self, slot: Slot, agent: Agent) -> None:
        main = await asyncio.to_thread(self.repository.open)
        into = await self.repository.target_of(main, agent)
        tasks = [
            self.store.update(task, worktree=slot.root)
            for task in list(self.store.room.tasks.values())
            if task.branch == slot.branch
        ]
        under_way = [task for task in tasks if task.status == "in_progress"]
        for task in under_way:  # the commits so far are handed in with it
            self.store.update(task, into=into)
            self.slots.save(replace(slot, task=task.key))
        if under_way:
            return
        own = slot.branch or ""
        if tip := await asyncio.to_thread(branches.stray_tip, main, f"refs/heads/{own}", into, [own]):
            completed = [task for task in tasks if task.status == "completed"]
            latest = max(completed, key=lambda task: task.finished_at or 0, default=None)
            await self.hand_in.adopt(main, agent, tip, into, latest)
