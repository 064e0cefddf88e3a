"""Whether a task's output, a file or a folder, has been written. Every call blocks."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from stat import S_ISDIR, S_ISREG
lazy import hashlib

FILES_SEARCHED = 100_000  # in an output that is a folder
BYTES_COMPARED = 64 << 20  # of one output. Its other files go by their size and modification time alone
# Reading a folder, or running what is in it, writes these.
BY_PRODUCTS = {
    ".git",
    ".DS_Store",
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    "node_modules",
}


@dataclass(frozen=True, slots=True)
class Output:
    path: str
    before: str  # its `snapshot` at hand-out


def snapshot(path: str, handed_out: float | None) -> str:
    """The state of each file. Taken after the hand-out, it leaves out those that were modified since.

    A file has one line: a digest of its name, size and modification time, then one of its content.
    That is part of the journal's format.
    """
    lines, budget = [], BYTES_COMPARED
    for file in islice(_files_at(path), FILES_SEARCHED):
        if handed_out is not None and handed_out <= file.stat.st_mtime <= time.time():
            continue
        content = ""
        if file.stat.st_size <= budget:
            budget -= file.stat.st_size
            content = file.content()
        lines.append(f"{file.stamp()} {content}\n")
    return "".join(lines)


def snapshots(paths: tuple[str, ...], handed_out: float | None) -> list[str]:
    return [snapshot(path, handed_out) for path in paths]


def faults(outputs: tuple[Output, ...]) -> list[str]:
    found = {output.path: fault(output) for output in outputs}
    return [f"{path} {why}" for path, why in found.items() if why]


def fault(output: Output) -> str | None:
    """Why an output does not count. It does once one of its files is not empty, and is new or rewritten."""
    try:
        os.stat(output.path)
    except FileNotFoundError, NotADirectoryError:
        return "is missing"
    except (OSError, ValueError) as error:
        return f"cannot be read ({getattr(error, 'strerror', error)})"
    lines = (line.partition(" ") for line in output.before.splitlines())
    before = {stamp: content for stamp, _, content in lines}
    alike = []
    for count, file in enumerate(_files_at(output.path)):
        if count == FILES_SEARCHED:
            return f"has over {FILES_SEARCHED:,} files, too many to search for a new one"
        if not file.stat.st_size:
            continue
        if file.stamp() not in before:
            return None
        alike.append(file)
    # A file that was unpacked or copied into place can have the size and time of the one before.
    for file in alike:
        content = before.get(file.stamp())
        if content and file.content() not in (content, ""):
            return None
    return "was not written since the task started" if alike else "is empty"


def state_of(paths: tuple[str, ...]) -> str:
    """A digest that changes whenever anything is done to a file of these outputs."""
    states = [
        (file.path, file.stat.st_size, file.stat.st_mtime_ns, file.stat.st_ctime_ns)
        for path in paths
        for file in islice(_files_at(path), FILES_SEARCHED)
    ]
    return _digest(states)


@dataclass(frozen=True, slots=True)
class _File:
    path: str
    name: str  # from the output, so that it outlasts a move of the project
    stat: os.stat_result

    def stamp(self) -> str:
        return _digest(f"{self.stat.st_size} {self.stat.st_mtime_ns} {self.name}")

    def content(self) -> str:
        """Its digest, or nothing if it cannot be read."""
        with suppress(OSError):
            if S_ISREG(self.stat.st_mode):
                with open(self.path, "rb") as file:
                    return hashlib.file_digest(file, "sha256").hexdigest()[:16]
        return ""


def _files_at(path: str) -> Iterator[_File]:
    """The file itself, or those in the folder, always in the same order."""
    try:
        found = os.stat(path)
    except OSError, ValueError:
        return
    if not S_ISDIR(found.st_mode):
        yield _File(path, "", found)
        return
    for parent, folders, names in os.walk(path):
        folders[:] = sorted(set(folders) - BY_PRODUCTS)
        for name in sorted(set(names) - BY_PRODUCTS):
            file = os.path.join(parent, name)
            with suppress(OSError):
                yield _File(file, file.removeprefix(path), os.stat(file))


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]
