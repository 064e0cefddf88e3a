"""The branches of tasks and agents, and the work on them."""

import itertools
import os
import re
from collections.abc import Collection, Iterable
from contextlib import suppress

from controlroom.host.git import Checkout

FOLDER = "controlroom"
_SUBJECT_KEPT = 30  # characters


def of_agent(name: str) -> str:
    return f"{FOLDER}/{name}"


def name_for(repository: Checkout, id: str, subject: str, taken: Collection[str] = ()) -> str:
    """A name for a task's branch that is not in use."""
    words = re.sub(r"[^a-z0-9]+", "-", subject.lower())[:_SUBJECT_KEPT].strip("-")
    first = f"{FOLDER}/{id}-{words or 'task'}"
    names = itertools.chain([first], (f"{first}-{number}" for number in itertools.count(2)))
    return next(name for name in names if name not in taken and not repository.tip(name))


def create(repository: Checkout, branch: str, commit: str) -> None:
    repository.run("update-ref", f"refs/heads/{branch}", commit, "")


def point(repository: Checkout, alias: str, branch: str) -> None:
    """Makes `alias` another name of a branch."""
    repository.run("symbolic-ref", f"refs/heads/{alias}", f"refs/heads/{branch}")


def settle(repository: Checkout, alias: str) -> None:
    """Makes an alias a branch of its own again, so that moving or deleting either leaves the other alone."""
    ref = f"refs/heads/{alias}"
    if not repository.run("symbolic-ref", "-q", ref, check=False):
        return
    if tip := repository.tip(alias):
        repository.run("update-ref", "--no-deref", ref, tip)
    else:
        repository.run("symbolic-ref", "--delete", ref)


def commit_files(tree: Checkout, paths: Iterable[str], message: str) -> None:
    """Commits these files as they are. A name that ends in a slash is a repository, and is left out."""
    if names := "\0".join(path for path in paths if not path.endswith("/")):
        tree.run("update-index", "--add", "--remove", "--replace", "-z", "--stdin", input=f"{names}\0")
        tree.run("commit", "--quiet", "--no-gpg-sign", "--allow-empty", "--file=-", input=message)


def stamp(repository: Checkout, branches: Iterable[str]) -> list[tuple[int, int] | None]:
    """A value that changes whenever one of the branches moves. It is read without running git."""
    files = ["packed-refs", "reftable/tables.list", *(f"refs/heads/{branch}" for branch in branches)]
    return [_stamp(repository.common / name) for name in files]


def _stamp(file: os.PathLike[str]) -> tuple[int, int] | None:
    with suppress(OSError):
        found = os.stat(file)
        return found.st_ino, found.st_mtime_ns
    return None
