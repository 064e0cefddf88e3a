"""The hub's own worktree, in which a merge is made and checked."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypedDict

from controlroom.errors import Refused
from controlroom.host import merging, preparing
from controlroom.host.git import Checkout
from controlroom.hub.project import Project
from controlroom.hub.storage.store import Store
from controlroom.hub.tasks.checks import CheckRunner
from controlroom.hub.worktrees import work
from controlroom.hub.worktrees.repository import Repository
from controlroom.hub.worktrees.setup import copy_ignored_outputs, run_setup
from controlroom.hub.worktrees.slots import Slots
from controlroom.model.notes import Note
from controlroom.model.records import Task
from controlroom.rules import change_wording


class _Prepared(TypedDict):
    setups: list[str]  # the commands that have run there
    leftovers: list[str]  # the untracked files from them


_PREPARED = Note[_Prepared]("workbench")
_CHECK = "merge"  # in place of a task's key, for the check that runs here


@dataclass
class Workbench:
    store: Store
    project: Project
    repository: Repository
    slots: Slots
    checks: CheckRunner
    # One thread, so that the git of a landing that was called off has ended before the next one's begins.
    _thread: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1), init=False)

    async def run[*Arguments, Result](
        self, job: Callable[[*Arguments], Result], *given: *Arguments
    ) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._thread, job, *given)

    async def open(self, main: Checkout, commit: str) -> Checkout:
        """The worktree at that commit. What a check left is cleared away when the merge is checked out."""
        tree = await self._make(main, commit)
        await self.run(preparing.move, tree, commit)
        return tree

    async def make_early(self, main: Checkout, commit: str) -> None:
        """The first checkout is slow, so it is done while the first change is being read."""
        with suppress(Refused):  # the landing says what is wrong
            await self._make(main, commit)

    async def _make(self, main: Checkout, commit: str) -> Checkout:
        root = self.slots.folder / "merge"
        if await self.run(preparing.is_usable, main, root):
            return main.linked(root)
        self.store.remember(_PREPARED, None)
        return await self.run(preparing.own_worktree, main, root, commit)

    async def check_out(self, tree: Checkout, commit: str) -> None:
        await self.run(preparing.reset, tree, commit, set(self._prepared()["leftovers"]))

    async def prepare(self, main: Checkout, tree: Checkout, task: Task) -> None:
        """Gives the worktree what the owner's slot was given."""
        await self.run(preparing.copy_included, main, self.project.path, tree)
        setup = self._setup_of(task)
        if setup and setup not in self._prepared()["setups"]:
            await self.check_out(tree, "HEAD")
            await self._set_up(main, tree, setup)

    async def commit(self, tree: Checkout, merged: merging.Merge, task: Task) -> str:
        """The merge as a commit. It is checked out, which also keeps it from `git gc`."""
        commit = await self.run(merging.commit, tree, merged, change_wording.merge_message(task))
        await self.check_out(tree, commit)
        return commit

    async def judge(self, main: Checkout, tree: Checkout, task: Task, check: str, commit: str) -> str | None:
        """How the check fails on the merge, if it does. The merge may need more than the last setup gave."""
        blockers = self.store.room.blockers(task)
        await self.run(copy_ignored_outputs, main, self.project.path, [*blockers, task], tree)
        failure = await self.check(main, tree, task, check)
        setup = self._setup_of(task)
        if failure and setup:
            await self.check_out(tree, commit)
            with suppress(Refused):  # then the first verdict stands
                await self._set_up(main, tree, setup)
                return await self.check(main, tree, task, check)
        return failure

    async def check(self, main: Checkout, tree: Checkout, task: Task, check: str) -> str | None:
        folder = self.repository.project_in(main, tree)
        outputs = [str(folder / path) for path in task.outputs]
        return await self.checks.run(check, _CHECK, folder, outputs, str(tree.root))

    async def _set_up(self, main: Checkout, tree: Checkout, setup: str) -> None:
        await run_setup(self.project, setup, tree, self.repository.project_in(main, tree))
        leftovers = await self.run(work.untracked, tree)
        setups = list(dict.fromkeys([*self._prepared()["setups"], setup]))
        self.store.remember(_PREPARED, _Prepared(setups=setups, leftovers=list(leftovers)))

    def _setup_of(self, task: Task) -> str | None:
        with suppress(Refused, KeyError):  # its owner is no longer in the config
            return self.project.spec(self.store.room.agents[task.owner or ""]).setup
        return None

    def _prepared(self) -> _Prepared:
        return self.store.recall(_PREPARED) or _Prepared(setups=[], leftovers=[])
