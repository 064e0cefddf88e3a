"""Following a team's task list. What the CLI wipes stays in the room."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from controlroom import __version__
from controlroom.drivers.teams import files
from controlroom.drivers.teams.reading import Stamp, stamp
from controlroom.model.records import Task, key_of
lazy from controlroom.drivers.teams.team import Team


class Tasks:
    def __init__(self, team: Team) -> None:
        self._team, self._port = team, team.port
        self.named = team.home / "tasks" / team.name  # which may only point to the list
        self.folder = self.named
        self._stamps: dict[str, Stamp | None] = {}  # by name, of each file that was understood
        self._unwatch: Callable[[], None] = lambda: None
        self._opened_at = time.time()

    def changed(self, paths: set[Path]) -> None:
        if not paths or any(path.name == ".session-list" for path in paths):
            self._follow_pointer()
            self._read_all()
        elif changed := [path for path in paths if files.is_data(path) and path.parent == self.folder]:
            gone = [path for path in sorted(changed, key=_order) if not self.read(path)]
            if gone:
                self._forget(gone, wiped=not self.folder.is_dir() or (len(gone) > 1 and self._empty()))

    def path_of(self, id: str) -> Path:
        return self.folder / f"{files.safe_name(id)}.json"

    def all(self) -> list[Task]:
        return [task for task in self._port.room.tasks.values() if task.team == self._team.name]

    def close(self) -> None:
        self._unwatch()

    def read(self, path: Path) -> bool:
        """Brings one task up to date. Returns whether its file exists."""
        team = self._team
        written = stamp(path)
        self._stamps.pop(path.name, None)
        try:
            native = team.troubles.read(path, files.read_task, lambda: self.changed({path}))
        except FileNotFoundError:
            return False
        if native is None:
            return True
        self._stamps[path.name] = written
        team.troubles.report(path, None)
        known = self._known(path)
        if native.hidden:
            if known:
                self._port.drop(known)
        else:
            self._put(files.safe_name(path.stem), native, known, written[1] / 1e9 if written else time.time())
        return True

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
            blocked_by=list(dict.fromkeys(native.blocked_by)),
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
        due = {path for path in present if self._stamps.get(path.name, ()) != stamp(path)}
        for path in sorted(due | self._team.troubles.alerted(self.folder), key=_order):
            self.read(path)
        gone = kept - {files.safe_name(path.stem) for path in present}
        self._forget([self.path_of(id) for id in sorted(gone)], wiped=not present)
        if self._stamps != before:
            self._port.remember(memory_of(self._team.name), [self._reader, dict(self._stamps)])

    @property
    def _reader(self) -> list[str]:
        """What decides, besides its file, which task is made of it."""
        return [__version__, self._team.lead]

    def _earlier_stamps(self, kept: set[str]) -> dict[str, Stamp | None]:
        """The files that an earlier hub made our tasks from, which need no reading until they change."""
        reader, stamps = self._port.recall(memory_of(self._team.name)) or (None, dict[str, Any]())
        if reader != self._reader:
            return {}
        return {name: at and tuple(at) for name, at in stamps.items() if name.removesuffix(".json") in kept}

    def _forget(self, paths: list[Path], *, wiped: bool) -> None:
        """An open task that goes by itself was deleted. A finished one, or a whole list, is history."""
        for path in paths:
            self._stamps.pop(path.name, None)
            if (task := self._known(path)) and not task.archived:
                if task.open and not wiped:
                    self._port.drop(task)
                else:
                    self._port.put(replace(task, archived=True))

    def _follow_pointer(self) -> None:
        folder = files.task_folder(self._team.home, self._team.name)
        if folder != self.folder:
            self._unwatch()
            self.folder, self._unwatch = folder, self._port.watch(folder, self.changed)
        if folder != self.named:  # the list has moved on from the team that it is named after
            for task in [
                t for t in self._port.room.tasks.values() if t.team == folder.name and not t.archived
            ]:
                self._port.drop(task)
            self._team.on_list_taken(folder.name)

    def _known(self, path: Path) -> Task | None:
        return self._port.room.tasks.get(key_of(self._team.name, files.safe_name(path.stem)))

    def _empty(self) -> bool:
        return not any(map(files.is_data, files.listing(self.folder)))


def memory_of(team: str) -> str:
    return f"tasks:{team}"


def _order(path: Path) -> tuple[int, str]:
    """Decimal ids in the order of their numbers."""
    return len(path.name), path.name
