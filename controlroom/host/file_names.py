"""The names of a folder's files, for completing one. Every call blocks."""

import heapq
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from controlroom.errors import Refused
from controlroom.host.git import Checkout

WALKED = 20_000  # files, at most, in a folder that git does not know
OFFERED = 50


def below(folder: Path, env: Mapping[str, str]) -> list[str]:
    """Relative paths, without those that git ignores."""
    with suppress(Refused):
        checkout = Checkout.find(folder, env)
        inside = folder.resolve().relative_to(checkout.root)
        listed = checkout.run(
            "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", str(inside)
        )
        return [path.removeprefix(f"{inside}/") for path in listed.split("\0") if path]
    return list(islice(_walk(folder), WALKED))


def best(paths: list[str], query: str) -> list[str]:
    """The paths that hold a text. A match in the file's own name goes first, and then a short path."""
    query = query.lower()

    def rank(path: str) -> tuple[bool, bool, int, str]:
        name = path.rpartition("/")[2].lower()
        return not name.startswith(query), query not in name, len(path), path

    return heapq.nsmallest(OFFERED, (path for path in paths if query in path.lower()), key=rank)


def _walk(folder: Path) -> Iterator[str]:
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (os.path.relpath(os.path.join(parent, name), folder) for name in files)
