"""Taking a task's commit as its change. What reads git goes through `slow`."""

import asyncio
import time
from dataclasses import dataclass, replace
from pathlib import Path

from controlroom.errors import Refused
from controlroom.host import branches, merging
from controlroom.host.git import Checkout, readable
from controlroom.hub.changes.rounds import REVISION, Round, Rounds
from controlroom.hub.project import Project
from controlroom.hub.storage import slow
from controlroom.hub.storage.store import Store
from controlroom.hub.worktrees import work
from controlroom.hub.worktrees.repository import Repository
from controlroom.hub.worktrees.slots import Slot, Slots
from controlroom.model.records import USER, Agent, Task
from controlroom.rules import change_wording, wording


@dataclass(frozen=True, slots=True)
class _Change:
    commit: str
    base: str
    fork: str
    carried: list[str]  # the commits of other tasks that it has and the target lacks
    empty: bool
    unchanged: bool  # since the round before


@dataclass(eq=False)  # its methods are jobs, which are compared
class HandIn:
    store: Store
    project: Project
    repository: Repository
    slots: Slots
    rounds: Rounds

    def faults(self, task: Task) -> list[str]:
        """What keeps a task's branch from being handed in."""
        if not task.into:
            return []
        if waiting := [other for other in self.store.room.task_index.changes if other.into == task.branch]:
            return [f"its branch still waits for the change of {wording.listed(waiting)}"]
        slot = self.slots.on_branch(task.branch)
        fault = slot and slow.result_of(self._fault_in, slot)
        return [fault] if fault else []

    def tip(self, task: Task) -> str | None:
        return slow.result_of(self._tip, task.branch or "") if task.into else None

    def has_more(self, task: Task, agent: str) -> bool:
        """Whether that agent has committed more on the branch of its change in review, and is still on it."""
        if task.merge != "review" or task.owner != agent:
            return False
        return self.slots.on_branch(task.branch) is not None and self.tip(task) != task.commit

    def take(self, task: Task, *, check_passed: bool) -> Task:
        """The task with its branch's tip pinned and up for review. The caller stores it."""
        if not task.into:
            return task
        self.store.remember(REVISION.of(task.key), None)
        tip = self.tip(task)
        before = self.rounds.last(task)["commit"] if task.round else None
        change = tip and slow.result_of(self._pin, tip, task.into, self._beneath(task), before)
        if not change or change.empty:
            return replace(task, merge_note=change_wording.NOTHING)
        return self._up_for_review(task, change, check_passed=check_passed)

    async def adopt(self, main: Checkout, agent: Agent, tip: str, into: str, task: Task | None) -> None:
        """Gives commits that no task has handed in a branch and a review, under `task` or a new task."""
        blank = Task(id="", subject=f"Earlier work of {agent.name}", owner=agent.key, creator=USER)
        task = replace(task or blank, into=into, worktree=agent.worktree)
        change = await asyncio.to_thread(self._pin, tip, into, self._beneath(task))
        if change.empty:
            return
        now = time.time()
        if not task.id:
            id = self.store.next_id("task")
            task = replace(task, id=id, status="completed", created_at=now, finished_at=now, released=False)
        branch = await asyncio.to_thread(branches.name_for, main, task.id, task.subject)
        await asyncio.to_thread(branches.create, main, branch, tip)
        with self.store.atomic():
            self.store.put(self._up_for_review(replace(task, branch=branch), change, check_passed=False))

    async def disregard_untracked(self, task: Task) -> None:
        """What a check has just left in a task's slot is not its owner's to commit."""
        if task.into and (slot := self.slots.on_branch(task.branch)):
            leftovers = await asyncio.to_thread(lambda: work.untracked(self._tree_of(slot)))
            if self.slots.on_branch(task.branch) == slot:
                self.slots.save(replace(slot, leftovers=leftovers))

    def reviewer_of(self, task: Task) -> str | None:
        """The agent that may review a change in the user's place. None may review its own."""
        room = self.store.room
        owner = room.agents.get(task.owner or "")
        lead = room.agents.get(owner.parent or "") if owner else None
        if lead and lead.branch and branches.is_ours(task.into):
            return lead.key
        coordinator = room.with_role("coordinator")
        if self.project.config.merge.approve == "coordinator" and coordinator and coordinator != owner:
            return coordinator.key
        return None

    def _up_for_review(self, task: Task, change: _Change, *, check_passed: bool) -> Task:
        others = self.rounds.of_others(task)
        built_on = [*task.built_on, *(others[commit].id for commit in change.carried)]
        round = Round(
            commit=change.commit,
            base=change.base,
            fork=change.fork,
            beneath=change.carried,
            unchanged=change.unchanged,
            check_passed=check_passed,
            failed_merged=self.rounds.last(task)["failed_merged"] if change.unchanged else None,
            comments=[],
            note="",
            returned="",
        )
        self.rounds.add(task, round)
        return replace(
            task,
            commit=change.commit,
            round=task.round + 1,
            merge="review",
            merge_note="",
            reviewer=self.reviewer_of(task),
            built_on=list(dict.fromkeys(built_on)),
        )

    def _beneath(self, task: Task) -> tuple[str, ...]:
        """The commits that are reviewed by themselves, and so are left out of this task's diff."""
        return tuple(
            commit for commit, other in self.rounds.of_others(task).items() if other.merge != "dropped"
        )

    def _tree_of(self, slot: Slot) -> Checkout:
        return self.repository.open().linked(Path(slot.root))

    def _tip(self, branch: str) -> str | None:
        return self.repository.open().tip(branch)

    def _fault_in(self, slot: Slot) -> str | None:
        try:
            tree = self._tree_of(slot)
            if operation := tree.under_way():
                return f"its worktree has an unfinished {operation}"
            if (on := tree.branch()) != slot.branch:
                return f"its work must be on the branch {slot.branch}, and its worktree is on {on or 'none'}"
            paths = [readable(path) for path in work.uncommitted(tree, slot)]
        except Refused as error:
            return f"its worktree cannot be read: {error}"
        if paths:
            return f"its work is not all committed. Commit or remove {change_wording.some(paths)}"
        return None

    def _pin(self, tip: str, into: str, others: tuple[str, ...], before: str | None = None) -> _Change:
        main = self.repository.open()
        target = main.tip(into) or "HEAD"  # the survey finds a change whose target is gone another
        base = merging.base_of(main, tip, target, others)
        empty = not main.differing(base, tip)
        if not empty:
            main.pin(tip)
            if not main.contains(tip, base):
                main.pin(base)
        carried = merging.carried(main, tip, target, others)
        unchanged = before is not None and not main.differing(before, tip)
        return _Change(tip, base, main.fork(tip, target), carried, empty, unchanged)
