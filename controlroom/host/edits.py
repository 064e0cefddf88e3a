"""Changing a user's file: plan the change, show it, then write it with a backup and all else kept."""

import difflib
import os
import shutil
import stat
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from controlroom.errors import Refused
from controlroom.host.paths import short

BOM = "\ufeff"
SIZE_LIMIT = 4 << 20


class NotUtf8(Refused):
    """A file is in another encoding, so its text cannot be kept as it is."""


@dataclass(frozen=True, slots=True)
class Edit:
    """A planned change. Texts are exact, with any BOM and CRLF; `before` is None for a new file."""

    path: Path
    before: str | None
    after: str
    make_executable: bool = False

    @property
    def changes(self) -> bool:
        return self.make_executable or self.after != self.before

    @property
    def text(self) -> str:
        """What the file will hold, in the form that `read` gives."""
        return _plain(self.after)

    def with_text(self, text: str) -> Edit:
        """This edit with other content. Lines that stay keep their endings; new ones get the file's usual."""
        old = _lines((self.before or "").removeprefix(BOM))
        new = _lines(text)
        mostly_crlf = sum(line.endswith("\r\n") for line in old) * 2 > sum("\n" in line for line in old)
        written = [line.replace("\n", "\r\n") if mostly_crlf else line for line in new]
        matcher = difflib.SequenceMatcher(None, [line.replace("\r\n", "\n") for line in old], new)
        for source, target, size in matcher.get_matching_blocks():
            written[target : target + size] = old[source : source + size]
        mark = BOM if (self.before or "").startswith(BOM) else ""
        return replace(self, after=mark + "".join(written))

    def diff(self, relative_to: Path | None = None) -> str:
        """A unified diff. It holds the user's text as it is, so make it harmless before showing it."""
        name = short(self.path, relative_to) if relative_to else str(self.path)
        if self.path.is_symlink():
            name += f" (a link to {os.path.realpath(self.path)})"
        lines = difflib.unified_diff(
            _lines(_plain(self.before or "")),
            _lines(self.text),
            "/dev/null" if self.before is None else name,
            name,
        )
        shown = "".join(line if line.endswith("\n") else f"{line}\n" for line in lines)
        return f"{shown}chmod +x {name}\n" if self.make_executable else shown


def read(path: Path) -> str | None:
    """A user's text file without BOM or CRLF, or None if there is none."""
    exact = _read_exact(path)
    return None if exact is None else _plain(exact)


def plan(path: Path, text: str) -> Edit:
    """The edit that gives a file this text, which is in the form that `read` gives."""
    return Edit(path, _read_exact(path), "").with_text(text)


def plan_executable(path: Path) -> Edit:
    return Edit(path, "", "", make_executable=True)


def apply(edits: Sequence[Edit], state: Path) -> Path | None:
    """Writes the edits, unless a file has changed since they were planned. Returns the folder of backups.

    Backups go under the project's state folder: beside the file, one that holds a key could get committed.
    """
    rewritten = [edit for edit in edits if edit.after != edit.before]
    for edit in rewritten:
        if _read_exact(edit.path) != edit.before:
            raise Refused(f"{edit.path} changed meanwhile, so nothing was written; run the command again")
        require_writable(edit)
    try:
        backups = _back_up([edit.path for edit in rewritten if edit.before is not None], state)
        for edit in rewritten:
            _write(edit)
        for edit in edits:
            if edit.make_executable:
                mode = stat.S_IMODE(edit.path.stat().st_mode)
                edit.path.chmod(mode | (mode & 0o444) >> 2)
    except OSError as error:
        raise Refused(f"Cannot write {error.filename or 'the change'}: {error.strerror}") from None
    return backups


def require_writable(edit: Edit) -> None:
    """A file is replaced, so its folder must allow that too."""
    target = Path(os.path.realpath(edit.path))
    for path in (target, target.parent) if edit.after != edit.before else ():
        if not writable(path):
            raise Refused(f"Cannot change {edit.path}: {'it' if path == target else path} is read-only")


def writable(path: Path) -> bool:
    """True also if there is nothing yet. Root may write anywhere, so the mode counts too."""
    with suppress(FileNotFoundError, NotADirectoryError):
        return bool(path.stat().st_mode & 0o222) and os.access(path, os.W_OK)
    return True


def _back_up(paths: list[Path], state: Path) -> Path | None:
    if not paths:
        return None
    for folder in (state, state / "backups"):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    backups = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=state / "backups"))
    for path in paths:
        copy = backups.joinpath(*Path(os.path.abspath(path)).parts[1:])
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(path, copy)
    return backups


def _write(edit: Edit) -> None:
    target = Path(os.path.realpath(edit.path))
    if edit.before is None:
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(edit.after.encode())
        return
    # In one step, because a running CLI reloads its settings the moment that they change.
    handle, draft = tempfile.mkstemp(prefix=f".{target.name}.", dir=target.parent)
    try:
        with open(handle, "wb") as file:
            file.write(edit.after.encode())
        original = target.stat()
        with suppress(PermissionError):
            os.chown(draft, original.st_uid, original.st_gid)
        shutil.copymode(target, draft)
        os.replace(draft, target)
    finally:
        Path(draft).unlink(missing_ok=True)


def _read_exact(path: Path) -> str | None:
    try:
        found = path.stat()
        if not stat.S_ISREG(found.st_mode):
            raise Refused(f"{path}: not a regular file")
        if found.st_size > SIZE_LIMIT:
            raise Refused(f"{path}: larger than {SIZE_LIMIT >> 20} MB")
        return path.read_bytes().decode()
    except FileNotFoundError, NotADirectoryError:
        return None
    except UnicodeDecodeError:
        raise NotUtf8(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise Refused(f"{path}: {error.strerror}") from None


def _plain(exact: str) -> str:
    return exact.removeprefix(BOM).replace("\r\n", "\n")


def _lines(text: str) -> list[str]:
    """Split at line feeds only: `splitlines` also cuts at characters that a JSON string may hold."""
    *whole, rest = text.split("\n")
    lines = [f"{line}\n" for line in whole]
    return [*lines, rest] if rest else lines
