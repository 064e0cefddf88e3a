"""Work that goes on while the user types."""

import asyncio
from collections.abc import Callable, Coroutine


class Jobs:
    def __init__(self, finished: Callable[[BaseException | None], None]) -> None:
        """`finished` is called after each job, with its error if it had one."""
        self._finished = finished
        self._running: set[asyncio.Task[None]] = set()

    def start(self, work: Coroutine[object, object, None]) -> asyncio.Task[None]:
        # Textual makes tasks eager, which would run a job's start in the middle of the key that began it.
        task = asyncio.create_task(work, eager_start=False)
        self._running.add(task)
        task.add_done_callback(self._done)
        return task

    async def cancel(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    def _done(self, task: asyncio.Task[None]) -> None:
        self._running.discard(task)
        self._finished(None if task.cancelled() else task.exception())
