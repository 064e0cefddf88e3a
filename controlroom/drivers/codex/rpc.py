"""A client of Codex's app-server: JSON-RPC in WebSocket frames over a unix socket."""

import asyncio
import json
import os
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from websockets.asyncio.client import ClientConnection, unix_connect
from websockets.exceptions import WebSocketException

from controlroom import __version__
from controlroom.drivers.jsonrpc import NO_SUCH_METHOD, Peer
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


class Server(Peer):
    def __init__(self, socket: ClientConnection) -> None:
        self.version = ""
        self.process = Process.find(peer_pid(socket.transport.get_extra_info("socket")))
        self._socket = socket
        super().__init__()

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
        try:
            reply = await asyncio.wait_for(self.request(method, params), CALL_TIMEOUT)
        except TimeoutError:
            self.close()  # what it missed is caught up on with the next connection
            raise Gone(f"Codex's app-server did not answer {method} in {CALL_TIMEOUT} seconds") from None
        if reply is None:
            raise Gone("Codex's app-server has ended")
        if error := reply.get("error"):
            if error.get("code") == NO_SUCH_METHOD or f"unknown variant `{method}`" in str(
                error.get("message")
            ):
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

    async def _frames(self) -> AsyncIterator[str | bytes]:
        with suppress(WebSocketException):
            async for frame in self._socket:
                yield frame
