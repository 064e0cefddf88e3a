"""The hub's centre: it joins store, rules, drivers and screens, and is the `Port` that drivers see."""

import asyncio
import json
import logging
import time
from collections.abc import Callable, Coroutine, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from controlroom.drivers.base import Driver, Source
from controlroom.errors import Refused
from controlroom.host import paths
from controlroom.host.watch import Listener, Watcher
from controlroom.hub.actions import Conductor
from controlroom.hub.courier import Courier
from controlroom.hub.crew import Crew
from controlroom.hub.decisions import Decisions
from controlroom.hub.feed import AgentFeed
from controlroom.hub.journal import is_damage
from controlroom.hub.post import Post
from controlroom.hub.rename import rename
from controlroom.hub.session import Session
from controlroom.hub.store import Changes, Store, Unwritable
from controlroom.model.notes import Note
from controlroom.model.records import HUB, Agent, Alert, Record, pack
from controlroom.model.text import one_line

NAP_SECONDS = 10  # a longer gap between ticks was sleep
NAPS_KEPT = 50
_DAMAGE_TOLD = Note[None]("damaged")  # of the file that was kept
log = logging.getLogger(__name__)


class Hub:
    def __init__(self, project: Path) -> None:
        self.project = project
        self.folder = paths.private_dir(paths.state_dir(project))
        self.socket = paths.socket_path(self.folder)
        self._loop = asyncio.get_running_loop()
        self._awake_at = max(
            (f.stat().st_mtime for f in self.folder.glob("journal.db*")), default=time.time()
        )
        self._due = False
        self._work: set[asyncio.Task[Any]] = set()
        self._drivers: dict[str, Driver] = {}
        self._changed = asyncio.Event()

        self.store = Store(self.folder / paths.JOURNAL_NAME, self.wake)
        self.room = self.store.room
        self.put, self.get, self.drop = self.store.put, self.store.get, self.store.drop
        self.remember, self.recall = self.store.remember, self.store.recall
        self.once, self.logged = self.store.once, self.store.logged
        self.session = Session(self)
        self.crew = Crew(self)
        self.post = Post(self)
        self.courier = Courier(self)
        self.decisions = Decisions(self)
        self.conductor = Conductor(self)
        self.sources: list[Source] = []
        self.subscribers: dict[Callable[[bytes], None], bool] = {}  # whether the user can answer there
        self.listeners: list[Callable[[Changes], None]] = []  # told of each batch of changes
        self.restored = False  # rules wait until the agents have been found again
        self._watcher = Watcher(self.folder / "bell", self._watch_trouble)

    @property
    def env(self) -> dict[str, str]:
        return self.session.env

    @property
    def screens(self) -> int:
        """How many are open at which the user can answer a prompt."""
        return sum(self.subscribers.values())

    @property
    def at_rest(self) -> bool:
        return all(a.status not in ("starting", "working", "waiting") for a in self.room.agents.values())

    def wake(self) -> None:
        """Has the hub settle as soon as the present step is over."""
        if not self._due:
            self._due = True
            self._loop.call_soon(self._settle)

    async def until(self, condition: Callable[[], object]) -> None:
        """Returns once a condition on the room holds."""
        while not condition():
            await self._changed.wait()

    def _settle(self) -> None:
        """Saves and shows what changed, then lets the rules act on it."""
        self._due = False
        now = time.time()
        if now - self._awake_at > NAP_SECONDS:
            self.store.update(self.room.info, naps=[*self.room.info.naps, [self._awake_at, now]][-NAPS_KEPT:])
        self._awake_at = now
        saved = self._save()
        changes = self.store.take_changes()
        if changes and self.subscribers:
            rows = [(*place, record and pack(record)) for place, record in changes.items()]
            line = json.dumps({"changes": rows}).encode() + b"\n"
            for send in list(self.subscribers):
                send(line)
        # Our own agents report by hook when they wake. Of all others, files are the first evidence.
        only_ours = self.room.info.up and all(a.origin == "own" for a in self.room.agents.values() if a.live)
        self._watcher.relax(only_ours and self.at_rest)
        self._changed.set()
        self._changed.clear()
        try:
            self.conductor.engine.notice(changes)
            for listener in self.listeners:
                listener(changes)
            if saved and self.restored:
                self.conductor.run(now)
        except Exception as error:
            self.fault(error)

    def _save(self) -> bool:
        if self.store.damaged and self.store.once(_DAMAGE_TOLD.of(str(self.store.damaged))):
            text = f"The journal was damaged. It is kept as {self.store.damaged}; what could be read is here"
            self.alert(Alert(code="journal_damaged", message=text))
        try:
            self.store.commit()
        except Unwritable as error:
            self.fault(error)
            return False
        self.clear("journal_unwritable")
        return True

    def alert(self, alert: Alert) -> None:
        same = next((a for a in self.room.alerts.values() if a.subject == alert.subject), None)
        if same:
            self.put(replace(same, message=alert.message, fixes=alert.fixes))
        else:
            self.put(replace(alert, id=self.store.next_id("alert", "a"), time=time.time()))

    def clear(self, code: str, agent: str | None = None, task: str | None = None, about: str = "") -> None:
        for alert in [a for a in self.room.alerts.values() if a.subject == (code, agent, task, about)]:
            self.store.update(alert, cleared_at=time.time())

    def fault(self, error: BaseException) -> str:
        """Makes an error that nobody was waiting for loud, and returns its words."""
        if type(error).__module__ == "sqlite3" and isinstance(error, Exception) and is_damage(error):
            self.store.rescue()
            return "The journal was damaged and has been replaced. Try again"
        text = str(error)
        if isinstance(error, Unwritable):  # this alert, unlike the one below, goes by itself
            self.alert(Alert(code="journal_unwritable", message=f"{text}. Work is paused until it can be"))
            return text
        if not isinstance(error, Refused):
            text = f"{type(error).__name__}: {one_line(text, 200)}. See {self.folder / 'hub.log'}"
        if not any(a.code == "hub_error" and a.message == text for a in self.room.alerts.values()):
            log.error("Unexpected error", exc_info=error)
            self.alert(Alert(code="hub_error", message=text, about=type(error).__name__))
        return text

    def explain(self, error: Exception) -> str:
        """What to tell the caller of an operation that failed. Anything but a refusal is also a fault."""
        return str(error) if isinstance(error, Refused) else self.fault(error)

    def spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        task = self._loop.create_task(work)
        self.store.if_undone(task.cancel)
        self._work.add(task)
        task.add_done_callback(self._finished)
        return task

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._work.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self.fault(error)

    def watch(self, folder: Path, listener: Listener) -> Callable[[], None]:
        return self._watcher.add(folder, listener)

    def _watch_trouble(self, trouble: str | None) -> None:
        if trouble:
            text = f"Files are being polled, which is slower: {trouble}. Raise the fs.inotify limits"
            self.alert(Alert(code="watch_failed", message=text))
        else:
            self.clear("watch_failed")

    def rename(self, old: str, agent: Agent) -> None:
        rename(self, old, agent)

    def feed(self, agent: str) -> AgentFeed:
        return AgentFeed(self, agent)

    def bind(self, agent: str, driver: Driver | None) -> None:
        before = self._drivers.pop(agent, None)
        if before is not None and before is not driver:
            before.close()
        if driver is not None:
            self._drivers[agent] = driver
            self.store.update(self.room.agents[agent], can=list(driver.can))

    def driver(self, agent: str) -> Driver | None:
        return self._drivers.get(agent)

    def drivers(self) -> Iterable[Driver]:
        return list(self._drivers.values())

    def tell(self, agent: str, text: str, *, wake: bool = True) -> None:
        self.post.send(HUB, agent, "notice" if wake else "fyi", text)

    def record(self, table: str, key: str) -> Record:
        """A record that a caller names, from the room or from history."""
        if (found := self.get(table, key)) is None:
            raise Refused(f"There is no {table} {key!r}")
        return found

    def close(self) -> None:
        for source in self.sources:
            source.close()
        for driver in self.drivers():
            driver.close()
        self._watcher.close()
        self.store.flush()
        self.store.journal.close()
