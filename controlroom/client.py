"""Talking to a project's hub, and starting it on demand. Quick to import.

The wire is one JSON object a line. A request is {"id", "op", "args", "version"}, and its reply
{"id", "result"} or {"id", "error"}. After `subscribe` the hub also sends {"changes": [[table, key, data]]},
where data is null for a record that is gone. A hub that is older than the caller replies {"id", "retry"}
and exits, so that the caller starts its own. A request sent again with the same "once" acts only once.
"""

import json
import os
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any
lazy import subprocess
lazy import threading

from controlroom import __version__
from controlroom.errors import Refused
from controlroom.host import paths

START_SECONDS = 30
TRIES = 10
LINE_LIMIT = 16 << 20
_RESULT = b'{"id": 0, "result": '


def request_line(id: int, op: str, args: dict[str, Any], once: str | None = None) -> bytes:
    line = (
        json.dumps({"id": id, "op": op, "args": args, "version": __version__, "once": once}).encode() + b"\n"
    )
    if len(line) > LINE_LIMIT:
        raise Refused(f"That is more than {LINE_LIMIT >> 20} MB. Put it in a file and send the path")
    return line


def hub_command(project: Path) -> list[str]:
    return [sys.executable, "-P", "-m", "controlroom.hub", str(project)]


def try_connect(project: Path) -> socket.socket | None:
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.connect(str(paths.socket_path(paths.state_dir(project))))
    except OSError:
        connection.close()
        return None
    return connection


def spawn_hub(project: Path) -> None:
    """Starts a hub and returns at once. If one is already running, the new one exits."""

    folder = paths.private_dir(paths.state_dir(project))
    (folder / "hub.error").unlink(missing_ok=True)
    env = {name: value for name, value in os.environ.items() if name not in paths.AGENT_VARIABLES}
    with open(folder / "hub.log", "ab") as log:
        hub = subprocess.Popen(
            hub_command(project),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd=folder,
            env=env,
            start_new_session=True,
        )
    threading.Thread(target=hub.wait, daemon=True).start()


def connect(project: Path, *, spawned: bool = False) -> socket.socket:
    """A connection to the hub, which is started if need be. `spawned` says that one is on its way."""
    began = time.monotonic()
    next_spawn = began + 2 * spawned
    while (connection := try_connect(project)) is None:
        now = time.monotonic()
        if now >= next_spawn:
            spawn_hub(project)
            next_spawn = now + 2  # the one that we started may have met one that was just leaving
        _raise_failure(project)
        if now - began > START_SECONDS:
            raise Refused(f"The hub did not start. See {paths.state_dir(project) / 'hub.log'}")
        time.sleep(0.005)
    return connection


def _raise_failure(project: Path) -> None:
    """Passes on why the last hub that was started could not run."""
    with suppress(FileNotFoundError):
        folder = paths.state_dir(project)
        words = (folder / "hub.error").read_text(encoding="utf-8")
        raise Refused(words or f"The hub cannot start, because {folder} cannot be written. Is the disk full?")


class Client:
    """Calls the hub's operations, one at a time."""

    def __init__(self, project: Path) -> None:
        self.project = project
        self._open()

    def call(self, op: str, /, **args: Any) -> Any:
        """The result. If the hub dies meanwhile, the next one is asked, and still acts only once."""
        return json.loads(self.call_for_json(op, **args))

    def call_for_json(self, op: str, /, **args: Any) -> bytes:
        """The result as the hub encoded it."""
        line = request_line(0, op, args, once=os.urandom(12).hex())
        for _ in range(TRIES):
            try:
                self._connection.sendall(line)
                answer = self._replies.readline()
                if answer.startswith(_RESULT) and answer.endswith(b"\n"):
                    return answer[len(_RESULT) : -len(b"}\n")]
                reply = json.loads(answer) if answer.endswith(b"\n") else {}
                if "retry" in reply:
                    self._replies.read()
            except OSError:
                reply = {}
            if "error" in reply:
                raise Refused(reply["error"])
            self.close()
            _raise_failure(self.project)
            self._open()
        raise Refused("The hub keeps going away before it answers. Check whether this took effect")

    def close(self) -> None:
        self._replies.close()
        self._connection.close()

    def _open(self) -> None:
        self._connection = connect(self.project)
        self._replies = self._connection.makefile("rb")
