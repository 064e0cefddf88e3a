"""The status and context of threads that we only watch. Nothing is ever sent to one."""

import asyncio
import os
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import psutil
from pydantic import ValidationError

from controlroom.drivers.base import pane_of
from controlroom.drivers.codex import rollout, screen, wire
from controlroom.drivers.codex.rpc import Server
from controlroom.drivers.ports import Port
from controlroom.errors import Refused
from controlroom.host import paths, processes, tmux
from controlroom.host.processes import Process
from controlroom.model.records import Agent, Alert, Status

POLL = 2.0  # seconds; for what leaves no trace in a file


@dataclass(slots=True)
class Held:
    """A thread, and the process that has it loaded."""

    id: str
    process: Process
    cwd: str | None = None
    pane: tmux.Pane | None = None
    shared: bool = False  # the process is a server that may hold others
    path: Path | None = None
    meta: rollout.Meta | None = None
    told: wire.ThreadStatus | None = None  # by the shared daemon
    asks: bool = False
    name: str | None = None  # of its row
    unwatch: Callable[[], None] = lambda: None


class Watched:
    def __init__(self, port: Port, home: Path, locks: str) -> None:
        self._port, self._home, self._locks = port, home, locks
        self._held: dict[str, Held] = {}
        self._elsewhere: set[str] = set()  # loaded, but in another project or by a room
        self._poll: asyncio.Task[None] | None = None
        self._daemon: Server | None = None

    async def follow(self, loaded: set[str]) -> None:
        self._elsewhere &= loaded
        for id in self._held.keys() - loaded:
            self._forget(id)
        if new := loaded - self._held.keys() - self._elsewhere:
            found, in_rooms = await asyncio.to_thread(_holders, self._locks, new)
            self._elsewhere |= in_rooms
            for held in sorted(found, key=lambda held: held.id):
                await self._add(held)
        if self._held and (self._poll is None or self._poll.done()):
            self._poll = self._port.spawn(self._keep_current())

    def close(self) -> None:
        for held in self._held.values():
            held.unwatch()
        if self._poll:
            self._poll.cancel()
        if self._daemon:
            self._daemon.close()

    async def _add(self, held: Held) -> None:
        self._held[held.id] = held
        if held.shared:
            with suppress(Refused, ValidationError, KeyError):
                await self._ask_daemon(held)
        self._show(held)
        if held.id in self._held:
            # A rollout appears with the first turn, in the folder of the day that its id was made.
            made = time.localtime((uuid.UUID(held.id).int >> 80) / 1000)
            folder = held.path.parent if held.path else self._home / time.strftime("sessions/%Y/%m/%d", made)

            def changed(files: set[Path]) -> None:
                if not files or any(held.id in file.name for file in files):
                    self._show(held)

            held.unwatch = self._port.watch(folder, changed)

    async def _ask_daemon(self, held: Held) -> None:
        if self._daemon is None:
            self._daemon = await Server.connect(self._home / "app-server-control/app-server-control.sock")
            self._port.spawn(self._listen(self._daemon))
        if self._daemon.process == held.process:
            reply = await self._daemon.call("thread/read", threadId=held.id)
            thread = wire.Thread.model_validate(reply["thread"])
            held.cwd, held.told = thread.cwd, thread.status

    async def _listen(self, daemon: Server) -> None:
        async for event in daemon.events():
            if event.method == "thread/status/changed" and (held := self._held.get(event.params["threadId"])):
                held.told = wire.ThreadStatus.model_validate(event.params["status"])
                self._show(held)
        self._daemon = None
        for held in self._held.values():
            held.told = None

    async def _keep_current(self) -> None:
        while self._held:
            await asyncio.sleep(POLL)
            for held in list(self._held.values()):
                row = self._port.room.agents.get(held.name or "")
                if not held.process.alive:
                    self._forget(held.id)
                    continue
                if held.shared and not (held.told or held.meta):  # it was not loaded yet
                    with suppress(Refused, ValidationError, KeyError):
                        await self._ask_daemon(held)
                elif row and row.status != "idle" and (pane := pane_of(row)):
                    with suppress(Refused):
                        held.asks = await asyncio.to_thread(screen.asks, pane)
                self._show(held)

    def _show(self, held: Held) -> None:
        if held.id not in self._held:
            return
        held.path = held.path or rollout.find(self._home, held.id)
        try:
            held.meta = held.meta or (rollout.meta(held.path) if held.path else None)
        except ValidationError as error:
            message = f"{held.path} is not understood ({wire.misfit(error)}), so that Codex is not listed"
            self._port.alert(Alert(code="format_changed", message=message, about="codex"))
        if (cwd := held.meta.cwd if held.meta else held.cwd) is None:
            return
        if held.name is None and not paths.belongs_to(self._port.project, Path(cwd)):
            self._forget(held.id)
            self._elsewhere.add(held.id)
            return
        tail = rollout.tail(held.path) if held.path else rollout.Tail(False, None, {})
        status, why, evidence = _status(held, tail)
        before = self._port.room.agents.get(held.name or "")
        row = before or self._row(held, cwd)
        if row.role == "subagent" and status == "idle":
            if before:
                self._port.drop(before)
            return
        since = row.since if row.status == status else (not before and tail.since) or time.time()
        version = held.meta.cli_version if held.meta else None
        row = replace(
            row, status=status, why=why, evidence=evidence, since=since, version=version, **tail.usage
        )
        if row != before:
            held.name = row.name
            self._port.put(row)

    def _row(self, held: Held, cwd: str) -> Agent:
        taken = self._port.room.agents
        name = next(name for size in (4, 12) if (name := f"codex-{held.id[-size:]}") not in taken)
        row = Agent(name=name, role="agent", cli="codex", origin="watched", cwd=cwd, session=held.id)
        if held.meta and held.meta.parent_thread_id:
            parent = self._held.get(held.meta.parent_thread_id)
            return replace(row, role="subagent", parent=parent.name if parent else None)
        if held.shared:
            return row
        socket, pane = (held.pane.socket, held.pane.id) if held.pane else (None, None)
        return replace(row, pid=held.process.pid, pid_started=held.process.started, tmux=socket, pane=pane)

    def _forget(self, id: str) -> None:
        if held := self._held.pop(id, None):
            held.unwatch()
            if row := self._port.room.agents.get(held.name or ""):
                self._port.drop(row)


def _status(held: Held, tail: rollout.Tail) -> tuple[Status, str, str]:
    """With why, and the evidence."""
    if held.told and held.told.type != "notLoaded":
        return *held.told.meaning(), "Codex's shared daemon"
    held.asks &= tail.busy
    if held.asks:
        return "waiting", "a prompt in its pane", "its pane's title"
    return "working" if tail.busy else "idle", "", "its rollout file"


def _holders(locks: str, wanted: set[str]) -> tuple[list[Held], set[str]]:
    """Who holds those threads' locks, and which of them a room's own agents hold."""
    found: list[Held] = []
    in_rooms: set[str] = set()
    for each in psutil.process_iter(["name"]):
        if not (each.info["name"] or "").startswith("codex"):
            continue
        with suppress(psutil.Error):
            files = [Path(file.path) for file in each.open_files() if os.path.dirname(file.path) == locks]
            ids, env = {file.stem for file in files} & wanted, processes.environment(each.pid) or {}
            if paths.TOKEN_VARIABLE in env:
                in_rooms |= ids
            elif ids and (process := Process.find(each.pid)):
                if "app-server" in (argv := each.cmdline()):
                    found += [Held(id, process, shared=True) for id in ids]
                    continue
                pane = tmux.pane_in(env)
                moved = any(arg.startswith(("-C", "--cd", "--worktree")) for arg in argv)
                found += [Held(id, process, None if moved else each.cwd(), pane) for id in ids]
    return found, in_rooms
