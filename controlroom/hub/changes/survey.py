"""Keeping up with git for the changes that wait: their cards, their conflicts, and merges made by hand."""

import asyncio
import itertools
from dataclasses import dataclass, field
from functools import lru_cache

from controlroom.errors import Refused
from controlroom.host import branches, changes, merging
from controlroom.host.git import Checkout, readable
from controlroom.hub.changes.leads import LeadsBranches
from controlroom.hub.changes.rounds import HELD_AT, Round, Rounds
from controlroom.hub.changes.verdicts import Verdicts
from controlroom.hub.changes.workbench import Workbench
from controlroom.hub.decisions.queue import DecisionQueue
from controlroom.hub.mail.outbox import Outbox
from controlroom.hub.scheduler import Scheduler
from controlroom.hub.storage.store import Store
from controlroom.hub.worktrees.repository import Repository, require_tip
from controlroom.model.notes import Note
from controlroom.model.records import Task, name_of
from controlroom.model.reviews import ChangeCard
from controlroom.rules import change_wording, reviews

PATHS_SHOWN = 20
_ASKED = Note[None]("review_asked")  # of a round that an agent reviews


@dataclass(slots=True)
class _Finding:
    """What git says of one change."""

    files: list[changes.FileChange] = field(default_factory=list)
    target: str | None = None  # its tip
    contained: bool = False
    adds_nothing: bool = False
    on_target: str | None = None  # the merge with the target, if that is clean
    conflicts: list[str] = field(default_factory=list)
    clashes: list[str] = field(default_factory=list)
    later: int = 0
    trouble: str = ""


@dataclass
class ChangeSurvey:
    store: Store
    scheduler: Scheduler
    outbox: Outbox
    decisions: DecisionQueue
    repository: Repository
    rounds: Rounds
    verdicts: Verdicts
    bench: Workbench
    leads: LeadsBranches
    _main: Checkout | None = field(default=None, init=False)
    _surveyed: object = field(default=None, init=False)  # the state of things at the last survey
    _running: asyncio.Task[None] | None = field(default=None, init=False)

    def keep_up(self) -> None:
        """Starts a survey if a change or one of its branches has moved. Otherwise it runs no git."""
        self.leads.keep_up()
        tasks = self.store.room.task_index.changes
        if not tasks:
            self._surveyed = None
        elif (self._running is None or self._running.done()) and self._state(tasks) != self._surveyed:
            self._running = self.scheduler.spawn(self._survey(tasks))
            self._running.add_done_callback(lambda _: self.scheduler.wake())

    def _state(self, tasks: list[Task]) -> object:
        names = sorted({name for task in tasks for name in (task.into, task.branch) if name})
        terms = [(t.key, t.round, t.merge, t.hold, t.reviewer, t.reason, t.into) for t in tasks]
        return terms, self._main and branches.stamp(self._main, names)

    async def _survey(self, tasks: list[Task]) -> None:
        self._surveyed = self._state(tasks)
        is_first = self._main is None
        waiting = [(task, self.rounds.last(task)) for task in tasks]
        try:
            self._main = await asyncio.to_thread(self.repository.open)
            self._surveyed = self._state(tasks)
            findings = await asyncio.to_thread(_examine_all, self._main, waiting)
            if any(finding.target is None for finding in findings) and await self._retarget(
                self._main, tasks
            ):
                return
        except Refused as error:
            findings = [_Finding(trouble=str(error)) for _ in tasks]
        with self.store.atomic():
            for before, finding in zip(tasks, findings, strict=True):
                task = self.store.room.tasks[before.key]
                if task.awaits_merge and task.round == before.round:
                    self._act_on(task, finding)
        if is_first and self._main and findings[0].target:
            self.scheduler.spawn(self.bench.make_early(self._main, findings[0].target))

    async def _retarget(self, main: Checkout, tasks: list[Task]) -> bool:
        """A change whose target was renamed or deleted is offered for the present one. True if any was."""
        present = await self.repository.target(main)
        gone = await asyncio.to_thread(
            lambda: [t for t in tasks if t.into != present and not main.tip(t.into or "")]
        )
        if present is None:
            return False
        for task in gone:
            if self.store.room.tasks[task.key].awaits_merge:
                self.store.update(
                    task, into=present, merge="review", hold=None, reviewer=None, approved_at=None
                )
        return bool(gone)

    def _act_on(self, task: Task, finding: _Finding) -> None:
        beneath = reviews.landing_first(self.store.room, task)
        target_moved = finding.target not in (None, self.store.recall(HELD_AT.of(task.key)))
        if finding.contained or (finding.adds_nothing and not beneath):
            self.verdicts.merged(task)
        elif task.merge == "review":
            self._ask(self.store.update(task, merge_note=finding.trouble), self._card(task, finding, beneath))
        elif task.hold in reviews.UNTIL_THE_TARGET_MOVES and target_moved:
            self.store.update(task, hold=None, merge_note="")

    def _ask(self, task: Task, card: ChangeCard) -> None:
        if task.reviewer is None:
            self.decisions.ask_review(reviews.decision(task, card))
        elif task.reviewer in self.store.room.agents and self.store.once(
            _ASKED.of(f"{task.key}:{task.round}")
        ):
            self.outbox.tell(
                task.reviewer, change_wording.to_reviewer(task, card, self.rounds.last(task)["base"])
            )

    def _card(self, task: Task, finding: _Finding, beneath: list[Task]) -> ChangeCard:
        *earlier, last = self.rounds.of(task)
        returned = earlier[-1]["returned"] if earlier else ""
        if returned and last["unchanged"]:
            returned += ", and it has come back unchanged"
        return {
            "round": task.round,
            "commit": last["commit"],
            "into": task.into or "",
            "owner": name_of(task.owner or ""),
            "summary": task.reason,
            "files": len(finding.files),
            "added": sum(file.added for file in finding.files),
            "removed": sum(file.removed for file in finding.files),
            "paths": [readable(file.path) for file in finding.files[:PATHS_SHOWN]],
            "check": task.check,
            "check_passed": last["check_passed"],
            "failed_merged": last["failed_merged"],
            "conflicts": finding.conflicts[:PATHS_SHOWN],
            "clashes": finding.clashes,
            "after": [other.id for other in beneath],
            "later": finding.later,
            "returned": returned,
        }


def _examine_all(main: Checkout, waiting: list[tuple[Task, Round]]) -> list[_Finding]:
    examined = [(task, _examine(main, task, round)) for task, round in waiting]
    for (first, one), (second, other) in itertools.combinations(examined, 2):
        comparable = first.into == second.into and one.on_target and other.on_target
        if comparable and _paths(one) & _paths(other) and _clash(main, one.on_target, second.commit):
            one.clashes.append(second.id)
            other.clashes.append(first.id)
    return [finding for _, finding in examined]


def _examine(main: Checkout, task: Task, round: Round) -> _Finding:
    found, commit = _Finding(), round["commit"]
    try:
        found.files = _files(main, round["base"], commit)
        found.target = require_tip(main, task.into)
        found.contained, found.adds_nothing, found.on_target, found.conflicts = _try(
            main, found.target, commit
        )
        tip = main.tip(task.branch or "") if task.merge == "review" else None  # only a card tells of it
        if tip and tip != commit:
            found.later = int(main.run("rev-list", "--count", tip, "--not", commit, found.target, "--"))
    except Refused as error:
        found.trouble = str(error)
    return found


def _paths(finding: _Finding) -> set[str]:
    return {path for file in finding.files for path in (file.path, file.old_path)}


# Commits do not change, so a survey asks git only about those that are new.
@lru_cache(maxsize=64)
def _files(main: Checkout, base: str, commit: str) -> list[changes.FileChange]:
    return changes.files(main, base, commit)


@lru_cache(maxsize=64)
def _try(main: Checkout, target: str, commit: str) -> tuple[bool, bool, str | None, list[str]]:
    """Whether the target has it, whether it adds nothing, the merge if that is clean, and the conflicts."""
    if not main.unmerged(commit, target):
        return True, True, None, []
    merged = merging.merge(main, target, commit)
    on_target = merging.on_trial(main, merged) if merged.clean else None
    return False, merging.adds_nothing(main, merged), on_target, merged.conflicts


@lru_cache(maxsize=1024)
def _clash(main: Checkout, on_target: str, commit: str) -> bool:
    return not merging.merge(main, on_target, commit).clean
