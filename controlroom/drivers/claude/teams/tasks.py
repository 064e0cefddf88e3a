"""Following a team's task list. What the CLI wipes stays in the room."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from controlroom import __version__
from controlroom.drivers.claude.teams import files
from controlroom.drivers.claude.teams.notes import TASK_BLOCKS, TASK_STAMPS
from controlroom.drivers.claude.teams.reading import BrokenFiles, Stamp, stamp
from controlroom.drivers.claude.teams.state import TeamState
from controlroom.drivers.ports import Port
from controlroom.model.records import Task, key_of


class _Blocks:
    """What each task's file lists under `blocks`. The file at the other end may not have that dependency."""

    def __init__(self, port: Port, team: str) -> None:
        self._port, self._note = port, TASK_BLOCKS.of(team)
        self._blocks: dict[str, list[str]] = {}
        self._blockers: dict[str, set[str]] = {}
        for id, blocked in (port.recall(self._note) or {}).items():
            self.put(id, blocked)
        self._unsaved = False

    @property
    def journalled(self) -> bool:
        return self._port.recall(self._note) is not None

    def blockers_of(self, id: str) -> list[str]:
        return sorted(self._blockers.get(id, ()), key=_in_number_order)

    def put(self, id: str, blocked: list[str]) -> set[str]:
        """Notes what a task blocks, and returns the tasks for which that is a change."""
        before, now = set(self._blocks.pop(id, ())), set(blocked) - {id}
        if now:
            self._blocks[id] = sorted(now)
        for other in before - now:
            self._blockers[other].discard(id)
        for other in now:
            self._blockers.setdefault(other, set()).add(id)
        if before != now:
            self._unsaved = True
        return before ^ now

    def save(self) -> None:
        if self._unsaved or not self.journalled:
            self._unsaved = False
            self._port.remember(self._note, dict(self._blocks))


class Tasks:
    def __init__(
        self, port: Port, team: TeamState, broken: BrokenFiles, *, on_list_taken: Callable[[str], None]
    ) -> None:
        self._port, self._team, self._broken, self._on_list_taken = port, team, broken, on_list_taken
        self._blocks = _Blocks(port, team.name)
        self._stamps: dict[str, Stamp | None] = {}  # by name, of each file that was understood
        self._unwatch: Callable[[], None] = lambda: None
        self._opened_at = time.time()

    def changed(self, paths: set[Path]) -> None:
        if not paths or any(path.name == ".session-list" for path in paths):
            self._follow_pointer()
            self._read_all()
            return
        changed = [path for path in paths if files.is_data(path) and path.parent == self.folder]
        if gone := self._read_files(changed):
            self._forget(gone, wiped=not self.folder.is_dir() or (len(gone) > 1 and self._empty()))
        if changed:
            self._blocks.save()

    @property
    def folder(self) -> Path:
        return self._team.task_folder

    def path_of(self, id: str) -> Path:
        return self.folder / f"{files.safe_name(id)}.json"

    def all(self) -> list[Task]:
        return [task for task in self._port.room.tasks.values() if task.team == self._team.name]

    def close(self) -> None:
        self._unwatch()

    def read(self, path: Path) -> None:
        """Brings one task up to date now, before the watcher has told of a change."""
        self._read_files([path])
        self._blocks.save()

    def _read_files(self, paths: Iterable[Path]) -> list[Path]:
        """Reads these, and those of the tasks that they have begun or ceased to block. Returns the gone."""
        gone = []
        affected: set[str] = set()
        for path in sorted(paths, key=lambda path: _in_number_order(path.name)):
            affected.discard(path.stem)
            try:
                affected |= self._read_file(path)
            except FileNotFoundError:
                gone.append(path)
        while affected:
            with suppress(FileNotFoundError):
                affected |= self._read_file(self.path_of(affected.pop()))
        return gone

    def _read_file(self, path: Path) -> set[str]:
        """Returns the ids of the tasks whose blockers this changes. Raises FileNotFoundError."""
        written = stamp(path)
        self._stamps.pop(path.name, None)
        native = self._broken.read(path, files.read_task, lambda: self.changed({path}))
        if native is None:
            return set()
        self._stamps[path.name] = written
        self._broken.report(path, None)
        id, known = files.safe_name(path.stem), self._known(path)
        if native.hidden:
            if known:
                self._port.drop(known)
            return self._blocks.put(id, [])
        self._put(id, native, known, written.modified if written else time.time())
        return self._blocks.put(id, native.blocks)

    def _put(self, id: str, native: files.NativeTask, known: Task | None, written: float) -> None:
        team = self._team
        assert native.status != "deleted"
        seen_live = known is not None or written > self._opened_at
        if known is None or (known.archived and known.subject != native.subject):
            created = written if seen_live and native.status == "pending" else team.created_at
            known = Task(id=id, team=team.name, subject="", creator=team.lead, created_at=created)
        task = replace(
            known,
            subject=native.subject,
            description=native.description,
            status=native.status,
            owner=team.key_of(native.owner.removesuffix(f"@{team.name}")) if native.owner else None,
            blocked_by=list(dict.fromkeys([*native.blocked_by, *self._blocks.blockers_of(id)])),
            outputs=native.outputs,
            check=native.check,
            archived=False,
            finished_at=(known.finished_at or written) if native.status == "completed" else None,
            verified=known.verified and (known.open or native.status == "completed"),
        )
        handed_over = task.owner != known.owner or (task.status, known.status) == ("in_progress", "pending")
        if seen_live and task.open and handed_over:
            task = replace(
                task, dispatched_at=written, first_dispatched_at=task.first_dispatched_at or written
            )
        self._port.put(task)

    def _read_all(self) -> None:
        present = {path for path in files.listing(self.folder) if files.is_data(path)}
        kept = {task.id for task in self.all() if not task.archived}
        if not self._stamps:
            self._stamps = self._earlier_stamps(kept)
        before = dict(self._stamps)
        due = {path for path in present if self._stamps.get(path.name) != stamp(path)}
        self._read_files(due | self._broken.alerted(self.folder))
        gone = kept - {files.safe_name(path.stem) for path in present}
        self._forget([self.path_of(id) for id in sorted(gone)], wiped=not present)
        if self._stamps != before:
            self._port.remember(TASK_STAMPS.of(self._team.name), (self._made_with, dict(self._stamps)))
            self._blocks.save()

    @property
    def _made_with(self) -> list[str]:
        """What a task depends on besides its file. If this changes, every file is read again."""
        return [__version__, self._team.lead]

    def _earlier_stamps(self, kept: set[str]) -> dict[str, Stamp | None]:
        """The files that an earlier hub made our tasks from, which need no reading until they change."""
        made_with, stamps = self._port.recall(TASK_STAMPS.of(self._team.name)) or ([], {})
        if made_with != self._made_with or not self._blocks.journalled:
            return {}
        return {name: Stamp(*at) for name, at in stamps.items() if at and name.removesuffix(".json") in kept}

    def _forget(self, paths: list[Path], *, wiped: bool) -> None:
        """An open task that goes by itself was deleted. A finished one, or a whole list, is history."""
        for path in paths:
            self._stamps.pop(path.name, None)
            self._blocks.put(files.safe_name(path.stem), [])
            task = self._known(path)
            if task and not task.archived:
                if task.open and not wiped:
                    self._port.drop(task)
                else:
                    self._port.put(replace(task, archived=True))

    def _follow_pointer(self) -> None:
        folder = files.task_folder(self._team.home, self._team.name)
        if folder != self.folder:
            self._unwatch()
            self._team.task_folder = folder
            self._unwatch = self._port.watch(folder, self.changed)
        if folder != self._team.own_task_folder:  # the list has moved on from the team that it is named after
            for task in list(self._port.room.tasks.values()):
                if task.team == folder.name and not task.archived:
                    self._port.drop(task)
            self._on_list_taken(folder.name)

    def _known(self, path: Path) -> Task | None:
        return self._port.room.tasks.get(key_of(self._team.name, files.safe_name(path.stem)))

    def _empty(self) -> bool:
        return not any(map(files.is_data, files.listing(self.folder)))


def _in_number_order(name: str) -> tuple[int, str]:
    """A sort key that puts 9 before 10."""
    return len(name), name
