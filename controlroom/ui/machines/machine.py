"""A screen's way to one other machine, and what is wrong with it."""

import asyncio
import json
import os
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from controlroom.api import bridge, client
from controlroom.api.bridge import Errand, Unreachable
from controlroom.api.dialing import Connection, dial
from controlroom.errors import Refused
from controlroom.host import ssh
from controlroom.ui.toolkit.terminal import Terminal

FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.5, 20.0


class FarMachine:
    def __init__(self, host: str) -> None:
        self.host = host
        self.trouble: Unreachable | None = None
        self.remedy = ""  # how the user signs in
        self.changed: Callable[[], None] = lambda: None
        self._pause = FIRST_PAUSE_SECONDS
        self._turn = asyncio.Lock()
        self._signed_in = asyncio.Event()

    @asynccontextmanager
    async def connect(self, errand: Errand, *words: str) -> AsyncIterator[Connection]:
        """While the machine is in trouble its rooms take turns, ever more slowly, as hosts ban hammering."""
        async with AsyncExitStack() as stack:
            async with self._turn if self.trouble else AsyncExitStack():
                await self._wait()
                try:
                    far = await stack.enter_async_context(dial(self.host, errand, *words, remedy=self.remedy))
                except Unreachable as trouble:
                    self._set_trouble(trouble)
                    raise
                except Refused:
                    self._set_trouble(None)
                    raise
                self._set_trouble(None)
            yield far

    async def watch(self, listed: Callable[[dict[str, bool]], None]) -> None:
        """Keeps passing on which projects have a room there, and whether its hub runs."""
        while True:
            with suppress(Refused, OSError):
                async with self.connect("watch") as far:
                    while (line := await self._next_line(far)).endswith(b"\n"):
                        self._set_trouble(None)
                        listed(json.loads(line))
            await asyncio.sleep(FIRST_PAUSE_SECONDS)

    async def sign_in(self, terminal: Terminal) -> None:
        status = await terminal.lend(ssh.sign_in_command(self.host), os.environ)
        self._signed_in.set()
        if status:
            raise Refused(f"ssh did not sign in to {self.host}")

    async def _next_line(self, far: Connection) -> bytes:
        with suppress(TimeoutError):
            return await asyncio.wait_for(far.reader.readline(), client.PING_SECONDS)
        self._set_trouble(bridge.failure(self.host, None, b"", "Still trying"))
        return await far.reader.readline()

    async def _wait(self) -> None:
        if self.trouble:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._signed_in.wait(), self._pause)
            self._pause = min(self._pause * 2, LONGEST_PAUSE_SECONDS)
        self._signed_in.clear()

    def _set_trouble(self, trouble: Unreachable | None) -> None:
        if trouble is None:
            self._pause = FIRST_PAUSE_SECONDS
        if trouble is not self.trouble:
            self.trouble = trouble
            self.changed()
