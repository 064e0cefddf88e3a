"""The worktree pool: a slot and a branch for each agent that asks for them. Neither is ever removed."""

import asyncio
import os
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from controlroom.errors import Refused
from controlroom.host import branches, preparing
from controlroom.host.git import Checkout
from controlroom.hub.details import with_details
from controlroom.hub.project import Project
from controlroom.hub.scheduler import Scheduler
from controlroom.hub.storage.store import Store
from controlroom.hub.worktrees import work
from controlroom.hub.worktrees.repository import Repository
from controlroom.hub.worktrees.setup import outputs_in, run_setup
from controlroom.hub.worktrees.slots import Slot, Slots, variables
from controlroom.model.notes import Note
from controlroom.model.records import Agent
lazy from controlroom.config import Template

DIFF_LIMIT = 1 << 20
_OUR_BRANCH = Note[bool]("branch")  # of each agent's branch that this room made


@dataclass(frozen=True, slots=True)
class Placement:
    cwd: str
    writable: list[str]
    project: Path  # the project's folder, inside the slot
    env: dict[str, str]


@dataclass
class WorktreePool:
    store: Store
    project: Project
    scheduler: Scheduler
    repository: Repository
    slots: Slots
    _choosing: asyncio.Lock = field(default_factory=asyncio.Lock, init=False)

    async def place(self, agent: Agent, spec: Template) -> Placement:
        """The agent's own slot, else a clean and merged one, else a new one."""
        try:
            main, head = await self._project()
        except Refused as error:
            raise Refused(f"worktree = true needs a git repository: {error}") from None
        folder = self.project.folder_of(spec)
        if not folder.is_relative_to(main.root):
            raise Refused(f"{folder} is outside the repository, so no worktree holds it")
        async with self.slots.locks[agent.key]:
            async with self._choosing:
                await self._require_own_branch(main, branches.of_agent(agent.name))
                slot = await self._choose(agent, main, head)
            tree = await asyncio.to_thread(main.linked, Path(slot.root))
            if slot.ready:
                slot = await self._catch_up(agent, slot, tree, head)
            else:
                slot = await self._prepare(agent, spec, slot, main, tree, head)
            self.store.update(agent, worktree=slot.root, branch=slot.branch)
        self.scheduler.spawn(self.refresh(agent))
        cwd = tree.root / folder.relative_to(main.root)
        if not cwd.is_dir():
            raise Refused(f"{folder} is not committed, so its worktree lacks it")
        writable = list(map(str, tree.needed_to_commit(branches.FOLDER)))
        return Placement(str(cwd), writable, self.repository.project_in(main, tree), variables(slot.root))

    def refresh_soon(self, agent: Agent) -> None:
        if agent.worktree:
            self.scheduler.spawn(self.refresh(agent))

    async def refresh(self, agent: Agent) -> None:
        """Brings the commits ahead and the changed files in its details up to date."""
        if (slot := self.slots.of_agent(agent.key)) is None:
            return
        try:
            main, head = await self._project()
            details = await asyncio.to_thread(work.details, main, head, slot)
        except Refused as error:
            details = work.trouble(error)
        if agent.key in self.store.room.agents and self.slots.of_agent(agent.key) == slot:
            self.store.put(with_details(self.store.room.agents[agent.key], details))

    async def kept(self) -> list[str]:
        """A line for each slot that holds work."""

        async def line(slot: Slot) -> str | None:
            try:
                main, head = await self._project()
                held = str(await asyncio.to_thread(work.all_work, main, head, slot, self._outputs_of(slot)))
            except Refused as error:
                held = f"it cannot be checked ({error})"
            whose = branches.of_agent(slot.owner) if slot.owner else "no agent"
            return f"{slot.root} ({whose}): {held}" if held else None

        lines = await asyncio.gather(*(line(slot) for slot in self.slots.all() if os.path.isdir(slot.root)))
        return list(filter(None, lines))

    async def diff(self, agent: Agent) -> str:
        """All that an agent has done in its slot, committed or not."""
        if (slot := self.slots.of_agent(agent.key)) is None:
            raise Refused(f"{agent.name} has no worktree")
        main, head = await self._project()

        def read() -> str:
            tree = main.linked(Path(slot.root))
            return tree.diff(head, [path for path, new in work.uncommitted(tree, slot).items() if new])

        text = await asyncio.to_thread(read)
        if len(text) <= DIFF_LIMIT:
            return text
        return f"{text[:DIFF_LIMIT]}\n(Cut here. The rest is in {slot.root})\n"

    async def _project(self) -> tuple[Checkout, str]:
        main = await asyncio.to_thread(self.repository.open)
        return main, await self.repository.head(main)

    async def _require_own_branch(self, main: Checkout, branch: str) -> None:
        tip = await asyncio.to_thread(main.tip, branch)
        if tip and not self.store.recall(_OUR_BRANCH.of(branch)):
            raise Refused(
                f"The branch {branch} already exists: rename or delete it, or use another agent name"
            )

    async def _choose(self, agent: Agent, main: Checkout, head: str) -> Slot:
        slot = self.slots.of_agent(agent.key)
        if slot and os.path.isdir(slot.root):
            return slot
        if slot is None:
            slot = await self._vacant(main, head) or self.slots.new()
            if slot.owner and slot.owner in self.store.room.agents:
                before = with_details(self.store.room.agents[slot.owner], dict.fromkeys(work.LABELS))
                self.store.update(before, details=before.details, worktree=None, branch=None)
            slot = replace(slot, owner=agent.key, branch=branches.of_agent(agent.name), task=None)
        if not os.path.isdir(slot.root):
            slot = replace(slot, setup=None, leftovers={})
            await asyncio.to_thread(main.add_worktree, Path(slot.root), head)
        return self.slots.save(replace(slot, ready=False))

    async def _vacant(self, main: Checkout, head: str) -> Slot | None:
        for slot in self.slots.all():
            if not self._spare(slot):
                continue
            task = self.store.room.tasks.get(slot.task or "")
            settled = task.commit if task and not task.awaits_merge else None
            if await asyncio.to_thread(_vacate, main, head, slot, self._outputs_of(slot), settled):
                return slot
        return None

    def _spare(self, slot: Slot) -> bool:
        """Whether nothing suggests that its owner will be back."""
        room = self.store.room
        owner = room.agents.get(slot.owner or "")
        if owner is None:
            return True
        return (
            owner.status == "stopped"
            and owner.template is not None
            and not owner.pinned
            and not any((t.open or t.awaits_merge) and t.owner == owner.key for t in room.tasks.values())
            and not any(mail.to == owner.key and mail.state != "held" for mail in room.messages.values())
        )

    async def _prepare(
        self, agent: Agent, spec: Template, slot: Slot, main: Checkout, tree: Checkout, head: str
    ) -> Slot:
        """The setup runs while the slot is at the target, so that no agent has written what it runs."""
        await asyncio.to_thread(tree.switch, head)
        await asyncio.to_thread(preparing.copy_included, main, self.project.path, tree)
        if spec.setup and spec.setup != slot.setup:
            await self._set_up(agent, spec.setup, tree, self.repository.project_in(main, tree))
            leftovers = await asyncio.to_thread(work.untracked, tree)
            slot = self.slots.save(replace(slot, setup=spec.setup, leftovers=leftovers))
        self.store.remember(_OUR_BRANCH.of(branches.of_agent(agent.name)), True)
        await asyncio.to_thread(_check_out, tree, slot.branch or "", head, self._leads_branch(agent))
        return self.slots.save(replace(slot, ready=True))

    async def _catch_up(self, agent: Agent, slot: Slot, tree: Checkout, head: str) -> Slot:
        """An agent that resumes with no task and no work starts from where a new one would."""
        task = self.store.room.tasks.get(slot.task or "")
        if task and (task.open or task.awaits_merge):
            return slot
        if await asyncio.to_thread(work.survey, tree, head, slot):
            return slot
        own = branches.of_agent(agent.name)
        with suppress(Refused):  # it can as well go on from where it was
            await asyncio.to_thread(_check_out, tree, own, head, self._leads_branch(agent))
            return self.slots.save(replace(slot, branch=own, task=None))
        return slot

    def _leads_branch(self, agent: Agent) -> str | None:
        lead = self.store.room.agents.get(agent.parent or "")
        return lead.branch if lead else None

    async def _set_up(self, agent: Agent, command: str, tree: Checkout, cwd: Path) -> None:
        room = self.store.room
        running = asyncio.create_task(run_setup(self.project, command, tree, cwd))
        stopped = asyncio.create_task(
            self.scheduler.until(lambda: room.agents[agent.key].stopping or not room.info.up)
        )
        stopped.add_done_callback(lambda _: running.cancel())
        self.store.update(agent, why="running its setup")
        try:
            await asyncio.wait([running])
        finally:
            stopped.cancel()
        if running.cancelled():
            raise Refused("it was stopped during its setup")
        self.store.update(agent, why="")
        running.result()

    def _outputs_of(self, slot: Slot) -> list[Path]:
        """The outputs of the tasks that were handed out in a slot."""
        tasks = [task for task in self.store.room.tasks.values() if task.worktree == slot.root]
        return outputs_in(self.project.path, tasks)


def _vacate(main: Checkout, head: str, slot: Slot, outputs: list[Path], settled: str | None) -> bool:
    """Moves a slot off its branch, unless it may hold work. The commit `settled` was merged or dropped."""
    try:
        tree = main.linked(Path(slot.root))
        if (tree.private / "modules").exists():  # submodules are not looked into
            return False
        at_settled = settled and tree.commit() == settled
        if work.all_work(main, settled if settled and at_settled else head, slot, outputs):
            return False
        if slot.owner:
            branches.settle(tree, branches.of_agent(slot.owner))
        tree.switch(head)
    except Refused:
        return False
    return True


def _check_out(tree: Checkout, branch: str, head: str, leads: str | None) -> None:
    """A branch starts from its lead's, or from the target. One with unmerged work stays as it is."""
    branches.settle(tree, branch)
    if (tip := tree.tip(branch)) and tree.unmerged(tip, head):
        tree.switch(tip, branch)
    else:
        tree.switch((leads and tree.tip(leads)) or head, branch)
