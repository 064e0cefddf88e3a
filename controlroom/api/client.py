"""Talking to a project's hub, and starting it on demand. Quick to import.

The wire is one JSON object a line. A request is {"id", "op", "args", "version", "install"}, and its reply
{"id", "result"} or {"id", "error"}. After `subscribe` or `observe` the hub also sends
{"changes": [[table, key, data]]}, where data is null for a record that is gone. A hub whose code is older
than the caller's, which is in the folder `install`, replies {"id", "retry"} and exits, so that the caller
starts its own. A request sent again with the same "once" acts only once.
"""

import json
import os
import socket
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from pathlib import Path
lazy import subprocess
lazy import threading

from controlroom.errors import Refused
from controlroom.host import paths
lazy from controlroom.api.request import Request
lazy from controlroom.host.processes import peer_pid

START_SECONDS = 30
RESPAWN_SECONDS = 2  # between two starts: a new hub exits if it meets an old one that is just leaving
QUIET_SECONDS = 2.0  # after so long without a reply, the hub is asked whether it is alive
PING_SECONDS = 8.0  # how long it has to answer that
TRIES = 10
LINE_LIMIT = 16 << 20
INSTALL = os.path.dirname(os.path.dirname(__file__))
# Only a hub of release 0.1.0 reads this. It makes way for higher numbers, and fails on anything but numbers.
WIRE_VERSION = "0.2.0"
PING = b'{"id": 0, "op": "ping"}\n'  # as a first line, it is answered even while the hub is starting
_RESULT = b'{"id": 0, "result": '


def request_line(id: int, op: str, args: Mapping[str, object], once: str | None = None) -> bytes:
    request = {
        "id": id,
        "op": op,
        "args": dict(args),
        "version": WIRE_VERSION,
        "install": INSTALL,
        "once": once,
    }
    line = json.dumps(request).encode() + b"\n"
    if len(line) > LINE_LIMIT:
        raise Refused(f"That is more than {LINE_LIMIT >> 20} MB. Put it in a file and send the path")
    return line


def hub_command(project: Path) -> list[str]:
    return [sys.executable, "-P", "-m", "controlroom.hub", str(project)]


def try_connect(project: Path) -> socket.socket | None:
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(QUIET_SECONDS)
    try:
        connection.connect(str(paths.socket_path(paths.state_dir(project))))
    except OSError as error:
        connection.close()
        if isinstance(error, BlockingIOError | TimeoutError):  # its queue of callers is full
            raise Refused("The hub does not answer. Continue or end the process controlroom.hub") from None
        return None
    return connection


def silence(project: Path) -> str:
    """What to tell the user about a hub that is stopped or hung."""
    with suppress(OSError, Refused):
        if connection := try_connect(project):
            with connection:
                pid = peer_pid(connection)
            return (
                f"The hub does not answer. Continue it with `kill -CONT {pid}`, "
                f"or have it replaced with `kill -KILL {pid}`"
            )
    return "The hub does not answer"


def _answers(project: Path) -> bool:
    with suppress(OSError):
        if connection := try_connect(project):
            with connection:
                connection.settimeout(PING_SECONDS)
                connection.sendall(PING)
                return bool(connection.recv(4096))
    return False


def spawn_hub(project: Path) -> None:
    """Starts a hub and returns at once. If one is already running, the new one exits."""
    folder = paths.private_dir(paths.state_dir(project))
    (folder / "hub.error").unlink(missing_ok=True)
    env = {name: value for name, value in os.environ.items() if name != paths.TOKEN_VARIABLE}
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
    next_spawn = began + RESPAWN_SECONDS if spawned else began
    while (connection := try_connect(project)) is None:
        now = time.monotonic()
        if now >= next_spawn:
            spawn_hub(project)
            next_spawn = now + RESPAWN_SECONDS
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


def call[Result](project: Path, request: Request[Result]) -> Result:
    """Makes one request, on a connection of its own."""
    with closing(Client(project)) as client:
        return client.call(request)


class Client:
    """Calls the hub's operations, one at a time."""

    def __init__(self, project: Path) -> None:
        self.project = project
        self._open()

    def call[Result](self, request: Request[Result]) -> Result:
        """The result. If the hub dies meanwhile, the next one is asked, and still acts only once."""
        result: Result = json.loads(self._exchange(*request.wire()))
        return result

    # The next two calls are made all day, so they do without a Request, which would import `typing`.

    def status_json(self, team: str | None) -> bytes:
        """The result of `Status`, as the hub encoded it."""
        return self._exchange("status", {"team": team})

    def status_line(self) -> str:
        """The result of `StatusLine`."""
        return str(json.loads(self._exchange("status_line", {})))

    def close(self) -> None:
        self._connection.close()

    def _exchange(self, op: str, args: Mapping[str, object]) -> bytes:
        """Sends one request, and returns its result as the hub encoded it."""
        line = request_line(0, op, args, once=os.urandom(12).hex())
        for _ in range(TRIES):
            try:
                self._send(line)
                answer = self._read_line()
                if answer.startswith(_RESULT) and answer.endswith(b"\n"):
                    return answer[len(_RESULT) : -len(b"}\n")]
                reply = json.loads(answer) if answer.endswith(b"\n") else {}
                if "retry" in reply:
                    self._read_line()  # until that hub is gone
            except OSError:
                reply = {}
            if "error" in reply:
                raise Refused(reply["error"])
            self.close()
            _raise_failure(self.project)
            self._open()
        raise Refused("The hub keeps going away before it answers. Check whether this took effect")

    def _open(self) -> None:
        self._connection = connect(self.project)
        self._received = bytearray()

    def _send(self, line: bytes) -> None:
        rest = memoryview(line)
        while rest:
            rest = rest[self._while_hub_lives(self._connection.send, rest) :]

    def _read_line(self) -> bytes:
        """One reply, which lacks its newline if the hub hung up."""
        part = self._received
        while b"\n" not in part:
            part = bytearray(self._while_hub_lives(self._connection.recv, 1 << 16))
            if not part:
                break
            self._received += part
        line, newline, self._received = self._received.partition(b"\n")
        return bytes(line + newline)

    def _while_hub_lives[Given, Result](self, step: Callable[[Given], Result], given: Given) -> Result:
        """A call may take any time, as long as the hub answers pings meanwhile."""
        heard_at = time.monotonic()
        while True:
            with suppress(TimeoutError):
                return step(given)
            if _answers(self.project):
                heard_at = time.monotonic()
            elif time.monotonic() - heard_at > PING_SECONDS:
                raise Refused(f"{silence(self.project)}. Then check whether this took effect")
