"""A screen's connection to the hub, which it restarts and finds again by itself."""

import asyncio
import itertools
import json
import os
import threading
import time
from collections.abc import AsyncIterator, Callable, Mapping
from concurrent.futures import Future
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from pathlib import Path
from socket import socket
from typing import NamedTuple, Protocol, cast

from controlroom.api import client
from controlroom.api.request import Request
from controlroom.api.room import Observe, Ping
from controlroom.api.rooms import Address
from controlroom.api.screen import PackedRecord, Subscribe
from controlroom.errors import Refused
from controlroom.host import paths

REPLY_LIMIT = 1 << 30
RETRY_SECONDS = 2.0
_SNAPSHOT_ID, _PING_ID = 0, -1


class Listener(Protocol):
    def got_snapshot(self, rows: list[PackedRecord]) -> None: ...
    def got_changes(self, rows: list[PackedRecord]) -> None: ...
    def lost_hub(self, why: str) -> None: ...
    def heard_hub_again(self) -> None: ...


type Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class Call(NamedTuple):
    """A request that has no reply yet."""

    op: str
    line: bytes
    reply: asyncio.Future[object]
    made_at: float


class Link:
    def __init__(self, project: Path, *, spawned: bool = False) -> None:
        """`spawned` says that a hub is on its way."""
        self._read_only = False
        self.project = project
        self.address = Address(None, str(project))
        self.skew = 0  # seconds that the hub's clock is ahead of this machine's
        self._spawned = spawned
        self._quiet_for = 0.0  # counted in steps, so that time asleep is left out
        self._silent = False
        self._ids = itertools.count(1)
        self._writer: asyncio.StreamWriter | None = None
        self._waiting: dict[int, Call] = {}

    @property
    def folder(self) -> Path:
        """Where this machine keeps the user's draft for the room."""
        return paths.state_dir(self.project)

    @property
    def unsent(self) -> int:
        """How many of the user's answers and messages wait for the link to come back."""
        return 0

    async def follow(self, listener: Listener, *, read_only: bool) -> None:
        """Feeds the listener until cancelled. Raises Refused if the hub will not serve this screen.

        The hub holds no prompt back for a screen that is `read_only`.
        """
        self._read_only = read_only
        while True:
            async with AsyncExitStack() as stack:
                try:
                    streams = await stack.enter_async_context(self._connection())
                except (Refused, OSError) as error:
                    listener.lost_hub(self._could_not_connect(str(error)))
                    await asyncio.sleep(RETRY_SECONDS)
                    continue
                await self._converse(streams, listener)
            listener.lost_hub(self._went_away())
            await asyncio.sleep(0.05)

    def subscribe(self) -> None:
        """Has the listener sent the whole room afresh."""
        self._send(_line(_SNAPSHOT_ID, Observe() if self._read_only else Subscribe()))

    async def call[Result](self, request: Request[Result]) -> Result:
        """The result. If the hub dies meanwhile, the next one is asked, and still acts only once."""
        id = next(self._ids)
        op, args = request.wire()
        line = client.request_line(id, op, self._arguments(args), once=os.urandom(12).hex())
        reply = asyncio.get_running_loop().create_future()
        self._waiting[id] = Call(op, line, reply, time.time())
        self._send(line)
        try:
            return cast(Result, await reply)
        finally:
            del self._waiting[id]

    # The next five are what differs for a hub on another machine.

    @asynccontextmanager
    async def _connection(self) -> AsyncIterator[Streams]:
        connection = client.try_connect(self.project) or await self._start_hub()
        reader, writer = await asyncio.open_unix_connection(sock=connection, limit=REPLY_LIMIT)
        with closing(writer):
            yield reader, writer

    def _arguments(self, given: Mapping[str, object]) -> Mapping[str, object]:
        return given

    def _could_not_connect(self, why: str) -> str:
        """Fails the calls that must not wait any longer, and returns what to tell the user."""
        self._give_up(lambda _: True, why)
        return why

    def _went_away(self) -> str:
        return "The hub went away"

    def _silence(self) -> str:
        return client.silence(self.project)

    async def _converse(self, streams: Streams, listener: Listener) -> None:
        reader, self._writer = streams
        self._quiet_for, self._silent = 0, False
        watching = asyncio.create_task(self._watch_for_silence(listener))
        try:
            self.subscribe()
            for call in self._waiting.values():
                if not call.reply.done():
                    self._send(call.line)
            with suppress(OSError):
                await self._read(reader, listener)
        finally:
            watching.cancel()
            self._writer = None

    def _send(self, line: bytes) -> None:
        if self._writer:
            self._writer.write(line)

    async def _watch_for_silence(self, listener: Listener) -> None:
        """A hub that is stopped or hung keeps its connections open, and answers again when it goes on."""
        while True:
            await asyncio.sleep(client.QUIET_SECONDS)
            if self._quiet_for == 0:
                self._send(_line(_PING_ID, Ping()))
            self._quiet_for += client.QUIET_SECONDS
            if self._quiet_for >= client.PING_SECONDS and not self._silent:
                self._silent = True
                listener.lost_hub(self._silence())

    async def _read(self, reader: asyncio.StreamReader, listener: Listener) -> None:
        while (line := await reader.readline()).endswith(b"\n"):
            if self._silent:
                listener.heard_hub_again()
            self._quiet_for, self._silent = 0, False
            reply = json.loads(line)
            if "changes" in reply:
                listener.got_changes(reply["changes"])
            elif "retry" in reply:
                continue  # an older hub, which now exits
            elif reply["id"] == _SNAPSHOT_ID:
                if "error" in reply:
                    raise Refused(reply["error"])
                listener.got_snapshot(reply["result"]["records"])
            elif reply["id"] in self._waiting:
                waiting = self._waiting[reply["id"]].reply
                if waiting.done():
                    continue
                if "error" in reply:
                    waiting.set_exception(Refused(reply["error"]))
                else:
                    waiting.set_result(reply["result"])

    def _give_up(self, on: Callable[[Call], bool], why: str) -> None:
        for call in self._waiting.values():
            if on(call) and not call.reply.done():
                call.reply.set_exception(Refused(why))

    async def _start_hub(self) -> socket:
        spawned, self._spawned = self._spawned, False
        return await _in_daemon_thread(lambda: client.connect(self.project, spawned=spawned))


class NoLink(Link):
    """Stands in until a screen for all rooms has found one that runs."""

    def __init__(self) -> None:
        super().__init__(Path("/controlroom"))

    async def follow(self, listener: Listener, *, read_only: bool) -> None:
        await asyncio.Future()

    async def call[Result](self, request: Request[Result]) -> Result:
        raise Refused("No room is open")


def _line[Result](id: int, request: Request[Result]) -> bytes:
    return client.request_line(id, *request.wire())


def _in_daemon_thread(connect: Callable[[], socket]) -> asyncio.Future[socket]:
    """Unlike asyncio.to_thread, this lets the user leave while a hub fails to start."""
    result: Future[socket] = Future()
    result.set_running_or_notify_cancel()

    def work() -> None:
        try:
            result.set_result(connect())
        except (Refused, OSError) as error:
            result.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return asyncio.wrap_future(result)
