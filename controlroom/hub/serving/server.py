"""The hub's unix socket: operations for screens and commands, and the agents' hooks."""

import asyncio
import json
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from controlroom import __version__
from controlroom.api.client import INSTALL, LINE_LIMIT, PING
from controlroom.api.room import Observe
from controlroom.api.screen import Subscribe
from controlroom.drivers.base import Hook, HookReply
from controlroom.errors import Refused
from controlroom.host.processes import peer_pid
from controlroom.hub.alerts import Alerts
from controlroom.hub.callers import Caller
from controlroom.hub.driver_table import DriverTable
from controlroom.hub.project import Project
from controlroom.hub.scheduler import Scheduler
from controlroom.hub.serving.identity import CallerIdentity
from controlroom.hub.serving.installs import Install
from controlroom.hub.serving.operations import Operations
from controlroom.hub.serving.screens import Screens
from controlroom.hub.storage.store import Store

BACKLOG_LIMIT = 16 << 20  # bytes of changes that a screen may leave unread before it must start over
SEND_BUFFER = 1 << 20
BACKLOG = 1024  # callers that wait to be accepted


@dataclass
class Server:
    store: Store
    project: Project
    alerts: Alerts
    scheduler: Scheduler
    drivers: DriverTable
    operations: Operations
    identity: CallerIdentity
    screens: Screens

    def __post_init__(self) -> None:
        self._install = Install(INSTALL)
        self.clients = 0
        self.ready = asyncio.Event()  # callers wait until the room has been restored
        self.replaced = asyncio.Event()
        self.before_call: Callable[[], None] = lambda: None
        self._listening: asyncio.Task[asyncio.Server] | None = None

    def listen(self) -> None:
        """Makes the socket, also anew after it has been deleted. Callers can connect at once."""
        self.close()
        self.project.socket.unlink(missing_ok=True)
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(str(self.project.socket))
        listener.listen(BACKLOG)
        self._listening = self.scheduler.spawn(
            asyncio.start_unix_server(self._serve, sock=listener, limit=LINE_LIMIT, backlog=BACKLOG)
        )

    def close(self) -> None:
        """Also removes the socket, unless another hub's has taken its place."""
        if self._listening is not None and self._listening.done():
            self._listening.result().close()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.clients += 1
        try:
            # What does not fit is sent only between the hub's other work, and a large room does not.
            with suppress(OSError):  # macOS refuses once the peer has closed, though its words are still here
                writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SEND_BUFFER)
            with suppress(ConnectionError, asyncio.CancelledError):
                first = await reader.readline()
                if first == PING:
                    _send(writer, {"id": 0, "result": None})
                    return
                await self.ready.wait()
                if first.startswith(b"hook "):
                    await self._hook(int(first[5:]), reader, writer)
                else:
                    await self._converse(first, reader, writer)
        except ValueError as error:
            _send(writer, {"id": None, "error": f"Not a request, or over {LINE_LIMIT >> 20} MB: {error}"})
        finally:
            self.clients -= 1
            writer.close()

    async def _hook(self, pid: int, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        hook = Hook(pid=pid, payload=json.loads(await reader.readline()))
        driver = next((d for d in self.drivers.all() if d.owns(hook)), None)
        reply = HookReply()
        if driver is not None:
            # The handler is first in line, so it sees the event even if the script has already gone.
            handling = self.scheduler.spawn(driver.hook(hook))
            hangup = asyncio.create_task(_until_closed(reader))
            await asyncio.wait([handling, hangup], return_when=asyncio.FIRST_COMPLETED)
            hangup.cancel()
            if not handling.done():
                handling.cancel()
            elif not handling.cancelled() and not handling.exception():
                reply = handling.result()
        self.store.flush()
        writer.write(f"{reply.code}{reply.text}".encode())

    async def _converse(
        self, line: bytes, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        compared = False
        waits: set[asyncio.Task[None]] = set()

        @cache
        def caller() -> Caller:
            try:
                pid = peer_pid(writer.get_extra_info("socket"))
            except OSError:  # macOS no longer knows a peer that has closed
                return Caller(None, "it has hung up")
            return self.identity.identify(pid)

        def push(data: bytes) -> None:
            if writer.transport.get_write_buffer_size() > BACKLOG_LIMIT:
                writer.transport.abort()
            elif not writer.is_closing():
                writer.write(data)

        try:
            while line.endswith(b"\n"):
                self.before_call()
                if self.replaced.is_set():
                    break
                request = json.loads(line)
                if not isinstance(request, dict) or not isinstance(request.get("args", {}), dict):
                    raise ValueError("an object with `op` and `args` is expected")
                id, name = request.get("id"), str(request.get("op"))
                try:
                    if not compared and self._is_outdated(request):
                        _send(writer, {"id": id, "retry": True})
                        self.replaced.set()
                        await asyncio.Future()  # the caller waits for this hub to be gone
                    compared = True
                    result = self.operations.call(caller, name, request.get("args", {}), request.get("once"))
                except Exception as error:
                    _send(writer, {"id": id, "error": self.alerts.explain(error)})
                else:
                    if name in (Subscribe.OP, Observe.OP):
                        self.screens.add(push, answers=name == Subscribe.OP)
                    if isinstance(result, Awaitable):
                        task = self.scheduler.spawn(self._finish(id, result, writer))
                        if self.operations.find(name).kind.WAITS:
                            waits.add(task)
                            task.add_done_callback(waits.discard)
                    else:
                        _send(writer, {"id": id, "result": result})
                await asyncio.sleep(0)  # one caller's backlog must not starve the others
                line = await reader.readline()
        finally:
            self.screens.remove(push)
            for task in list(waits):
                task.cancel()

    async def _finish(self, id: object, result: Awaitable[object], writer: asyncio.StreamWriter) -> None:
        try:
            _send(writer, {"id": id, "result": await result})
        except Exception as error:
            _send(writer, {"id": id, "error": self.alerts.explain(error)})

    def _is_outdated(self, request: dict[str, object]) -> bool:
        """Whether this hub must make way for the caller's. An older caller is refused."""
        if "version" in request and "install" not in request:
            theirs = request["version"]
            raise Refused(f"This is controlroom {theirs}, but the hub is {__version__}. Use the newer one")
        return self._install.yields_to(str(request.get("install", INSTALL)))


def _send(writer: asyncio.StreamWriter, reply: dict[str, object]) -> None:
    if not writer.is_closing():
        writer.write(json.dumps(reply).encode() + b"\n")


async def _until_closed(reader: asyncio.StreamReader) -> None:
    with suppress(ConnectionError):
        await reader.read()
