"""Lists the Codex threads in this project that controlroom did not start.

Codex holds a lock file for each loaded thread. While there is none, this costs one watched folder.
"""

import asyncio
import os
from collections.abc import Callable
from pathlib import Path

from controlroom.drivers.base import Source, SourcePort
from controlroom.drivers.codex.home import codex_home
lazy from controlroom.drivers.codex.watched import WatchedThreads


class CodexSource(Source):
    def __init__(self, port: SourcePort) -> None:
        super().__init__(port)
        self._home = codex_home(port.env)
        self._locks = self._home / "thread-writer-locks"
        self._watched: WatchedThreads | None = None
        self._scanning = asyncio.Lock()
        self._unwatch: Callable[[], None] = lambda: None

    async def start(self) -> None:
        for agent in list(self.port.room.agents.values()):
            top = self.port.room.agents[self.port.room.chain(agent.key)[-1]]
            if agent.cli == top.cli == "codex" and not top.is_member:
                self.port.drop(agent)
        await self._scan()
        self._unwatch = self.port.watch(self._locks, self._changed)

    def close(self) -> None:
        self._unwatch()
        if self._watched:
            self._watched.close()

    def _changed(self, _: set[Path]) -> None:
        self.port.spawn(self._scan())

    async def _scan(self) -> None:
        async with self._scanning:
            ours = {
                agent.session
                for agent in self.port.room.agents.values()
                if agent.is_supervised and agent.live
            }
            loaded = {lock.stem for lock in self._locks.glob("[!.]*.lock")} - ours
            if loaded and not self._watched:
                self._watched = WatchedThreads(self.port, self._home, os.path.realpath(self._locks))
            if self._watched:
                await self._watched.follow(loaded)
