"""Reading a transcript. Most of its bytes are bookkeeping, which is skipped without being parsed."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import ValidationError

from controlroom.drivers.claude.formats import NotUnderstood, is_torn
from controlroom.drivers.claude.rows import Row

KINDS = frozenset(
    (
        *(b"user", b"assistant", b"system", b"queue-operation", b"call-started", b"permission-mode"),
        *(b"queued_command", b"hook_additional_context", b"instructions", b"skill_listing"),
    )
)
RECENT_ROWS, RECENT_BYTES = 200, 32 << 20
_HEAD = 300
_KIND = re.compile(rb'^\{"type": ?"(?!attachment")([\w-]+)"|"attachment": ?\{"type": ?"(\w+)"')
_KIND_NAMES = {kind.decode() for kind in KINDS}


def folder_of(home: Path, cwd: str) -> Path:
    return home / "projects" / re.sub(r"[^a-zA-Z0-9]", "-", cwd)


def locate(home: Path, cwd: str, session: str) -> Path:
    """Where a session's transcript is or, before its first prompt, will be."""
    usual = folder_of(home, cwd) / f"{session}.jsonl"
    # A long folder name is shortened, and a session that was resumed elsewhere stays in its first folder.
    return usual if usual.exists() else next(home.glob(f"projects/*/{session}.jsonl"), usual)


class Transcript:
    """A place in a transcript, which `read` moves on. Set `offset` to 0, or to one kept from before."""

    def __init__(self, path: Path, offset: int = 0) -> None:
        self.path, self.offset = path, offset
        self.trouble: str | None = None  # why the last row that we should know was not understood

    def read(self, end: int | None = None, only: Sequence[bytes] = ()) -> Iterator[Row]:
        """The whole rows that were added, up to the byte `end`. If given, `only` must match in each."""
        try:
            file = self.path.open("rb", buffering=1 << 18)
        except OSError:
            return
        with file:
            if os.fstat(file.fileno()).st_size < self.offset:
                self.skip_to_recent()
            file.seek(self.offset)
            for line in file:
                if not line.endswith(b"\n") or (end is not None and self.offset >= end):
                    return
                self.offset += len(line)
                wanted = is_wanted(line) and (not only or any(word in line for word in only))
                if wanted and (row := self._parse(line)):
                    yield row

    def found_again(self, home: Path) -> bool:
        """Whether it has moved, as it does when the session enters or leaves a worktree."""
        lost = self.offset and not self.path.exists()
        moved = next(home.glob(f"projects/*/{self.path.name}"), None) if lost else None
        self.path = moved or self.path
        return moved is not None

    def skip_to_recent(self, rows: int = RECENT_ROWS) -> None:
        """Moves to where the last rows begin. `Transcript(path).read(end=offset)` gives those before."""
        try:
            file = self.path.open("rb")
        except OSError:
            return
        with file:
            size, span = os.fstat(file.fileno()).st_size, rows * 600
            while span < size:
                file.seek(size - span)
                self.offset = size - span + len(file.readline())
                if span >= RECENT_BYTES or sum(map(is_wanted, file)) >= rows:
                    return
                span *= 2
            self.offset = 0

    def _parse(self, line: bytes) -> Row | None:
        try:
            row = Row.model_validate_json(line)
        except ValidationError as error:
            if not is_torn(error):  # a process that was killed in mid-write leaves half a row
                self.trouble = str(NotUnderstood(error))
            return None
        if row.type in ("user", "assistant") and row.message is None:
            self.trouble = f"a row of type {row.type} has no message"
            return None
        return row if (row.attachment.type if row.attachment else row.type) in _KIND_NAMES else None


def is_wanted(line: bytes) -> bool:
    """False if the start of a line shows that we have no use for it."""
    found = _KIND.search(line, 0, _HEAD)
    return found is None or (found[1] or found[2]) in KINDS
