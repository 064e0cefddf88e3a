"""Processes, each known by its id and start time so that a reused id is never mistaken for it."""

import asyncio
import os
import socket
import struct
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

import psutil

from controlroom.errors import Refused


@dataclass(frozen=True, slots=True)
class Process:
    pid: int
    started: float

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
        return Process.find(self.pid) == self

    def descendants(self) -> list[Process]:
        """Nearest first."""
        try:
            children = psutil.Process(self.pid).children(recursive=True) if self.alive else []
        except psutil.Error:
            return []
        return [found for child in children if (found := Process.find(child.pid))]

    async def gone(self) -> None:
        """Returns once it has exited: at once where the system can tell us, else by polling."""
        try:
            handle = getattr(os, "pidfd_open")(self.pid)  # noqa: B009
        except AttributeError, OSError:
            while self.alive:
                await asyncio.sleep(0.1)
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
        await _end_all([self], grace)
        await _end_all(below, grace)


async def _end_all(processes: list[Process], grace: float) -> None:
    for send in (psutil.Process.terminate, psutil.Process.kill):
        for process in processes:
            with suppress(psutil.Error):
                if process.alive:
                    send(psutil.Process(process.pid))
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*(p.gone() for p in processes)), grace)
            return
    raise Refused(f"Process {', '.join(str(p.pid) for p in processes if p.alive)} did not end")


def _start_time(process: psutil.Process) -> float:
    """On Linux, clock ticks since boot: psutil's own figure moves when the clock is set."""
    if sys.platform != "linux":
        return process.create_time()
    with open(f"/proc/{process.pid}/stat", "rb") as stat:
        return float(stat.read().rpartition(b")")[2].split()[19])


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
    """The process at the other end of a unix socket."""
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
