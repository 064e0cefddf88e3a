"""Putting an agent's slot on the branch of the task that it is about to get."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from controlroom.errors import Refused
from controlroom.host import branches, merging
from controlroom.host.git import Checkout
from controlroom.hub.changes.hand_in import HandIn
from controlroom.hub.changes.rounds import STARTED_FROM, Rounds
from controlroom.hub.project import Project
from controlroom.hub.storage.store import Store
from controlroom.hub.worktrees import work
from controlroom.hub.worktrees.repository import Repository, require_tip
from controlroom.hub.worktrees.setup import copy_ignored_outputs
from controlroom.hub.worktrees.slots import Slot, Slots
from controlroom.model.records import Agent, Task


@dataclass
class TaskBranches:
    store: Store
    project: Project
    repository: Repository
    slots: Slots
    rounds: Rounds
    hand_in: HandIn

    async def start(self, task: Task, agent: Agent) -> None:
        """Refuses with what the task has to wait for. Each step can be repeated after a crash."""
        async with self.slots.locks[agent.key]:
            slot = self.slots.of_agent(agent.key)
            if slot is None:
                raise Refused(f"{agent.name} has lost its worktree. Stop and resume it")
            main = await asyncio.to_thread(self.repository.open)
            tree = await asyncio.to_thread(main.linked, Path(slot.root))
            into = await self.repository.target_of(main, agent)
            if task.into and not branches.is_ours(task.into) and not branches.is_ours(into):
                into = task.into if await asyncio.to_thread(main.tip, task.into) else into
            await self._free_agents_branch(main, agent)
            task = self.store.room.tasks[task.key]
            if not task.into or task.branch != slot.branch:
                await self._leave(main, tree, slot, agent, into)
            await self._enter(main, tree, slot, task, agent, into)

    async def _free_agents_branch(self, main: Checkout, agent: Agent) -> None:
        """A task that was begun before tasks had branches gets one, since its owner's is about to move."""
        own = branches.of_agent(agent.name)
        for task in [task for task in self.store.room.tasks.values() if task.into and task.branch == own]:
            branch = await asyncio.to_thread(branches.name_for, main, task.id, task.subject)
            await asyncio.to_thread(branches.create, main, branch, f"refs/heads/{own}")
            self.store.update(task, branch=branch)

    async def _leave(self, main: Checkout, tree: Checkout, slot: Slot, agent: Agent, into: str) -> None:
        """Sees to it that nothing in the slot is lost, or passes for part of the next task."""
        if operation := tree.under_way():
            raise Refused(f"the worktree of {agent.name} has an unfinished {operation}")
        before = self.store.room.tasks.get(slot.task or "")
        unfinished = before and (before.status != "completed" or before.branch != slot.branch)
        if unfinished:
            await self._commit_leftovers(tree, slot)
        own = [slot.branch or "", branches.of_agent(agent.name)]
        for name in ["HEAD"] if unfinished else [f"refs/heads/{slot.branch}", "HEAD"]:
            ignoring = [] if name == "HEAD" else own
            if tip := await asyncio.to_thread(branches.stray_tip, tree, name, into, ignoring):
                await self.hand_in.adopt(main, agent, tip, into, None)

    async def _commit_leftovers(self, tree: Checkout, slot: Slot) -> None:
        """What was begun for a task and not committed goes onto that task's branch."""
        paths = await asyncio.to_thread(work.uncommitted, tree, slot)
        if not paths:
            return
        owner = self.store.room.agents.get(slot.owner or "")
        if owner and owner.status in ("working", "waiting"):
            raise Refused(f"{owner.name} is still at work on the files of task {slot.task}")
        message = f"Unfinished work on task {slot.task}"
        await asyncio.to_thread(branches.commit_files, tree, slot.branch, paths, message)

    async def _enter(
        self, main: Checkout, tree: Checkout, slot: Slot, task: Task, agent: Agent, into: str
    ) -> None:
        blockers = [blocker for blocker in self.store.room.blockers(task) if blocker.merge != "dropped"]
        beneath = [b for b in blockers if b.commit and (b.awaits_merge or b.into != into)]
        target = await asyncio.to_thread(require_tip, main, into)
        start = await asyncio.to_thread(_start_from, main, target, [b.commit or "" for b in beneath])
        so_far = await self._work_so_far(main, slot, task, start)
        branch = await self._branch_for(main, tree, task)
        if self.store.room.tasks[task.key].status != "pending":
            return
        if so_far is None:
            self.store.remember(STARTED_FROM.of(task.key), target)
            # Files are written as they are checked out, which is no work on this task.
            self.store.update(task, first_dispatched_at=None, built_on=[blocker.id for blocker in beneath])
        await asyncio.to_thread(_switch, tree, so_far or start, branch, branches.of_agent(agent.name))
        await asyncio.to_thread(copy_ignored_outputs, main, self.project.path, blockers, tree)
        with self.store.atomic():
            if self.store.room.tasks[task.key].status == "pending":
                self.store.update(task, branch=branch, into=into, worktree=slot.root)
            self.slots.save(replace(slot, branch=branch, task=task.key))
            self.store.update(agent, branch=branch)
            for other in list(self.store.room.tasks.values()):
                if other.into == branches.of_agent(agent.name) and (other.open or other.awaits_merge):
                    self.store.update(other, into=branch)

    async def _work_so_far(self, main: Checkout, slot: Slot, task: Task, start: str) -> str | None:
        """The commit that a task goes on from, if it has been worked on."""
        if not task.into or not task.branch:
            return None
        holder = self.slots.on_branch(task.branch)
        if holder and holder.root != slot.root:
            with suppress(Refused):  # the new owner then starts from what is committed
                theirs = await asyncio.to_thread(main.linked, Path(holder.root))
                if not theirs.under_way():
                    await self._commit_leftovers(theirs, holder)
        rounds = self.rounds.of(task)
        tip = await asyncio.to_thread(main.tip, task.branch) or (rounds[-1]["commit"] if rounds else None)
        own_commits = await asyncio.to_thread(main.unmerged, tip or start, start)
        if own_commits:
            return tip
        if holder and holder.root == slot.root:
            tree = await asyncio.to_thread(main.linked, Path(slot.root))
            return tip if await asyncio.to_thread(work.uncommitted, tree, slot) else None
        return None

    async def _branch_for(self, main: Checkout, tree: Checkout, task: Task) -> str:
        """A task keeps its branch, unless another worktree is on it."""
        if task.into and task.branch:
            holders = await asyncio.to_thread(branches.checkouts_of, main, task.branch)
            if all(holder.root == tree.root for holder in holders):
                return task.branch
        return await asyncio.to_thread(branches.name_for, main, task.id, task.subject)


def _start_from(main: Checkout, target: str, beneath: list[str]) -> str:
    """The target with these changes on top. If it conflicts with them, their owners will see to that."""
    message = "Bring in the changes that this task builds on"
    start = merging.stack(main, [target, *beneath], message) or merging.stack(main, beneath, message)
    if start is None:
        raise Refused(
            "the changes that it comes after conflict with each other. It starts once they have landed"
        )
    return start


def _switch(tree: Checkout, commit: str, branch: str, alias: str) -> None:
    branches.settle(tree, alias)
    if (tree.branch(), tree.commit()) != (branch, commit) and not tree.under_way():
        tree.switch(commit, branch)
    branches.point(tree, alias, branch)
