"""Finding the files that a text names, and reading one for display."""

import itertools
import os
import re
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from controlroom.errors import Refused

MOST_FILES = 200
MOST_BYTES = 4_000_000
_MOST_CANDIDATES = 5000
_QUOTED = re.compile(r"`([^`\n]{1,400})`|\"([^\"\n]{1,400})\"|\]\(<?([^)>\n]{1,400})")
_WORD = re.compile(r"[\w~./@+#:-]+")
_SCRIPT_RUN = re.compile(r"[!-~]+|[^!-~]+")
_LINE = re.compile(r"(.+?)(?:(?::|#L)(\d{1,9})(?:[:-]L?\d+)?)?[.:]*")
# The system's opener runs, installs or follows too many kinds of file to list, so these are those it may get.
_DOCUMENT = re.compile(
    r"\.(txt|log|md|markdown|rst|json|csv|tsv|html?|pdf|epub|docx|xlsx|pptx|od[pst]"
    r"|png|jpe?g|gif|webp|avif|heic|bmp|tiff?|svg|mp[34]|m4a|wav|flac|ogg|mov|webm)",
    re.IGNORECASE,
)


class Named(NamedTuple):
    path: Path
    name: str
    line: int | None = None


class Content(NamedTuple):
    text: str | None
    size: int
    is_document: bool


def named_in(text: str, roots: Sequence[Path]) -> list[Named]:
    """The files that exist under one of the roots, in the order in which the text names them."""
    found: dict[Path, Named] = {}
    named_until = 0
    for start, written in itertools.islice(_candidates(text), _MOST_CANDIDATES):
        if start >= named_until and (file := _existing(written, roots)):
            found.setdefault(file.path, file)
            named_until = start + len(written)
    return list(found.values())[:MOST_FILES]


def files_below(folder: Path) -> list[Path]:
    """The first of a folder's files. Hidden folders are passed over."""
    found: list[Path] = []
    for place, below, names in folder.walk():
        below[:] = sorted(name for name in below if not name.startswith("."))
        found += [place / name for name in sorted(names)]
        if len(found) >= MOST_FILES:
            break
    return found[:MOST_FILES]


def read(path: Path) -> Content:
    """At most MOST_BYTES of a file. A pipe or a device is refused, since reading one may never end."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise Refused(f"{path} is not a file")
        with path.open("rb") as file:
            data = file.read(MOST_BYTES)
    except FileNotFoundError:
        raise Refused(f"{path} does not exist") from None
    except (OSError, ValueError) as error:
        raise Refused(f"{path} cannot be read: {error}") from None
    named_as_document = all(_DOCUMENT.fullmatch(each.suffix) for each in (path, path.resolve()))
    text = None if b"\0" in data else data.decode("utf-8-sig", "replace")
    return Content(text, status.st_size, named_as_document and not status.st_mode & 0o111)


def _candidates(text: str) -> list[tuple[int, str]]:
    """What may be a path, with where it starts. Of two that start together, the longer comes first."""
    quoted = [
        (found.start(found.lastindex or 0), found[found.lastindex or 0]) for found in _QUOTED.finditer(text)
    ]
    words = [part for found in _WORD.finditer(text) if len(found[0]) <= 400 for part in _parts(found)]
    return sorted([*quoted, *words], key=lambda candidate: (candidate[0], -len(candidate[1])))


def _parts(word: re.Match[str]) -> Iterator[tuple[int, str]]:
    """Chinese has no space between a path and the words around it, so one may end with its script."""
    edges = [0, *(run.end() for run in _SCRIPT_RUN.finditer(word[0]))][:12]
    for start, end in itertools.combinations(edges, 2):
        part = word[0][start:end]
        if "/" in part or "." in part.rstrip("."):
            yield word.start() + start, part


def _existing(written: str, roots: Sequence[Path]) -> Named | None:
    found = _LINE.fullmatch(written.removeprefix("file://"))
    if found is None or "\0" in written:
        return None
    name, line = found.groups()
    for root in roots:
        path = Path(os.path.normpath(root / os.path.expanduser(name)))
        if os.path.isfile(path):
            return Named(path, name, int(line) if line else None)
    return None
