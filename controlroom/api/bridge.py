"""What is said between a controlroom here and `controlroom connect` on another machine.

The order is one word of base64, so that no shell on the way can read anything into a path or a message. A
login shell may print and read what it likes, so neither side sends anything before the far one's greeting.
"""

import base64
import json
import time
import zlib
from functools import cache
from pathlib import Path
from typing import Literal, TypedDict

from controlroom import __version__
from controlroom.api.client import INSTALL
from controlroom.errors import Refused
from controlroom.host import ssh

# link PATH: carry a screen's requests to that room's hub. find PATH: only name the project.
# watch: keep listing which rooms run. list: list them once, with their counts.
# run PATH WORD...: run a command there. visit SOCKET PANE: attach to a pane.
type Errand = Literal["link", "find", "watch", "list", "run", "visit"]

MARK = b"controlroom-greeting "
GREETING_SECONDS = 20.0  # for ssh to connect, and the login shell to start
HEARTBEAT_SECONDS = 30.0  # a screen that has sent nothing for so long is taken to be gone
_USAGE_ERROR = 2  # from a controlroom that has no `connect`


class Unreachable(Refused):
    """A whole machine cannot be used, whichever of its rooms is asked for."""

    def __init__(self, what: str, remedy: str) -> None:
        super().__init__(f"{what}. {remedy}")
        self.what, self.remedy = what, remedy


class Greeting(TypedDict):
    version: str
    wire: int
    time: float
    project: str
    refusal: str


def command(
    host: str, errand: Errand, *words: str, terminal: bool = False, prompts: bool = False
) -> list[str]:
    far = ["controlroom", "connect", order(errand, *words)]
    return ssh.command(host, far, terminal=terminal, prompts=prompts)


def order(errand: Errand, *words: str) -> str:
    return base64.b64encode(json.dumps([errand, *words]).encode()).decode()


def read_order(word: str) -> list[str]:
    try:
        return list(map(str, json.loads(base64.b64decode(word))))
    except ValueError, TypeError:
        raise Refused("`connect` is for another machine's controlroom. Use `--on` or `--all`") from None


def greeting_line(project: str = "", refusal: str = "") -> bytes:
    greeting = Greeting(version=__version__, wire=_wire(), time=time.time(), project=project, refusal=refusal)
    return b"\n" + MARK + json.dumps(greeting).encode() + b"\n"


def greeting_in(line: bytes) -> Greeting | None:
    if not (line.startswith(MARK) and line.endswith(b"\n")):
        return None
    greeting: Greeting = json.loads(line.removeprefix(MARK))
    return greeting


def require_same_version(host: str, greeting: Greeting) -> None:
    """A screen reads the far hub's records, and would misread those of other code."""
    if greeting["version"] != __version__:
        raise Unreachable(f"{host} has controlroom {greeting['version']}", f"Install {__version__} there too")
    if greeting["wire"] != _wire():
        raise Unreachable(f"{host} has another build of controlroom", "Install the same one on both")


def failure(host: str, status: int | None, stderr: bytes, remedy: str) -> Unreachable:
    """Why no greeting came. `status` is None if ssh still runs, and `remedy` is for ssh's own failures."""
    if status == ssh.NOT_FOUND:
        return Unreachable(f"{host} has no controlroom", "Install it on your login shell's PATH there")
    if status == _USAGE_ERROR:
        return Unreachable(f"{host} has an older controlroom", f"Install {__version__} there too")
    if status is None:
        return Unreachable(f"{host} does not answer", remedy)
    said = ssh.last_words(stderr) or f"status {status}"
    if status == ssh.FAILED:
        return Unreachable(f"{host} is out of reach: {said}", remedy)
    return Unreachable(f"controlroom failed on {host}: {said}", "Try it there")


@cache
def _wire() -> int:
    """A checksum of the code that defines requests and records, which one version number can outlast."""
    checksum = 0
    for file in sorted([*Path(INSTALL).glob("api/*.py"), *Path(INSTALL).glob("model/*.py")]):
        checksum = zlib.crc32(file.read_bytes(), checksum)
    return checksum
