"""Processes, each known by its id and start time so that a reused id is never mistaken for it."""

import asyncio
import os
import select
import socket
import struct
import sys
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import dataclass
lazy import ctypes

import psutil

from controlroom.errors import Refused

POLL_SECONDS = 0.1
_PIDFD_OPEN = 434  # the system call's number, on every architecture that Python supports
_HUB_MODULE = "controlroom.hub"


@dataclass(frozen=True, slots=True)
class Process:
    pid: int
    started: float  # on Linux, clock ticks since boot; on macOS, what the clock said then

    @classmethod
    def find(cls, pid: int) -> Process | None:
        """The process that has this id now, unless it has exited."""
        try:
            found = psutil.Process(pid)
            return None if found.status() == psutil.STATUS_ZOMBIE else cls(pid, _start_time(found))
        except psutil.Error, OSError, ValueError:
            return None

    @property
    def alive(self) -> bool:
        found = Process.find(self.pid)
        return found is not None and _same_start(self.started, found.started)

    def descendants(self) -> list[Process]:
        """Nearest first. A hub that one of them started is not among them, nor is what that hub runs."""
        try:
            children = psutil.Process(self.pid).children(recursive=True) if self.alive else []
        except psutil.Error:
            return []
        spared: set[int] = set()
        for child in children:
            with suppress(psutil.Error):
                if child.ppid() in spared or is_hub(child):
                    spared.add(child.pid)
        found = [Process.find(child.pid) for child in children if child.pid not in spared]
        return [process for process in found if process]

    async def gone(self) -> None:
        """Returns once it has exited: at once where the system can tell us, else by polling."""
        try:
            handle = _exit_handle(self.pid)
        except OSError:
            while self.alive:
                await asyncio.sleep(POLL_SECONDS)
            return
        loop, exited = asyncio.get_running_loop(), asyncio.Event()
        loop.add_reader(handle, exited.set)
        try:
            if self.alive:
                await exited.wait()
        finally:
            loop.remove_reader(handle)
            os.close(handle)

    async def end(self, grace: float = 5.0) -> None:
        """Ends it and all below it, politely first, and returns once they are gone."""
        below = self.descendants()
        await end_all([self], grace)
        await end_all(below, grace)


async def end_all(processes: list[Process], grace: float) -> None:
    for send in (psutil.Process.terminate, psutil.Process.kill):
        for process in processes:
            with suppress(psutil.Error):
                if process.alive:
                    send(psutil.Process(process.pid))
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*(p.gone() for p in processes)), grace)
            return
    raise Refused(f"Process {', '.join(str(p.pid) for p in processes if p.alive)} did not end")


def is_hub(process: psutil.Process) -> bool:
    """Whether it is the hub of any project, or the shell that waits to restart one."""
    return process.cmdline()[-4:-1] == ["-P", "-m", _HUB_MODULE]


def _exit_handle(pid: int) -> int:
    """A file descriptor that becomes readable when the process exits."""
    if sys.platform == "linux":
        # Some builds of Python lack os.pidfd_open, although the kernel has the call.
        handle = int(ctypes.CDLL(None, use_errno=True).syscall(_PIDFD_OPEN, pid, 0))
        if handle < 0:
            raise OSError(ctypes.get_errno(), "pidfd_open failed")
        return handle
    with closing(select.kqueue()) as queue:
        exit_event = select.kevent(pid, select.KQ_FILTER_PROC, select.KQ_EV_ADD, select.KQ_NOTE_EXIT)
        queue.control([exit_event], 0)
        return os.dup(queue.fileno())


def _start_time(process: psutil.Process) -> float:
    """The kernel's own figure. psutil's public one moves after sleep, and when the clock is set."""
    if sys.platform != "linux":
        return float(process._proc.create_time(monotonic=True))  # type: ignore[attr-defined]
    with open(f"/proc/{process.pid}/stat", "rb") as stat:
        return float(stat.read().rpartition(b")")[2].split()[19])


def _same_start(recorded: float, actual: float) -> bool:
    if sys.platform == "linux":
        return recorded == actual
    # A journal may hold psutil's public figure, which is later by whole seconds. The microseconds
    # still tell the process from another with its id.
    seconds, microseconds = divmod(round((recorded - actual) * 1_000_000), 1_000_000)
    return seconds >= 0 and microseconds == 0


def terminal_of(pid: int) -> str | None:
    """The path of the terminal that controls a process."""
    try:
        process = psutil.Process(pid)
        if known := process.terminal():
            return known
        # Terminals are made on demand, and psutil has no public way to renew its list of them.
        psutil._psposix.get_terminal_map.cache_clear()  # type: ignore[attr-defined]
        return process.terminal()
    except psutil.Error:
        return None


def ancestors(pid: int) -> list[int]:
    """The process and those above it, nearest first."""
    try:
        return [pid, *(parent.pid for parent in psutil.Process(pid).parents())]
    except psutil.Error:
        return [pid]


def environment(pid: int) -> dict[str, str] | None:
    """What a process was started with, or None if that cannot be read."""
    try:
        return psutil.Process(pid).environ() or None
    except psutil.Error:
        return None


def peer_pid(connection: socket.socket) -> int:
    """The process at the other end of a unix socket. On macOS, raises OSError once that end has closed."""
    if sys.platform == "linux":
        return int(struct.unpack("3i", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0])
    return connection.getsockopt(0, 2)  # SOL_LOCAL, LOCAL_PEERPID


def memory_mb(pids: Iterable[int]) -> dict[int, int]:
    """Resident memory of each process with all below it, from one pass over the process table."""
    children: dict[int, list[psutil.Process]] = {}
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            children.setdefault(process.ppid(), []).append(process)

    def total(process: psutil.Process) -> int:
        try:
            return int(process.memory_info().rss) + sum(map(total, children.get(process.pid, [])))
        except psutil.Error:
            return 0

    wanted = set(pids)
    return {p.pid: max(1, total(p) >> 20) for group in children.values() for p in group if p.pid in wanted}


def available_mb() -> int:
    return int(psutil.virtual_memory().available) >> 20
