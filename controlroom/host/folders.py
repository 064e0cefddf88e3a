"""Knowing a folder again after it has been renamed or moved. Quick to import."""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
lazy import ctypes
lazy import fcntl
lazy import struct

_AT_FDCWD, _STATX_BTIME, _BTIME_OFFSET = -100, 0x800, 80


class Identity:
    """Where a folder was last seen, and what tells it from a copy: its inode, with the time that was made.

    The device is left out, since its number can change with a reboot.
    """

    def __init__(self, path: Path, inode: int, born: int | None, former: list[Path]) -> None:
        self.path, self.inode, self.born, self.former = path, inode, born, former

    @classmethod
    def of(cls, folder: Path, former: list[Path]) -> Identity:
        return cls(folder, folder.stat().st_ino, _birth(folder), former)

    @classmethod
    def read(cls, file: Path) -> Identity | None:
        try:
            saved = json.loads(file.read_bytes())
            return cls(Path(saved["path"]), saved["inode"], saved["born"], list(map(Path, saved["former"])))
        except OSError, ValueError, LookupError, TypeError:
            return None

    def as_json(self) -> str:
        former = list(map(str, self.former))
        return json.dumps({"path": str(self.path), "inode": self.inode, "born": self.born, "former": former})

    def is_at(self, folder: Path) -> bool:
        """An inode alone proves nothing elsewhere, since that of a deleted folder is soon used again."""
        if inode_of(folder) != self.inode:
            return False
        return folder == self.path if self.born is None else _birth(folder) == self.born

    def has_moved_to(self, folder: Path) -> bool:
        """A snapshot of a file system looks the same, but the original is then still in its place."""
        return self.is_at(folder) and (not self.is_at(self.path) or folder.samefile(self.path))

    def find(self) -> Path | None:
        """The folder, if it is in its place or beside it under another name."""
        if self.is_at(self.path):
            return self.path
        with suppress(OSError):
            return next(filter(self.is_at, self.path.parent.iterdir()), None)
        return None


class OpenFolder:
    """A folder that is held open, so that the system can say where it has gone."""

    def __init__(self, path: Path) -> None:
        self.handle = os.open(path, os.O_RDONLY | os.O_DIRECTORY)

    def path(self) -> Path | None:
        """None if it has been deleted."""
        with suppress(OSError):
            if sys.platform == "darwin":
                name = os.fsdecode(fcntl.fcntl(self.handle, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0"))
            else:
                name = os.readlink(f"/proc/self/fd/{self.handle}")
            if os.path.samestat(os.stat(name), os.fstat(self.handle)):
                return Path(name)
        return None

    def close(self) -> None:
        os.close(self.handle)


def inode_of(path: Path) -> int | None:
    try:
        return os.stat(path).st_ino
    except OSError:
        return None


def _birth(folder: Path) -> int | None:
    """In nanoseconds, or None where the file system keeps no such time."""
    if sys.platform == "darwin":
        return int(folder.stat().st_birthtime * 1e9) or None
    found = ctypes.create_string_buffer(256)  # not every build of Python has os.statx
    failed = ctypes.CDLL(None).statx(_AT_FDCWD, bytes(folder), 0, _STATX_BTIME, found)
    if failed or not struct.unpack_from("I", found)[0] & _STATX_BTIME:
        return None
    seconds, nanoseconds = struct.unpack_from("qI", found, _BTIME_OFFSET)
    return int(seconds * 10**9 + nanoseconds) or None
