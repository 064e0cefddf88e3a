"""The two writes to a team's files, each on the user's word and under the CLI's own lock. Both block."""

import json
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from controlroom.drivers.claude.teams import files
from controlroom.errors import Refused
from controlroom.model.records import HUB

WAIT_SECONDS = 3
STALE_SECONDS = 10  # after which the CLI, too, takes a lock over


def post(inbox: Path, text: str, summary: str) -> None:
    """Adds plain mail to an inbox, under our own name."""
    now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    letter = {"from": HUB, "text": text, "summary": summary, "timestamp": now, "read": False}

    def add() -> list[object]:
        return [*(files.read_inbox(inbox) if inbox.exists() else []), letter]

    with suppress(OSError):
        inbox.parent.mkdir(exist_ok=True)
    _rewrite(inbox, add)


def complete(task: Path) -> None:
    def completed() -> dict[str, object]:
        value = files.load(task)
        files.parse(files.NativeTask, value)
        assert isinstance(value, dict)
        return value | {"status": "completed"}

    _rewrite(task, completed)


def _rewrite(path: Path, new_value: Callable[[], object]) -> None:
    draft = path.with_name(f"{path.name}.tmp.{os.urandom(6).hex()}")
    try:
        with _locked(path):
            draft.write_text(json.dumps(new_value(), indent=2), encoding="ascii")
            with suppress(FileNotFoundError):
                shutil.copymode(path, draft)
            draft.replace(path)
    except FileNotFoundError:
        raise Refused(f"{path} is gone") from None
    except (OSError, files.Broken) as error:
        raise Refused(f"{path} was left as it is: {error}") from None
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    lock, deadline = path.with_name(f"{path.name}.lock"), time.monotonic() + WAIT_SECONDS
    while True:
        with suppress(FileExistsError):
            lock.mkdir()
            break
        with suppress(FileNotFoundError):
            if time.time() - lock.stat().st_mtime > STALE_SECONDS:
                lock.rmdir()
        if time.monotonic() > deadline:
            raise Refused(f"Claude Code holds the lock on {path}. Try again")
        time.sleep(0.01)
    try:
        yield
    finally:
        with suppress(FileNotFoundError):
            lock.rmdir()
