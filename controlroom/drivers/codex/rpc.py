"""A client of Codex's app-server: JSON-RPC in WebSocket frames over a unix socket."""

import asyncio
import itertools
import json
import os
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

from websockets.asyncio.client import ClientConnection, unix_connect
from websockets.exceptions import WebSocketException

from controlroom import __version__
from controlroom.errors import Refused
from controlroom.host.processes import Process, peer_pid

CALL_TIMEOUT = 30
_UNUSED = [
    "item/commandExecution/outputDelta",
    "item/fileChange/outputDelta",
    "item/plan/delta",
    "item/reasoning/summaryTextDelta",
    "item/reasoning/textDelta",
    "thread/readState/changed",
    "turn/diff/updated",
]


class Gone(Refused):
    """The server cannot be reached, or did not answer. What was asked may have happened."""


class Absent(Gone):
    """Nothing listens on the socket."""


class Rejected(Refused):
    """The server answered a call with an error."""


class Unsupported(Refused):
    """This version of Codex lacks a method."""


@dataclass(frozen=True, slots=True)
class Event:
    """A notification or, with an id, a request from the server."""

    method: str
    params: dict[str, Any]
    id: int | str | None = None


class _Reply(TypedDict, total=False):
    result: dict[str, object] | None
    error: dict[str, object]


class Server:
    def __init__(self, socket: ClientConnection) -> None:
        self.version = ""
        self.process = Process.find(peer_pid(socket.transport.get_extra_info("socket")))
        self._socket = socket
        self._ids = itertools.count(1)
        self._calls: dict[int, asyncio.Future[_Reply | None]] = {}
        self._events: asyncio.Queue[Event | None] = asyncio.Queue()
        self._reader = asyncio.create_task(self._read())

    @classmethod
    async def connect(cls, path: Path) -> Server:
        try:
            # No pings: a laptop that slept would take its own silence for the server's.
            socket = await unix_connect(
                os.path.realpath(path), compression=None, max_size=None, ping_interval=None
            )
        except FileNotFoundError, ConnectionRefusedError:
            raise Absent("Codex's app-server is not running") from None
        except (OSError, WebSocketException) as error:
            raise Gone(f"Codex's app-server cannot be reached: {error}") from None
        server = cls(socket)
        try:
            hello = await server.call(
                "initialize",
                clientInfo={"name": "controlroom", "version": __version__},
                capabilities={"experimentalApi": True, "optOutNotificationMethods": _UNUSED},
            )
            await server._send({"method": "initialized"})
        except BaseException:
            server.close()
            raise
        found = re.search(r"/(\d\S*)", str(hello.get("userAgent")))
        server.version = found[1] if found else ""
        return server

    async def call(self, method: str, /, **params: object) -> dict[str, Any]:
        id = next(self._ids)
        self._calls[id] = asyncio.get_running_loop().create_future()
        try:
            await self._send({"id": id, "method": method, "params": params})
            reply = await asyncio.wait_for(self._calls[id], CALL_TIMEOUT)
        except TimeoutError:
            self.close()  # what it missed is caught up on with the next connection
            raise Gone(f"Codex's app-server did not answer {method} in {CALL_TIMEOUT} seconds") from None
        finally:
            del self._calls[id]
        if reply is None:
            raise Gone("Codex's app-server has ended")
        if error := reply.get("error"):
            if error.get("code") == -32601 or f"unknown variant `{method}`" in str(error.get("message")):
                raise Unsupported(f"The app-server of Codex {self.version} has no {method}")
            raise Rejected(f"Codex refused {method}: {error.get('message')}")
        return dict(reply.get("result") or {})

    async def list_all(self, method: str, /, **params: object) -> list[Any]:
        """The entries on every page of a list."""
        page = await self.call(method, **params)
        entries = list(page["data"])
        while cursor := page.get("nextCursor"):
            page = await self.call(method, **params, cursor=cursor)
            entries += page["data"]
        return entries

    async def respond(self, id: int | str, result: Mapping[str, object]) -> None:
        await self._send({"id": id, "result": result})

    async def events(self) -> AsyncIterator[Event]:
        """What the server sends by itself, in order, until the connection ends."""
        while event := await self._events.get():
            yield event

    def add_event(self, event: Event) -> None:
        """Queues an event of our own behind those that the server has sent."""
        self._events.put_nowait(event)

    @property
    def open(self) -> bool:
        return not self._socket.transport.is_closing()

    def close(self) -> None:
        self._socket.transport.close()

    async def _send(self, message: Mapping[str, object]) -> None:
        try:
            await self._socket.send(json.dumps(message))
        except WebSocketException:
            raise Gone("Codex's app-server has ended") from None

    async def _read(self) -> None:
        try:
            with suppress(WebSocketException):
                async for frame in self._socket:
                    message = json.loads(frame)
                    if "method" in message:
                        event = Event(message["method"], message.get("params") or {}, message.get("id"))
                        self._events.put_nowait(event)
                    elif (call := self._calls.get(message.get("id"))) and not call.done():
                        call.set_result(message)
        finally:
            self._events.put_nowait(None)
            for call in self._calls.values():
                if not call.done():
                    call.set_result(None)
