"""Telling a CLI that has yet to read its input from one that has read it, and waking a suspended one."""

import asyncio
import fcntl
import os
import signal
import socket
import struct
import termios
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress

from controlroom.drivers.claude.pane import Screen
from controlroom.drivers.claude.registry import Session
from controlroom.host.processes import Process, terminal_of

ANSWER_SECONDS = 1.0  # that a running CLI may take to close a connection to its socket
SUSPENDED_EVERY = 2.0  # seconds between looks at the mode of its terminal


def is_frozen(pid: int | None, session: Session | None) -> bool:
    """Whether a process is not reading its terminal or its socket, for whatever reason. Blocks."""
    terminal = terminal_of(pid) if pid else None
    if terminal and _has_unread_input(terminal):
        return True
    if session is None or session.messaging_socket_path is None:
        return False
    return not _answers(session.messaging_socket_path)


async def undo_suspensions(cli: Process, look: Callable[[], Awaitable[Screen]]) -> None:
    """Brings the CLI back after each ctrl+z, since our panes have no shell in which to type `fg`.

    Nothing announces a suspension, but it puts the terminal in line mode, which is cheap to ask about.
    """
    terminal = terminal_of(cli.pid)
    while terminal:
        await asyncio.sleep(SUSPENDED_EVERY)
        if _in_line_mode(terminal) and (await look()).showing == "suspended" and cli.alive:
            with suppress(ProcessLookupError):
                os.kill(cli.pid, signal.SIGCONT)


@contextmanager
def _opened(terminal: str) -> Iterator[int]:
    descriptor = os.open(terminal, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _has_unread_input(terminal: str) -> bool:
    try:
        with _opened(terminal) as descriptor:
            (waiting,) = struct.unpack("i", fcntl.ioctl(descriptor, termios.FIONREAD, bytes(4)))
    except OSError:
        return False
    return bool(waiting)


def _in_line_mode(terminal: str) -> bool:
    try:
        with _opened(terminal) as descriptor:
            local_modes = termios.tcgetattr(descriptor)[3]
    except OSError, termios.error:
        return False
    return bool(local_modes & termios.ICANON)


def _answers(path: str) -> bool:
    """Sends nothing, and waits for the CLI to close its end. A socket that is gone holds no mail either."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(ANSWER_SECONDS)
        try:
            connection.connect(path)
            connection.shutdown(socket.SHUT_WR)
            connection.recv(1)
        except TimeoutError, BlockingIOError:
            return False
        except OSError:
            return True
    return True
