"""Landing an approved change.

Nothing about a landing is journalled until it is over. The target either has the change or does not, so a hub
that takes over simply begins again.
"""

import asyncio
import time
from dataclasses import dataclass, field

from controlroom.errors import Refused
from controlroom.host import branches, changes, landing, merging, paths, shell
from controlroom.host.git import Checkout
from controlroom.hub.changes import obstacles
from controlroom.hub.changes.rounds import HELD_AT, STARTED_FROM, Rounds
from controlroom.hub.changes.verdicts import Verdicts
from controlroom.hub.changes.workbench import Workbench
from controlroom.hub.mail.outbox import Outbox
from controlroom.hub.project import Project
from controlroom.hub.storage.store import Store
from controlroom.hub.worktrees.repository import Repository, require_tip
from controlroom.model.records import Task
from controlroom.model.reviews import MergeHold
from controlroom.model.text import one_line
from controlroom.rules import change_wording, reviews

RETRY_SECONDS = 0.5  # between two looks at what is in the way
RETRY_SHARE = 0.02  # of the time that those looks may take


class _CalledOff(Exception):
    """The approval that a landing began with no longer stands."""


@dataclass
class Lander:
    store: Store
    project: Project
    outbox: Outbox
    repository: Repository
    rounds: Rounds
    verdicts: Verdicts
    bench: Workbench
    _turn: asyncio.Lock = field(default_factory=asyncio.Lock, init=False)

    async def land(self, task: Task) -> None:
        """Returns once the change has landed, gone back to its owner, or is held for a lasting reason."""
        async with self._turn:
            try:
                await self._land_or_hold(task)
            except _CalledOff:
                return

    async def _land_or_hold(self, task: Task) -> None:
        if self._latest(task).hold == "sending":
            self._hold(
                task, "not_sent", "the merge command was cut off, and may or may not have done its work"
            )
            return
        try:
            while not await self._attempt(task):
                pass
        except (Refused, OSError) as error:
            self._hold(task, "trouble", str(error))

    async def _attempt(self, task: Task) -> bool:
        """False if the target moved meanwhile, so that the merge has to be made again."""
        bench, commit = self.bench, task.commit or ""
        self._hold(task, None, "")
        main = await bench.run(self.repository.open)
        old = await bench.run(require_tip, main, task.into)
        self.store.remember(HELD_AT.of(task.key), old)
        if await self._carries_too_much(main, task, old):
            return True
        tree = await bench.open(main, old)
        merged = await bench.run(merging.merge, tree, old, commit)
        if await bench.run(_was_merged_by_hand, tree, merged):
            self._merged(task)
            return True
        if not merged.clean:
            self._send_back(
                task, f"It conflicted with {task.into}", change_wording.conflict(task, merged.conflicts)
            )
            return True
        command = None if branches.is_ours(task.into) else self.project.config.merge.command
        if not command and (modules := await bench.run(changes.submodules, main, old, merged.tree)):
            self._hold(task, "by_hand", f"it changes the submodule {change_wording.some(modules)}")
            return True
        check = self.project.config.merge.check or task.check
        if check:
            self._hold(task, None, f"the check `{check}` is running on the merge")
            await bench.prepare(main, tree, task)
        new = await bench.commit(tree, merged, task)
        if check and (failure := await bench.judge(main, tree, task, check, new)):
            return await self._blame(main, tree, task, check, old, failure)
        if command:
            await self._send(main, task, command)
            return True
        return await self._move(main, task, old, new)

    async def _carries_too_much(self, main: Checkout, task: Task, target: str) -> bool:
        """Stops a change that would bring in commits which nobody has approved, or which the target shed."""
        run, others, round = self.bench.run, self.rounds.of_others(task), self.rounds.last(task)
        started_from = self.store.recall(STARTED_FROM.of(task.key)) or target
        suspects = [started_from, round["fork"], *round["beneath"], *others]
        carried = await run(merging.carried, main, round["commit"], target, suspects)
        unmerged = [others[each].id for each in carried if each in others and others[each].merge != "merged"]
        task = self.store.update(
            self._latest(task), built_on=list(dict.fromkeys([*task.built_on, *unmerged]))
        )
        if reviews.landing_first(self.store.room, task):
            return True
        unwanted = await run(_first_unwanted, main, target, {each: others.get(each) for each in carried})
        if unwanted:
            advice = change_wording.take_out(task, others.get(unwanted), unwanted)
            self._send_back(task, "It carried commits that were not approved", advice)
        return unwanted is not None

    async def _blame(
        self, main: Checkout, tree: Checkout, task: Task, check: str, old: str, failure: str
    ) -> bool:
        """A failed check is the change's fault only if the target passes without it."""
        await self.bench.check_out(tree, old)
        own_failure = await self.bench.check(main, tree, task, check)
        if own_failure is None:
            self.rounds.replace_last(self._latest(task), {**self.rounds.last(task), "failed_merged": check})
            self._send_back(
                task,
                f"It failed `{check}` once merged",
                change_wording.failed_merged(task, self.project.config.checks[check], failure),
            )
        else:
            self._hold(task, "target_fails", change_wording.target_fails(task, own_failure))
        return True

    async def _move(self, main: Checkout, task: Task, old: str, new: str) -> bool:
        refusal = ""
        while True:
            self._latest(task)
            began = time.monotonic()
            outcome = await self.bench.run(landing.land, main, task.into or "", old, new)
            if outcome is landing.Outcome.LANDED:
                self._merged(task)
            if isinstance(outcome, landing.Outcome):
                return outcome is landing.Outcome.LANDED
            if outcome.cause is landing.Cause.REFUSED:
                refusal = outcome.detail
            why = obstacles.describe(outcome, refusal)
            lead = self.store.room.agents.get(task.reviewer or "")
            if lead and lead.branch == task.into and self._latest(task).hold != "in_the_way":
                self.outbox.tell(lead.key, f"The change of task {task.id} cannot land on your branch: {why}.")
            self._hold(task, "in_the_way", why)
            await asyncio.sleep(min(10, max(RETRY_SECONDS, (time.monotonic() - began) / RETRY_SHARE)))

    async def _send(self, main: Checkout, task: Task, command: str) -> None:
        """Runs the user's merge command, at most once."""
        branch, commit = task.branch or "", task.commit or ""
        if await self.bench.run(main.tip, branch) != commit:  # pushing it would push what nobody reviewed
            branch = await self.bench.run(branches.name_for, main, task.id, task.subject)
            await self.bench.run(branches.create, main, branch, commit)
        env = self.project.env | {
            "CONTROLROOM_BRANCH": branch,
            "CONTROLROOM_COMMIT": commit,
            "CONTROLROOM_SUBJECT": task.subject,
            "CONTROLROOM_TARGET": task.into or "",
            paths.PROJECT_VARIABLE: str(self.project.path),
        }
        self._hold(task, "sending", "the merge command is running")
        await self.store.sync()
        limit = self.project.config.room.check_timeout
        code, output = await shell.run(command, cwd=self.project.path, env=env, timeout=limit)
        last = one_line(output.strip().rpartition("\n")[2], 300)
        if code == 0:
            self._hold(task, "sent", last)
        else:
            how = f"took over {limit:g} seconds" if code is None else f"failed with status {code}"
            self._hold(task, "not_sent", f"the merge command {how}" + (f": {last}" if last else ""))

    def _latest(self, task: Task) -> Task:
        latest = self.store.room.tasks[task.key]
        if latest.merge != "queued" or (latest.approved_at, latest.into) != (task.approved_at, task.into):
            raise _CalledOff
        return latest

    def _hold(self, task: Task, hold: MergeHold | None, note: str) -> None:
        with self.store.atomic():
            self.store.update(self._latest(task), hold=hold, merge_note=note)

    def _merged(self, task: Task) -> None:
        with self.store.atomic():
            self.verdicts.merged(self._latest(task))

    def _send_back(self, task: Task, why: str, brief: str) -> None:
        with self.store.atomic():
            self.verdicts.send_back(self._latest(task), why, brief)


def _first_unwanted(main: Checkout, target: str, carried: dict[str, Task | None]) -> str | None:
    """A commit that must not reach the target. Each comes with the task that handed it in, if one did."""
    merged = [commit for commit, task in carried.items() if task and task.merge == "merged"]
    for commit, task in carried.items():
        if task is None:
            wanted = not main.unmerged(commit, target)
        else:
            wanted = task.merge in ("queued", "merged") and main.contains(task.commit or "", commit)
        if not wanted:
            return commit
    # The target had these once, as a squash or as themselves, but the user may have undone that.
    for commit in merging.independent(main, merged) if merged else ():
        if not _was_merged_by_hand(main, merging.merge(main, target, commit)):
            return commit
    return None


def _was_merged_by_hand(tree: Checkout, merged: merging.Merge) -> bool:
    """A squash whose lines have changed again looks like a conflict."""
    target, commit = merged.parents
    return merging.adds_nothing(tree, merged) if merged.clean else not tree.unmerged(commit, target)
