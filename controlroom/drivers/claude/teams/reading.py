"""Reading a team's files without holding up the hub, and without one bad file hiding the rest."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from controlroom.drivers.claude.teams.files import Broken, Torn, Unreadable
from controlroom.drivers.ports import Port
from controlroom.model.records import Alert

CODE = "broken_file"
TORN_SECONDS = 2.0  # half-written JSON that is older than this will stay so
RETRY_SECONDS = 0.2
SLICE_SECONDS, REST_SECONDS = 0.008, 0.003


class Stamp(NamedTuple):
    """What differs once a file has been written."""

    inode: int
    modified_ns: int
    size: int

    @property
    def modified(self) -> float:
        return self.modified_ns / 1e9


def stamp(path: Path) -> Stamp | None:
    """None if the file is gone."""
    try:
        found = path.stat()
    except OSError:
        return None
    return Stamp(found.st_ino, found.st_mtime_ns, found.st_size)


class Timers:
    """Calls that are due later, one for each name."""

    def __init__(self) -> None:
        self._due: dict[object, asyncio.TimerHandle] = {}

    def set(self, name: object, seconds: float, call: Callable[[], object]) -> None:
        if before := self._due.get(name):
            before.cancel()

        def due() -> None:
            del self._due[name]
            call()

        self._due[name] = asyncio.get_running_loop().call_later(seconds, due)

    def close(self) -> None:
        while self._due:
            self._due.popitem()[1].cancel()


class BrokenFiles:
    """Tries a torn file again, and keeps one alert for each file that stays broken."""

    def __init__(self, port: Port, timers: Timers, team: str) -> None:
        self._port, self._timers, self._team = port, timers, team
        self._torn_at: dict[Path, float] = {}

    def read[Value](
        self, path: Path, reader: Callable[[Path], Value], again: Callable[[], object]
    ) -> Value | None:
        """None if the file cannot be used for now. Raises FileNotFoundError. `report` clears its alert."""
        try:
            value = reader(path)
        except FileNotFoundError:
            self._torn_at.pop(path, None)
            self.report(path, None)
            raise
        except Broken as error:
            found = stamp(path)
            first_seen = self._torn_at.setdefault(path, time.time())
            since = min(found.modified, first_seen) if found else first_seen
            if isinstance(error, Torn) and time.time() - since < TORN_SECONDS:
                self._timers.set(path, RETRY_SECONDS, again)
            elif isinstance(error, Unreadable):
                self.report(path, f"cannot be read, as {error}")
            else:
                self.report(path, f"is not understood ({error})")
            return None
        self._torn_at.pop(path, None)
        return value

    def report(self, path: Path, trouble: str | None) -> None:
        if trouble:
            message = f"{path} {trouble}. All else is shown; mend or remove it"
            self._port.alert(Alert(code=CODE, message=message, team=self._team, about=str(path)))
        else:
            self._port.clear(CODE, about=str(path))

    def report_entries(self, path: Path, faults: list[str]) -> None:
        more = f", and {len(faults) - 1} more" if len(faults) > 1 else ""
        self.report(path, f"has a broken entry ({faults[0]}){more}" if faults else None)

    def alerted(self, folder: Path) -> set[Path]:
        """The files in or below a folder that have an alert, which may be from an earlier hub."""
        files = (Path(alert.about) for alert in self._port.room.alerts.values() if alert.code == CODE)
        return {file for file in files if file.is_relative_to(folder)}


class Backlog:
    """Does long reading in slices, so that the present goes on reaching the screen."""

    def __init__(self, port: Port) -> None:
        self._port = port
        self._jobs: dict[Path, deque[Iterator[None]]] = {}
        self._worker: asyncio.Task[None] | None = None

    def add(self, path: Path, job: Iterator[None], *, now: bool) -> None:
        """Queues a reading of a file. One behind the present one is enough. `now` begins it at once."""
        jobs = self._jobs.setdefault(path, deque())
        if len(jobs) < 2:
            jobs.append(job)
        if now and len(jobs) == 1:
            self._slice(path)
        if self._jobs and (self._worker is None or self._worker.done()):
            self._worker = self._port.spawn(self._work())

    async def done(self) -> None:
        if self._worker:
            await asyncio.wait([self._worker])

    def close(self) -> None:
        self._jobs.clear()

    async def _work(self) -> None:
        while True:
            await asyncio.sleep(REST_SECONDS)
            if not self._jobs:
                return
            self._slice(next(iter(self._jobs)))

    def _slice(self, path: Path) -> None:
        jobs, deadline = self._jobs[path], time.thread_time() + SLICE_SECONDS
        for _ in jobs[0]:
            if time.thread_time() > deadline:
                return
        jobs.popleft()
        if not jobs:
            del self._jobs[path]
