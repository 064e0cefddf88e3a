"""What `controlroom connect` does for a controlroom on another machine. api/bridge.py has the agreement."""

import json
import os
import select
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
lazy import curses

from controlroom.api import bridge, client, local_rooms
from controlroom.errors import Refused
lazy from controlroom.host import tmux, visits

WATCH_SECONDS = 2.0


def serve(order: list[str]) -> None:
    os.chdir(Path.home())  # a relative path starts there, wherever the login shell has gone
    try:
        match order:
            case ["find", path]:
                _write(bridge.greeting_line(str(local_rooms.project_at(path))))
            case ["link", path]:
                project = local_rooms.project_at(path)
                _link(project, client.connect(project))
            case ["watch"]:
                _watch()
            case ["list"]:
                _write(bridge.greeting_line())
                _write(json.dumps(local_rooms.listing()).encode() + b"\n")
            case ["run", path, *words]:
                _run(local_rooms.project_at(path), words)
            case ["visit", tmux_socket, pane]:
                _visit(tmux.Pane(tmux_socket, pane))
            case _:
                raise Refused("This controlroom cannot do that. Install the same version on both machines")
    except Refused as error:
        if sys.stdout.isatty():
            raise
        _write(bridge.greeting_line(refusal=str(error)))


def _run(project: Path, words: list[str]) -> None:
    if sys.stdout.isatty():
        _use_known_terminal()
    else:
        _write(bridge.greeting_line(str(project)))
    os.chdir(project)
    os.environ["PWD"] = str(project)
    os.execvp("controlroom", ["controlroom", *words])


def _watch() -> None:
    """Writes a line every few seconds, until the screen hangs up."""
    _write(bridge.greeting_line())
    while True:
        _write(json.dumps(local_rooms.running()).encode() + b"\n")
        if select.select([0], [], [], WATCH_SECONDS)[0] and not os.read(0, 4096):
            return


def _link(project: Path, hub: socket.socket) -> None:
    """Returns once either side has gone. The screen then comes again, which also restarts a dead hub."""
    hub.settimeout(None)
    _write(bridge.greeting_line(str(project)))
    threading.Thread(target=_pass_replies, args=(hub,), daemon=True).start()
    with suppress(OSError):
        for line in _requests():
            hub.sendall(_as_local(line))
    os._exit(0)  # the other thread may be stuck writing to a screen that is frozen


def _pass_replies(hub: socket.socket) -> None:
    with suppress(OSError):
        while data := hub.recv(1 << 16):
            _write(data)
    os._exit(0)


def _requests() -> Iterator[bytes]:
    """Ends if the screen falls silent, since the hub holds prompts back for as long as one is open."""
    received = b""
    while select.select([0], [], [], bridge.HEARTBEAT_SECONDS)[0] and (data := os.read(0, 1 << 20)):
        *lines, received = (received + data).split(b"\n")
        yield from lines


def _as_local(line: bytes) -> bytes:
    """The request as a screen on this machine would make it: with this installation and environment."""
    request = json.loads(line)
    if "env" in request["args"]:
        request["args"]["env"] = dict(os.environ)
    return client.request_line(request["id"], request["op"], request["args"], request["once"])


def _visit(pane: tmux.Pane) -> None:
    _use_known_terminal()
    program, *words = visits.attach_command(pane, os.ttyname(0))
    try:
        status = subprocess.call([program, "-u", *words])  # ssh need not have brought a UTF-8 locale
    finally:
        visits.unbind(pane.socket)
    sys.exit(status)


def _use_known_terminal() -> None:
    """tmux refuses a terminal that this machine has no description of."""
    try:
        curses.setupterm()
    except curses.error:
        os.environ["TERM"] = "xterm-256color"


def _write(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()
