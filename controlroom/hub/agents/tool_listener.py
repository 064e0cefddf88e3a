"""The loopback port of the agents' tool server, which is opened only once an agent needs it."""

import asyncio
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from controlroom.host import paths
from controlroom.hub.project import Project
from controlroom.hub.scheduler import Scheduler
from controlroom.hub.storage.store import Store
from controlroom.model.notes import Note

_PORT = Note[int]("port")


@dataclass
class ToolListener:
    store: Store
    project: Project
    scheduler: Scheduler
    serve: Callable[[socket.socket], Awaitable[None]]  # returns once it answers calls on that socket
    _serving: asyncio.Task[None] | None = field(default=None, init=False)

    @property
    def url_file(self) -> Path:
        return self.project.folder / "mcp-url"

    def write_url_again(self) -> None:
        if self._serving is not None:
            self._write_url()

    async def served(self) -> None:
        """Returns once the agents' MCP tools are served, at the address in `url_file`."""
        await asyncio.shield(self.listen())

    def listen(self) -> asyncio.Task[None]:
        """Listens at once, on the port that running agents know, so that calls wait while the SDK loads."""

        async def serve() -> None:
            await self.serve(listener)

        if self._serving is None:
            try:
                listener = socket.create_server(("127.0.0.1", self.store.recall(_PORT) or 0))
            except OSError:
                listener = socket.create_server(("127.0.0.1", 0))
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.store.remember(_PORT, listener.getsockname()[1])
            with suppress(OSError):  # on a full disk, the file from before is most likely still right
                self._write_url()
            self._serving = self.scheduler.spawn(serve())
        return self._serving

    def _write_url(self) -> None:
        paths.write_private(self.url_file, f"http://127.0.0.1:{self.store.recall(_PORT)}/mcp")
