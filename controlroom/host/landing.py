"""Moving a branch forward to a finished merge, without harm to whoever has it checked out."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path, PurePosixPath

from controlroom.host.branches import checkouts_of
from controlroom.host.git import Checkout, readable

_LOOKED_INTO = 200  # paths that fit on any command line. More are named once those are out of the way
# Each file in a worktree's git folder that names branches which an operation will return to or rewrite.
_HOLDING = {
    "rebase-merge/head-name": "rebase",
    "rebase-merge/update-refs": "rebase",
    "rebase-apply/head-name": "rebase",
    "BISECT_START": "bisect",
}


class Cause(Enum):
    EDITED = auto()  # uncommitted changes to `paths`
    UNTRACKED = auto()  # `paths` are untracked or ignored, and would be overwritten
    UNFINISHED = auto()  # `detail` is a rebase, a merge or the like
    LOCKED = auto()  # `paths` are git's lock files
    SHARED = auto()  # the branch is checked out in all of `paths`, and only one could follow
    REFUSED = auto()  # `detail` is git's own complaint


@dataclass(frozen=True, slots=True)
class Obstacle:
    cause: Cause
    folder: Path | None = None  # the working tree that it is in, if that is known
    paths: tuple[str, ...] = ()
    detail: str = ""


class Outcome(Enum):
    LANDED = auto()
    STALE = auto()  # the branch is no longer where the merge was built on


def land(repository: Checkout, branch: str, old: str, new: str) -> Outcome | Obstacle:
    """Moves a branch from `old` to its descendant `new`. Repeating it, also after a crash, does no harm."""
    trees = checkouts_of(repository, branch)
    if outcome := _outcome(repository, branch, old, new):
        return outcome
    if obstacle := _held(repository, branch, trees) or (trees and _in_tree(trees[0], old, new)):
        return obstacle
    # Looking at the files took time, and `merge` would move whatever is checked out by now, even if rewound.
    if trees != checkouts_of(repository, branch) or repository.tip(branch) != old:
        return Outcome.STALE
    if trees:
        safely = ("--ff-only", "--no-autostash", "--no-overwrite-ignore", "--quiet")
        refusal = trees[0].without(f"branch.{branch}.mergeOptions").run_to_the_end("merge", *safely, new)
    else:
        refusal = repository.run_to_the_end("update-ref", "-m", "merge", f"refs/heads/{branch}", new, old)
    folder = trees[0].root if trees else None
    return _outcome(repository, branch, old, new) or Obstacle(Cause.REFUSED, folder, detail=refusal or "")


def _outcome(repository: Checkout, branch: str, old: str, new: str) -> Outcome | None:
    """Only the branch tells what happened: git's exit status does not."""
    tip = repository.tip(branch)
    if tip == old:
        return None
    landed = tip == new or (tip is not None and repository.contains(tip, new))
    return Outcome.LANDED if landed else Outcome.STALE


def _held(repository: Checkout, branch: str, trees: list[Checkout]) -> Obstacle | None:
    """What keeps the branch itself from moving. During a rebase or bisect, git lists it as free."""
    if len(trees) > 1:
        return Obstacle(Cause.SHARED, paths=tuple(str(tree.root) for tree in trees))
    for private in (repository.common, *repository.common.glob("worktrees/*")):
        for name, operation in _HOLDING.items():
            if {branch, f"refs/heads/{branch}"} & set(_lines(private / name)):
                return Obstacle(Cause.UNFINISHED, _root_of(repository, private), detail=operation)
    # With a ref locked, `merge` fails only after it has changed the files.
    locks = [repository.common / f"refs/heads/{branch}.lock", repository.common / "reftable/tables.list.lock"]
    locks += [tree.private / name for tree in trees for name in ("index.lock", "HEAD.lock")]
    held = tuple(str(lock) for lock in locks if os.path.exists(lock))
    return Obstacle(Cause.LOCKED, paths=held) if held else None


def _lines(file: Path) -> list[str]:
    with suppress(OSError):
        return os.fsdecode(file.read_bytes()).split("\n")
    return []


def _root_of(repository: Checkout, private: Path) -> Path | None:
    if private == repository.private:
        return repository.root
    link = _lines(private / "gitdir")
    return (private / link[0]).resolve().parent if link else None


def _in_tree(tree: Checkout, old: str, new: str) -> Obstacle | None:
    if operation := tree.under_way():
        return Obstacle(Cause.UNFINISHED, tree.root, detail=operation)
    fields = tree.run("diff-tree", "-r", "-z", "--name-status", old, new).split("\0")[:-1]
    arriving = dict(zip(fields[1::2], fields[::2], strict=True))
    if edited := _edited(tree, new, set(arriving)):
        return Obstacle(Cause.EDITED, tree.root, tuple(map(readable, edited)))
    if untracked := _untracked(tree, [path for path, status in arriving.items() if status == "A"]):
        return Obstacle(Cause.UNTRACKED, tree.root, tuple(map(readable, untracked)))
    return None


def _edited(tree: Checkout, new: str, arriving: set[str]) -> list[str]:
    folders = {folder for path in arriving for folder in _folders(path)}
    listed = tree.run("status", "--porcelain", "-z", "-uno", "--no-renames", "--ignore-submodules=all")
    states = {entry[3:]: entry[:2] for entry in listed.split("\0") if entry}
    clashing = [
        path for path in states if path in arriving or path in folders or arriving & set(_folders(path))
    ]
    if not clashing:
        return []
    # What is staged exactly as it arrives is not in the way. An attempt that was cut short leaves it so.
    unlike = set(tree.run("diff-index", "--cached", "--name-only", "-z", new, "--").split("\0"))
    return [path for path in clashing if path in unlike or states[path][1] != " "]


def _untracked(tree: Checkout, added: list[str]) -> list[str]:
    """The untracked files, ignored or not, that are where a new file or one of its folders goes."""
    taken = dict.fromkeys(place for path in added if (place := _taken_place(tree.root, path)))
    if not taken:
        return []
    return tree.run("ls-files", "-z", "--others", "--", *list(taken)[:_LOOKED_INTO]).split("\0")[:-1]


def _taken_place(root: Path, path: str) -> str | None:
    for folder in _folders(path):
        if os.path.islink(root / folder) or os.path.isfile(root / folder):
            return folder
    return path if os.path.lexists(root / path) else None


def _folders(path: str) -> Iterator[str]:
    """The folders that a path is in, outermost first."""
    return map(str, reversed(PurePosixPath(path).parents[:-1]))
