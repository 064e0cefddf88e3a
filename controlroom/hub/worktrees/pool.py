"""The worktree pool: a slot and a branch for each agent that asks for them. Neither is ever removed.

Slots are in the state folder. Inside the project, a CLI could load its instruction files a second time.
"""

import asyncio
import filecmp
import itertools
import os
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypedDict

from controlroom.config import Template
from controlroom.errors import Refused
from controlroom.host import paths, shell
from controlroom.host.git import Checkout
from controlroom.host.outputs import BY_PRODUCTS
from controlroom.hub.details import with_details
from controlroom.hub.project import Project
from controlroom.hub.scheduler import Scheduler
from controlroom.hub.storage.store import Store
from controlroom.model.notes import Note
from controlroom.model.records import Agent
from controlroom.model.summary import counted
from controlroom.model.text import one_line

BRANCHES = "controlroom"
SETUP_TIMEOUT = 1800  # seconds
LISTED_FILES, DIFF_LIMIT = 30, 1 << 20


@dataclass(frozen=True, slots=True)
class Placement:
    cwd: str
    writable: list[str]
    project: Path  # the project's folder, inside the slot


@dataclass(frozen=True, slots=True)
class Slot:
    """What the journal knows of one."""

    root: str
    owner: str | None = None
    branch: str | None = None
    ready: bool = False  # it is set up for its owner, and on that branch
    setup: str | None = None  # the command that has run there
    leftovers: dict[str, int] = field(default_factory=dict)  # untracked files from it, with their times


class _SavedSlot(TypedDict):
    root: str
    owner: str | None
    branch: str | None
    ready: bool
    setup: str | None
    leftovers: dict[str, int]


_SLOTS = Note[dict[str, _SavedSlot]]("slots")  # by root
_OUR_BRANCH = Note[bool]("branch")  # of each branch that this room made


@dataclass(frozen=True, slots=True)
class Work:
    """What a slot holds that the project's own checkout does not."""

    ahead: int
    uncommitted: dict[str, bool]
    under_way: str | None
    ignored_outputs: Sequence[str] = ()

    def __str__(self) -> str:
        parts = [
            self.ahead and counted(self.ahead, "unmerged commit"),
            self.uncommitted and counted(len(self.uncommitted), "uncommitted file"),
            self.under_way and f"an unfinished {self.under_way}",
            self.ignored_outputs and f"{_some(self.ignored_outputs)}, which a task wrote and git ignores",
        ]
        return ", ".join(str(part) for part in parts if part)


_LABELS = ("Commits ahead", "Changed files", "Worktree trouble")


@dataclass
class WorktreePool:
    store: Store
    project: Project
    scheduler: Scheduler
    _choosing: asyncio.Lock = field(default_factory=asyncio.Lock, init=False)

    def refresh_soon(self, agent: Agent) -> None:
        if agent.worktree:
            self.scheduler.spawn(self.refresh(agent))

    async def place(self, agent: Agent, spec: Template) -> Placement:
        """The agent's own slot, else a clean and merged one, else a new one."""
        try:
            main, head = await asyncio.to_thread(self._project)
        except Refused as error:
            raise Refused(f"worktree = true needs a git repository: {error}") from None
        branch, folder = f"{BRANCHES}/{agent.name}", self.project.folder_of(spec)
        if not folder.is_relative_to(main.root):
            raise Refused(f"{folder} is outside the repository, so no worktree holds it")
        async with self._choosing:
            exists = await asyncio.to_thread(main.commit, f"refs/heads/{branch}")
            if exists and not self.store.recall(_OUR_BRANCH.of(branch)):
                raise Refused(
                    f"The branch {branch} already exists: rename or delete it, or use another agent name"
                )
            slot = await self._choose(agent, branch, main, head)
        tree = await asyncio.to_thread(main.linked, Path(slot.root))
        project = tree.root / self.project.path.relative_to(main.root)
        lead = self.store.room.agents.get(agent.parent or "")
        start = (tree, branch, head, lead.branch if lead else None)
        if not slot.ready:
            await asyncio.to_thread(tree.switch, head)
            if spec.setup and spec.setup != slot.setup:
                slot = await self._set_up(slot, tree, spec.setup, project)
            self.store.remember(_OUR_BRANCH.of(branch), True)
            await asyncio.to_thread(_check_out, *start)
            self._save(replace(slot, ready=True))
        elif not str(await asyncio.to_thread(_survey, tree, head, slot)):
            with suppress(Refused):  # it can as well go on from where it was
                await asyncio.to_thread(_check_out, *start)
        self.store.update(agent, worktree=slot.root, branch=branch)
        self.scheduler.spawn(self.refresh(agent))
        cwd = tree.root / folder.relative_to(main.root)
        if not cwd.is_dir():
            raise Refused(f"{folder} is not committed, so its worktree lacks it")
        return Placement(str(cwd), list(map(str, tree.needed_to_commit(BRANCHES))), project)

    async def refresh(self, agent: Agent) -> None:
        """Brings the branch, the commits ahead and the changed files in its details up to date."""
        if slot := self._slot_of(agent.key):
            details = await asyncio.to_thread(self._details, slot)
            if agent.key in self.store.room.agents and self._slot_of(agent.key):
                self.store.put(with_details(self.store.room.agents[agent.key], details))

    async def kept(self) -> list[str]:
        """A line for each slot that holds work."""

        def line(slot: Slot, outputs: list[Path]) -> str | None:
            try:
                main, head = self._project()
                work = str(_all_work(main, main.linked(Path(slot.root)), head, slot, outputs))
            except Refused as error:
                work = f"it cannot be checked ({error})"
            return f"{slot.root} ({slot.branch or 'no agent'}): {work}" if work else None

        present = [slot for slot in self._slots() if os.path.isdir(slot.root)]
        lines = await asyncio.gather(
            *(asyncio.to_thread(line, slot, self._outputs_of(slot)) for slot in present)
        )
        return list(filter(None, lines))

    async def diff(self, agent: Agent) -> str:
        """All that an agent has done in its slot, committed or not."""
        if (slot := self._slot_of(agent.key)) is None:
            raise Refused(f"{agent.name} has no worktree")

        def read() -> str:
            tree, head = self._open(slot)
            return tree.diff(
                head, [path for path, new in _survey(tree, head, slot).uncommitted.items() if new]
            )

        text = await asyncio.to_thread(read)
        return (
            text
            if len(text) <= DIFF_LIMIT
            else f"{text[:DIFF_LIMIT]}\n(Cut here. The rest is in {slot.root})\n"
        )

    async def _choose(self, agent: Agent, branch: str, main: Checkout, head: str) -> Slot:
        slot = self._slot_of(agent.key)
        if slot and os.path.isdir(slot.root):
            return slot
        for other in [] if slot else self._slots():
            if self._spare(other) and await asyncio.to_thread(
                _vacate, main, head, other, self._outputs_of(other)
            ):
                slot = other
                break
        if slot is None:
            used = {each.root for each in self._slots()}
            roots = (str(self._folder() / f"slot-{number}") for number in itertools.count(1))
            slot = Slot(next(root for root in roots if root not in used))
        if not os.path.isdir(slot.root):
            slot = Slot(slot.root, slot.owner)
            await asyncio.to_thread(main.add_worktree, Path(slot.root), head)
        if slot.owner and slot.owner in self.store.room.agents:
            before = with_details(self.store.room.agents[slot.owner], dict.fromkeys(_LABELS))
            self.store.update(before, details=before.details, worktree=None, branch=None)
        return self._save(replace(slot, owner=agent.key, branch=branch, ready=False))

    def _spare(self, slot: Slot) -> bool:
        """Whether nothing suggests that its owner will be back."""
        owner = self.store.room.agents.get(slot.owner or "")
        return owner is None or (
            owner.status == "stopped"
            and owner.template is not None
            and not owner.pinned
            and not any(task.open and task.owner == owner.key for task in self.store.room.tasks.values())
            and not any(
                mail.to == owner.key and mail.state != "held" for mail in self.store.room.messages.values()
            )
        )

    async def _set_up(self, slot: Slot, tree: Checkout, command: str, cwd: Path) -> Slot:
        """Runs while the slot is at the project's HEAD, so that no agent has written what it runs."""
        program, space, rest = command.partition(" ")
        if "/" in program and (self.project.path / program).is_file():  # also one that is not committed
            program = shlex.quote(str(self.project.path / program))
        env = {**self.project.env, paths.PROJECT_VARIABLE: str(self.project.path)}
        room, owner = self.store.room, slot.owner or ""
        running = asyncio.create_task(
            shell.run(program + space + rest, cwd=cwd, env=env, timeout=SETUP_TIMEOUT)
        )
        stopped = asyncio.create_task(
            self.scheduler.until(lambda: room.agents[owner].stopping or not room.info.up)
        )
        stopped.add_done_callback(lambda _: running.cancel())
        self.store.update(room.agents[owner], why="running its setup")
        try:
            await asyncio.wait([running])
        finally:
            stopped.cancel()
        if running.cancelled():
            raise Refused("it was stopped during its setup")
        self.store.update(room.agents[owner], why="")
        code, output = running.result()
        if code != 0:
            last = one_line(output.strip().rpartition("\n")[2], 200)
            how = f"took over {SETUP_TIMEOUT} seconds" if code is None else f"failed with status {code}"
            raise Refused(f"setup ({one_line(command, 60)}) {how}" + (f": {last}" if last else ""))
        changed = await asyncio.to_thread(tree.uncommitted)
        leftovers = {
            path: _written(tree.root / path) for path, new in changed.items() if new and path[-1] != "/"
        }
        return self._save(replace(slot, setup=command, leftovers=leftovers))

    def _outputs_of(self, slot: Slot) -> list[Path]:
        """The outputs of the tasks that were handed out in a slot, as paths in the project."""
        tasks = [
            task for task in self.store.room.tasks.values() if task.branch and task.branch == slot.branch
        ]
        return sorted(
            {Path(os.path.normpath(self.project.path / path)) for task in tasks for path in task.outputs}
        )

    def _details(self, slot: Slot) -> dict[str, str | None]:
        try:
            tree, head = self._open(slot)
            work = _survey(tree, head, slot)
            files = sorted({*work.uncommitted, *(tree.changed(head) if work.ahead else ())})
            on = tree.branch()
        except Refused as error:
            return dict(zip(_LABELS, (None, None, str(error)), strict=True))
        lines = [
            f"{path} (uncommitted)" if path in work.uncommitted else path for path in files[:LISTED_FILES]
        ]
        if len(files) > LISTED_FILES:
            lines.append(f"and {len(files) - LISTED_FILES} more")
        listed = os.fsencode("\n".join(lines)).decode(errors="replace") or "none"
        strayed = None if on == slot.branch else f"it is on {on or 'no branch'}, not on {slot.branch}"
        return dict(zip(_LABELS, (str(work.ahead), listed, strayed), strict=True))

    def _project(self) -> tuple[Checkout, str]:
        main = Checkout.find(self.project.path, self.project.env)
        if (head := main.commit()) is None:
            raise Refused(f"{main.root} has no commit yet")
        return main, head

    def _open(self, slot: Slot) -> tuple[Checkout, str]:
        main, head = self._project()
        return main.linked(Path(slot.root)), head

    def _folder(self) -> Path:
        return self.project.folder.resolve() / "worktrees"

    def _slots(self) -> list[Slot]:
        """Also those that a lost journal knew."""
        known = {root: _load(slot) for root, slot in (self.store.recall(_SLOTS) or {}).items()}
        found = {str(root): Slot(str(root)) for root in sorted(self._folder().glob("slot-*"))}
        return list((found | known).values())

    def _slot_of(self, agent: str) -> Slot | None:
        return next((slot for slot in self._slots() if slot.owner == agent), None)

    def _save(self, slot: Slot) -> Slot:
        saved = _SavedSlot(
            root=slot.root,
            owner=slot.owner,
            branch=slot.branch,
            ready=slot.ready,
            setup=slot.setup,
            leftovers=slot.leftovers,
        )
        self.store.remember(_SLOTS, {**(self.store.recall(_SLOTS) or {}), slot.root: saved})
        return slot


def _some(paths: Sequence[str]) -> str:
    first = one_line(os.fsencode(paths[0]).decode(errors="replace"))
    return f"{first} and {len(paths) - 1} more" if paths[1:] else first


def _vacate(main: Checkout, head: str, slot: Slot, outputs: list[Path]) -> bool:
    """Moves a slot off its branch, unless it may hold work."""
    try:
        tree = main.linked(Path(slot.root))
        has_submodules = (tree.private / "modules").exists()  # which are not looked into
        if has_submodules or str(_all_work(main, tree, head, slot, outputs)):
            return False
        tree.switch(head)
    except Refused:
        return False
    return True


def _check_out(tree: Checkout, branch: str, head: str, leads: str | None) -> None:
    """A branch starts from its lead's, or from the project's HEAD. One with unmerged work stays as it is."""
    if (tip := tree.commit(f"refs/heads/{branch}")) and tree.unmerged(tip, head):
        tree.switch(tip, branch)
    else:
        tree.switch((leads and tree.commit(f"refs/heads/{leads}")) or head, branch)


def _survey(tree: Checkout, head: str, slot: Slot) -> Work:
    tips = {tree.commit(), tree.commit(f"refs/heads/{slot.branch}")}
    uncommitted = {
        path: new
        for path, new in tree.uncommitted().items()
        if not (new and slot.leftovers.get(path) == _written(tree.root / path))
    }
    return Work(
        max((tree.unmerged(tip, head) for tip in tips if tip), default=0), uncommitted, tree.under_way()
    )


def _all_work(main: Checkout, tree: Checkout, head: str, slot: Slot, outputs: list[Path]) -> Work:
    """Also the outputs that git ignores. No merge brings them along, and a new owner would overwrite them."""
    only_here = set()
    for output in outputs:
        if not output.is_relative_to(main.root):
            continue
        inside = output.relative_to(main.root)
        if not (tree.root / inside).exists():
            continue
        for name in tree.ignored(str(inside)):
            by_product = not BY_PRODUCTS.isdisjoint(Path(name).parts[len(inside.parts) :])
            if not by_product and not _same(tree.root / name, main.root / name):
                only_here.add(name)
    return replace(_survey(tree, head, slot), ignored_outputs=sorted(only_here))


def _same(one: Path, other: Path) -> bool:
    with suppress(OSError):
        return filecmp.cmp(one, other, shallow=False)
    return False


def _load(saved: _SavedSlot) -> Slot:
    return Slot(
        saved["root"], saved["owner"], saved["branch"], saved["ready"], saved["setup"], saved["leftovers"]
    )


def _written(path: Path) -> int:
    with suppress(OSError):
        return path.lstat().st_mtime_ns
    return 0
