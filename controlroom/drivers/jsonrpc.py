"""One end of a JSON-RPC connection. It needs only the standard library, so that a keeper can use it."""

import asyncio
import itertools
import json
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple, TypedDict

NO_SUCH_METHOD = -32601
LINE_LIMIT = 1 << 28  # bytes, for the stream of a `LinePeer`
UNREADABLE = "controlroom/unreadable"  # the event for a `text` that is not JSON-RPC


class Event(NamedTuple):
    """A notification or, with an id, a request from the other end."""

    method: str
    params: dict[str, Any]
    id: int | str | None = None


class Reply(TypedDict, total=False):
    result: dict[str, Any] | None
    error: dict[str, Any]


class Peer(ABC):
    """Matches replies to calls, and queues all else. A subclass carries the messages."""

    def __init__(self) -> None:
        self._ids = itertools.count(1)
        self._calls: dict[int | str, asyncio.Future[Reply | None]] = {}
        self._events: asyncio.Queue[Event | None] = asyncio.Queue()
        self._reader = asyncio.create_task(self._read())

    @abstractmethod
    async def _send(self, message: Mapping[str, object]) -> None: ...

    @abstractmethod
    def _frames(self) -> AsyncIterator[str | bytes]:
        """Each message that arrives, until the connection ends."""

    async def request(self, method: str, params: Mapping[str, object]) -> Reply | None:
        """None if the connection ends first."""
        if self._reader.done():
            return None
        id = next(self._ids)
        self._calls[id] = asyncio.get_running_loop().create_future()
        try:
            await self._send({"id": id, "method": method, "params": params})
            return await self._calls[id]
        finally:
            del self._calls[id]

    async def respond(self, id: int | str, result: Mapping[str, object]) -> None:
        await self._send({"id": id, "result": result})

    async def events(self) -> AsyncIterator[Event]:
        """What the other end sends by itself, in order, until the connection ends."""
        while event := await self._events.get():
            yield event

    def add_event(self, event: Event) -> None:
        """Queues an event of our own behind those that have arrived."""
        self._events.put_nowait(event)

    async def _read(self) -> None:
        try:
            async for frame in self._frames():
                self._take(frame)
        finally:
            self._events.put_nowait(None)
            for call in self._calls.values():
                if not call.done():
                    call.set_result(None)

    def _take(self, frame: str | bytes) -> None:
        try:
            message = json.loads(frame)
        except ValueError:
            message = None
        match message:
            case {"method": str(method)} if isinstance(message.get("params") or {}, dict):
                self.add_event(Event(method, message.get("params") or {}, message.get("id")))
            case {"id": int(id) | str(id), "result": _} | {"id": int(id) | str(id), "error": dict()}:
                call = self._calls.get(id)
                if call and not call.done():
                    call.set_result(message)
            case _:
                text = frame.decode(errors="replace") if isinstance(frame, bytes) else frame
                self.add_event(Event(UNREADABLE, {"text": text}))


class LinePeer(Peer):
    """One message a line, over pipes or a socket. Sending never waits."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._lines, self._writer = reader, writer
        super().__init__()

    def post(self, message: Mapping[str, object]) -> None:
        if not self._writer.is_closing():
            self._writer.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def notify(self, method: str, params: Mapping[str, object]) -> None:
        self.post({"method": method, "params": params})

    def refuse(self, id: int | str, code: int, message: str) -> None:
        self.post({"id": id, "error": {"code": code, "message": message}})

    @property
    def unsent_bytes(self) -> int:
        return self._writer.transport.get_write_buffer_size()

    def close(self) -> None:
        self._writer.transport.abort()

    async def _send(self, message: Mapping[str, object]) -> None:
        self.post(message)

    async def _frames(self) -> AsyncIterator[bytes]:
        with suppress(ConnectionError):
            async for line in self._lines:
                if line.strip():
                    yield line
