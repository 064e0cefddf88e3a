"""A screen's connection to the hub, which it restarts and finds again by itself."""

import asyncio
import itertools
import json
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from socket import socket
from typing import Any, Protocol

from controlroom import client
from controlroom.errors import Refused

Row = list[Any]  # table, key, and the packed record or None

REPLY_LIMIT = 1 << 30
RETRY_SECONDS = 2.0


class Listener(Protocol):
    def got_snapshot(self, rows: list[Row]) -> None: ...
    def got_changes(self, rows: list[Row]) -> None: ...
    def lost_hub(self, why: str) -> None: ...


class Link:
    def __init__(self, project: Path, *, spawned: bool = False) -> None:
        self.project = project
        self._spawned = spawned
        self._ids = itertools.count(1)
        self._writer: asyncio.StreamWriter | None = None
        self._waiting: dict[int, tuple[bytes, asyncio.Future[Any]]] = {}

    async def follow(self, listener: Listener) -> None:
        """Feeds the listener until cancelled. Raises Refused if the hub will not serve this screen."""
        while True:
            try:
                connection = client.try_connect(self.project) or await self._start_hub()
            except (Refused, OSError) as error:
                self._give_up(str(error))
                listener.lost_hub(str(error))
                await asyncio.sleep(RETRY_SECONDS)
                continue
            reader, self._writer = await asyncio.open_unix_connection(sock=connection, limit=REPLY_LIMIT)
            try:
                self.subscribe()
                self._writer.writelines(line for line, _ in self._waiting.values())
                with suppress(OSError):
                    await self._read(reader, listener)
            finally:
                self._writer.close()
                self._writer = None
            listener.lost_hub("The hub went away")
            await asyncio.sleep(0.05)

    def subscribe(self) -> None:
        """Has the listener sent the whole room afresh."""
        if self._writer:
            self._writer.write(client.request_line(0, "subscribe", {}))

    async def call(self, op: str, /, **args: Any) -> Any:
        """The result. If the hub dies meanwhile, the next one is asked, and still acts only once."""
        id = next(self._ids)
        line = client.request_line(id, op, args, once=os.urandom(12).hex())
        reply = asyncio.get_running_loop().create_future()
        self._waiting[id] = (line, reply)
        if self._writer:
            self._writer.write(line)
        try:
            return await reply
        finally:
            del self._waiting[id]

    async def _read(self, reader: asyncio.StreamReader, listener: Listener) -> None:
        while (line := await reader.readline()).endswith(b"\n"):
            reply = json.loads(line)
            if "changes" in reply:
                listener.got_changes(reply["changes"])
            elif "retry" in reply:
                continue  # an older hub, which now exits
            elif reply["id"] == 0:
                if "error" in reply:
                    raise Refused(reply["error"])
                listener.got_snapshot(reply["result"]["records"])
            elif reply["id"] in self._waiting and not (waiting := self._waiting[reply["id"]][1]).done():
                if "error" in reply:
                    waiting.set_exception(Refused(reply["error"]))
                else:
                    waiting.set_result(reply["result"])

    def _give_up(self, why: str) -> None:
        for _, waiting in self._waiting.values():
            if not waiting.done():
                waiting.set_exception(Refused(why))

    async def _start_hub(self) -> socket:
        spawned, self._spawned = self._spawned, False
        return await _in_daemon_thread(lambda: client.connect(self.project, spawned=spawned))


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
