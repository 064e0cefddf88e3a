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
from controlroom.model.records import Agent, Alert
from controlroom.model.states import Status

POLL = 2.0  # seconds; for what leaves no trace in a file


@dataclass(slots=True)
class LoadedThread:
    """A thread, and the process that has it loaded."""

    id: str
    process: Process
    cwd: str | None = None
    pane: tmux.Pane | None = None
    shared: bool = False  # the process is a server that may hold others
    path: Path | None = None
    meta: rollout.Meta | None = None
    daemon_status: wire.ThreadStatus | None = None
    asks: bool = False
    name: str | None = None  # of its row
    unwatch: Callable[[], None] = lambda: None


class WatchedThreads:
    def __init__(self, port: Port, home: Path, locks: str) -> None:
        self._port, self._home, self._locks = port, home, locks
        self._threads: dict[str, LoadedThread] = {}
        self._elsewhere: set[str] = set()  # loaded, but in another project or by a room
        self._poll: asyncio.Task[None] | None = None
        self._daemon: Server | None = None

    async def follow(self, ids: set[str]) -> None:
        self._elsewhere &= ids
        for id in self._threads.keys() - ids:
            self._forget(id)
        if new := ids - self._threads.keys() - self._elsewhere:
            found, in_rooms = await asyncio.to_thread(_holders, self._locks, new)
            self._elsewhere |= in_rooms
            for thread in sorted(found, key=lambda thread: thread.id):
                await self._add(thread)
        if self._threads and (self._poll is None or self._poll.done()):
            self._poll = self._port.spawn(self._keep_current())

    def close(self) -> None:
        for thread in self._threads.values():
            thread.unwatch()
        if self._poll:
            self._poll.cancel()
        if self._daemon:
            self._daemon.close()

    async def _add(self, thread: LoadedThread) -> None:
        self._threads[thread.id] = thread
        if thread.shared:
            with suppress(Refused, ValidationError, KeyError):
                await self._ask_daemon(thread)
        self._show(thread)
        if thread.id in self._threads:
            # A rollout appears with the first turn, in the folder of the day that its id was made.
            # The id's first 48 bits are that time in milliseconds.
            made = time.localtime((uuid.UUID(thread.id).int >> 80) / 1000)
            folder = (
                thread.path.parent if thread.path else self._home / time.strftime("sessions/%Y/%m/%d", made)
            )

            def changed(files: set[Path]) -> None:
                if not files or any(thread.id in file.name for file in files):
                    self._show(thread)

            thread.unwatch = self._port.watch(folder, changed)

    async def _ask_daemon(self, thread: LoadedThread) -> None:
        if self._daemon is None:
            self._daemon = await Server.connect(self._home / "app-server-control/app-server-control.sock")
            self._port.spawn(self._listen(self._daemon))
        if self._daemon.process == thread.process:
            reply = await self._daemon.call("thread/read", threadId=thread.id)
            described = wire.Thread.model_validate(reply["thread"])
            thread.cwd, thread.daemon_status = described.cwd, described.status

    async def _listen(self, daemon: Server) -> None:
        async for event in daemon.events():
            if event.method != "thread/status/changed":
                continue
            if thread := self._threads.get(event.params["threadId"]):
                thread.daemon_status = wire.ThreadStatus.model_validate(event.params["status"])
                self._show(thread)
        self._daemon = None
        for thread in self._threads.values():
            thread.daemon_status = None

    async def _keep_current(self) -> None:
        while self._threads:
            await asyncio.sleep(POLL)
            for thread in list(self._threads.values()):
                row = self._port.room.agents.get(thread.name or "")
                pane = pane_of(row) if row and row.status != "idle" else None
                if not thread.process.alive:
                    self._forget(thread.id)
                    continue
                if thread.shared and not (thread.daemon_status or thread.meta):  # it was not loaded yet
                    with suppress(Refused, ValidationError, KeyError):
                        await self._ask_daemon(thread)
                elif pane:
                    with suppress(Refused):
                        thread.asks = await asyncio.to_thread(screen.asks, pane)
                self._show(thread)

    def _show(self, thread: LoadedThread) -> None:
        if thread.id not in self._threads:
            return
        thread.path = thread.path or rollout.find(self._home, thread.id)
        try:
            thread.meta = thread.meta or (rollout.meta(thread.path) if thread.path else None)
        except ValidationError as error:
            message = f"{thread.path} is not understood ({wire.misfit(error)}), so that Codex is not listed"
            self._port.alert(Alert(code="format_changed", message=message, about="codex"))
        cwd = thread.meta.cwd if thread.meta else thread.cwd
        if cwd is None:
            return
        if thread.name is None and not paths.belongs_to(self._port.project, Path(cwd)):
            self._forget(thread.id)
            self._elsewhere.add(thread.id)
            return
        tail = rollout.tail(thread.path) if thread.path else rollout.Tail(False, None, {})
        status, why, evidence = _status(thread, tail)
        before = self._port.room.agents.get(thread.name or "")
        row = before or self._row(thread, cwd)
        if row.role == "subagent" and status == "idle":
            if before:
                self._port.drop(before)
            return
        if row.status == status:
            since = row.since
        elif before is None and tail.since:
            since = tail.since
        else:
            since = time.time()
        version = thread.meta.cli_version if thread.meta else None
        row = replace(
            row, status=status, why=why, evidence=evidence, since=since, version=version, **tail.usage
        )
        if row != before:
            thread.name = row.name
            self._port.put(row)

    def _row(self, thread: LoadedThread, cwd: str) -> Agent:
        taken = self._port.room.agents
        name = f"codex-{thread.id[-4:]}"
        if name in taken:
            name = f"codex-{thread.id[-12:]}"
        row = Agent(name=name, role="agent", cli="codex", origin="watched", cwd=cwd, session=thread.id)
        if thread.meta and thread.meta.parent_thread_id:
            parent = self._threads.get(thread.meta.parent_thread_id)
            return replace(row, role="subagent", parent=parent.name if parent else None)
        if thread.shared:
            return row
        socket, pane = (thread.pane.socket, thread.pane.id) if thread.pane else (None, None)
        return replace(
            row, pid=thread.process.pid, pid_started=thread.process.started, tmux=socket, pane=pane
        )

    def _forget(self, id: str) -> None:
        if thread := self._threads.pop(id, None):
            thread.unwatch()
            if row := self._port.room.agents.get(thread.name or ""):
                self._port.drop(row)


def _status(thread: LoadedThread, tail: rollout.Tail) -> tuple[Status, str, str]:
    """A thread's status, the reason for it, and where that was seen."""
    if thread.daemon_status and thread.daemon_status.type != "notLoaded":
        return *thread.daemon_status.meaning(), "Codex's shared daemon"
    thread.asks &= tail.busy
    if thread.asks:
        return "waiting", "a prompt in its pane", "its pane's title"
    return "working" if tail.busy else "idle", "", "its rollout file"


def _holders(locks: str, wanted: set[str]) -> tuple[list[LoadedThread], set[str]]:
    """Who holds those threads' locks, and which of them a room's own agents hold."""
    found: list[LoadedThread] = []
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
                    found += [LoadedThread(id, process, shared=True) for id in ids]
                    continue
                pane = tmux.pane_in(env)
                moved = any(arg.startswith(("-C", "--cd", "--worktree")) for arg in argv)
                found += [LoadedThread(id, process, None if moved else each.cwd(), pane) for id in ids]
    return found, in_rooms
