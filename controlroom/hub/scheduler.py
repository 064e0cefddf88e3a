"""Background work on the hub's one event loop, and waking the hub after a change."""

import asyncio
from collections.abc import Callable, Coroutine

from controlroom.hub.alerts import Alerts
from controlroom.hub.storage.store import Store


class Scheduler:
    def __init__(self, store: Store, alerts: Alerts) -> None:
        self._store, self._alerts = store, alerts
        self._loop = asyncio.get_running_loop()
        self._due = False
        self._work: set[asyncio.Task[object]] = set()
        self._changed = asyncio.Event()
        self.on_wake: Callable[[], None] = lambda: None

    def wake(self) -> None:
        """Has `on_wake` run, once, as soon as the present step is over."""
        if not self._due:
            self._due = True
            self._loop.call_soon(self._run_woken)

    async def until(self, condition: Callable[[], object]) -> None:
        """Returns once a condition on the room holds."""
        while not condition():
            await self._changed.wait()

    def spawn[Result](self, work: Coroutine[object, None, Result]) -> asyncio.Task[Result]:
        """Runs work in the background. If it raises, that becomes an alert."""
        task = self._loop.create_task(work)
        self._store.if_undone(task.cancel)
        self._work.add(task)
        task.add_done_callback(self._finished)
        return task

    def _run_woken(self) -> None:
        self._due = False
        self._changed.set()
        self._changed.clear()
        self.on_wake()

    def _finished(self, task: asyncio.Task[object]) -> None:
        self._work.discard(task)
        error = None if task.cancelled() else task.exception()
        if error:
            self._alerts.fault(error)
