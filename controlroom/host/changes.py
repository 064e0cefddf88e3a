"""Reading the difference between two commits: its files, and their patches by the page."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from controlroom.errors import Refused
from controlroom.host.git import PLAIN_DIFF, Checkout, readable

PAGE_BYTES = 500_000
SUBMODULE_MODE = "160000"
# Git takes a larger file for binary, and so never loads it.
_DIFF_TREE = ("-c", "core.bigFileThreshold=16m", "diff-tree", "-r", "--find-renames", *PLAIN_DIFF)

Status = Literal["added", "modified", "deleted", "renamed", "retyped"]
_STATUSES: dict[str, Status] = {"A": "added", "M": "modified", "D": "deleted", "R": "renamed", "T": "retyped"}


@dataclass(frozen=True, slots=True)
class FileChange:
    path: str
    old_path: str
    status: Status
    old_mode: str
    new_mode: str
    added: int
    removed: int
    binary: bool


def files(repository: Checkout, old: str, new: str) -> list[FileChange]:
    """The files that differ, in git's order."""
    fields = iter(repository.run(*_DIFF_TREE, "-z", "--raw", "--numstat", old, new).split("\0")[:-1])
    headers: list[tuple[str, str, Status, str, str]] = []
    changes: list[FileChange] = []
    # Git lists every file's status, and then every file's counts. A rename has two more fields in each list.
    for field in fields:
        if field.startswith(":"):
            old_mode, new_mode, _, _, letters = field[1:].split()
            status, old_path = _STATUSES[letters[0]], next(fields)
            path = next(fields) if status == "renamed" else old_path
            headers.append((path, old_path, status, old_mode, new_mode))
            continue
        added, removed, name = field.split("\t", 2)
        if not name:
            next(fields), next(fields)
        binary = added == "-"
        counts = (0, 0) if binary else (int(added), int(removed))
        changes.append(FileChange(*headers[len(changes)], *counts, binary))
    return changes


def patches(
    repository: Checkout, old: str, new: str, wanted: Sequence[FileChange], context: int = 3
) -> list[str]:
    """The hunks of each of these files, which follow each other in `files`, until a page is full."""
    if not wanted:
        return []
    page: list[str] = []
    size = 0
    options = (f"--unified={context}", f"--skip-to={wanted[0].path}")
    with repository.stream(*_DIFF_TREE, *options, old, new) as output:
        sections = _sections(output)
        for file in wanted:
            # A file that became a link, or the like, is printed as a deletion and an addition.
            parts = list(itertools.islice(sections, 2 if file.status == "retyped" else 1))
            if not parts:
                raise Refused(f"git could not read the change to {readable(file.path)}")
            page.append(b"".join(parts).decode(errors="backslashreplace"))
            size += len(page[-1])
            if size >= PAGE_BYTES:
                break
    return page


def _sections(lines: Iterable[bytes]) -> Iterator[bytes]:
    """The hunks that follow each header. A file's own lines all have a prefix, so none passes for one."""
    hunks: list[bytes] | None = None
    for line in lines:
        if line.startswith(b"diff --git "):
            if hunks is not None:
                yield b"".join(hunks)
            hunks = []
        elif hunks is not None and (hunks or line.startswith(b"@@")):
            hunks.append(line)
    if hunks is not None:
        yield b"".join(hunks)


def submodules(repository: Checkout, old: str, new: str) -> list[str]:
    """The submodules that differ."""
    fields = repository.run("diff-tree", "-r", "-z", "--raw", *PLAIN_DIFF, old, new).split("\0")[:-1]
    entries = zip(fields[::2], fields[1::2], strict=True)
    return [readable(path) for header, path in entries if SUBMODULE_MODE in header[1:].split()[:2]]


def whole_patch(repository: Checkout, old: str, new: str) -> str:
    return readable(repository.run(*_DIFF_TREE, "--patch", old, new))


def subjects(repository: Checkout, tip: str, without: Sequence[str]) -> list[str]:
    """The subjects of the commits up to `tip` that none of `without` has, oldest first."""
    options = ("--reverse", "--no-merges", "--no-commit-header", "--format=%s")
    return readable(repository.run("rev-list", *options, tip, "--not", *without, "--")).split("\n")[:-1]
