"""The branches of tasks and agents, and the work on them."""

import itertools
import re
import unicodedata
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from controlroom.errors import Refused
from controlroom.host.git import PINS, Checkout

FOLDER = "controlroom"
_SUBJECT_KEPT = 30  # characters


def of_agent(name: str) -> str:
    return f"{FOLDER}/{name}"


def is_ours(branch: str | None) -> bool:
    """Whether it is an agent's or a task's, and so not the user's."""
    return branch is not None and branch.startswith(f"{FOLDER}/")


def name_for(repository: Checkout, id: str, subject: str) -> str:
    """A name for a task's branch that is not in use."""
    unaccented = unicodedata.normalize("NFKD", subject.lower()).encode("ascii", "ignore").decode()
    words = re.sub(r"[^a-z0-9]+", "-", unaccented)[:_SUBJECT_KEPT].strip("-")
    first = f"{FOLDER}/{id}-{words or 'task'}"
    names = itertools.chain([first], (f"{first}-{number}" for number in itertools.count(2)))
    return next(name for name in names if not repository.tip(name))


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


def checkouts_of(repository: Checkout, branch: str) -> list[Checkout]:
    """The working trees that are on a branch. One whose folder was deleted does not count."""
    # Asked from a linked worktree, git can miss that the repository is bare.
    listed = repository.run("worktree", "list", "--porcelain", "-z", env={"GIT_DIR": str(repository.common)})
    found = []
    for number, entry in enumerate(listed.split("\0\0")):
        facts = dict(line.partition(" ")[::2] for line in entry.split("\0"))
        if facts.get("branch") != f"refs/heads/{branch}" or "prunable" in facts:
            continue
        root = Path(facts["worktree"]).resolve()
        if number > 0:
            found.append(repository if root == repository.root else repository.linked(root))
        elif repository.private == repository.common:  # git lists a submodule's git folder in its place
            found.append(repository)
        else:
            found.append(Checkout.find(root, repository.env))
            if found[-1].private != repository.common:
                raise Refused(f"{branch} is checked out in a folder that git cannot name")
    return found


def stray_tip(tree: Checkout, name: str, target: str, ignoring: Collection[str]) -> str | None:
    """The commit of that name, if it is not merged and is on no branch but those, and was never pinned."""
    tip = tree.commit(name)
    if tip is None:
        return None
    holders = tree.run("for-each-ref", "--format=%(refname)", "--contains", tip, "refs/heads", PINS).split()
    if set(holders) - {f"refs/heads/{branch}" for branch in ignoring}:
        return None
    return tip if tree.unmerged(tip, f"refs/heads/{target}") else None


def commit_files(tree: Checkout, branch: str | None, paths: Iterable[str], message: str) -> None:
    """Commits these files as they are. A name that ends in a slash is a repository, and is left out.

    No other branch than `branch` moves: a worktree that is on another is taken off it first.
    """
    if names := "\0".join(path for path in paths if not path.endswith("/")):
        if tree.branch() != branch:
            tree.run("switch", "--detach")
        tree.run("update-index", "--add", "--remove", "--replace", "-z", "--stdin", input=f"{names}\0")
        tree.run("commit", "--quiet", "--no-gpg-sign", "--allow-empty", "--file=-", input=message)


def stamp(repository: Checkout, branches: Iterable[str]) -> list[tuple[int, int] | None]:
    """A value that changes whenever one of the branches moves. It is read without running git."""
    files = ["packed-refs", "reftable/tables.list", *(f"refs/heads/{branch}" for branch in branches)]
    return [_stamp(repository.common / name) for name in files]


def _stamp(file: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        found = file.stat()
        return found.st_ino, found.st_mtime_ns
    return None
