"""The file that each running Claude Code keeps about itself: sessions/<pid>.json."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from controlroom.drivers.claude.formats import Format, NotUnderstood, is_torn
from controlroom.host.processes import Process


class Session(Format):
    pid: int
    session_id: str
    cwd: str = ""
    name: str = ""
    name_source: str = ""  # "derived" unless the user gave the name
    kind: str = ""
    entrypoint: str = ""  # "cli" in a terminal, "sdk-cli" for `claude -p`
    version: str | None = None
    proc_start: str | None = None
    started_at: float = 0  # milliseconds, like every time here
    tmux: str | None = None
    messaging_socket_path: str | None = None
    status: Literal["idle", "busy", "waiting", "shell"] | None = None
    waiting_for: str = ""
    status_updated_at: float = 0

    @property
    def since(self) -> float:
        """When the status last changed, in seconds."""
        return self.status_updated_at / 1000

    def idle_after(self, at: float) -> bool:
        """Whether it is between turns, and came to be so after that time."""
        return self.status in ("idle", "shell") and self.since > at

    @property
    def pane(self) -> str | None:
        """Its pane's id, on a tmux server that the file does not name."""
        return self.tmux.rpartition(".")[2] if self.tmux else None

    def process(self) -> Process | None:
        """The process that wrote the file, if it still runs. A killed one leaves its file behind."""
        found = Process.find(self.pid)
        if found is None:
            return None
        if sys.platform == "linux":
            return found if self.proc_start in (None, str(int(found.started))) else None
        # Both times were read from the clock when it started, so no later correction moves them apart.
        return found if found.started <= self.started_at / 1000 + 1 else None


def folder(home: Path) -> Path:
    return home / "sessions"


def read(home: Path, pid: int) -> Session | None:
    """None if the file is missing or half written: the write that completes it is another change to watch."""
    try:
        return Session.model_validate_json((folder(home) / f"{pid}.json").read_bytes())
    except OSError:
        return None
    except ValidationError as error:
        if is_torn(error):
            return None
        raise NotUnderstood(error) from None


def pids(home: Path) -> list[int]:
    return [int(file.stem) for file in folder(home).glob("*.json") if file.stem.isdecimal()]


def running(home: Path) -> list[Session]:
    """Every session whose process is alive and whose file can be read."""
    found = []
    for pid in pids(home):
        with suppress(NotUnderstood):
            if (session := read(home, pid)) and session.process():
                found.append(session)
    return found
