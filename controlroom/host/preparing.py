"""Getting a worktree ready for use: the ignored files that it needs, and a clean state for the hub's own."""

import os
import shutil
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from controlroom.errors import Refused
from controlroom.host.git import Checkout

INCLUDE_NAME = ".worktreeinclude"
LOCK_PATIENCE = 5.0  # seconds for which a git that the last hub started may still be at work


def copy_included(main: Checkout, project: Path, tree: Checkout) -> list[str]:
    """Copies the ignored files that .worktreeinclude names, where the worktree's are missing or older."""
    return copy_ignored(main, included(main, project), tree)


def included(main: Checkout, project: Path) -> list[str]:
    """The untracked files that .worktreeinclude names."""
    if not any((folder / INCLUDE_NAME).is_file() for folder in (main.root, project)):
        return []
    listed = main.run("ls-files", "-z", "--others", "--ignored", f"--exclude-per-directory={INCLUDE_NAME}")
    # A name that ends in a slash is a repository of its own.
    return [name for name in listed.split("\0")[:-1] if not name.endswith("/")]


def copy_ignored(source: Checkout, names: Sequence[str], tree: Checkout) -> list[str]:
    """Copies those of the files that both worktrees ignore: any other would be committed by the agent."""
    due = [name for name in names if _is_due(source.root / name, tree.root / name)]
    copied = _ignored(tree, _ignored(source, due))
    for name in copied:
        try:
            _copy(source.root, name, tree.root / name)
        except OSError as error:
            raise Refused(f"{source.root / name} cannot be copied: {error.strerror}") from None
    return copied


def _is_due(source: Path, copy: Path) -> bool:
    if copy.parent.resolve() != copy.parent:  # a link would lead the copy out of the worktree
        return False
    with suppress(OSError):
        return copy.lstat().st_mtime_ns < source.lstat().st_mtime_ns
    return True


def _ignored(tree: Checkout, names: Sequence[str]) -> list[str]:
    if not names:
        return []
    # check-ignore cannot be told to take names literally, but does so after "./".
    asked = "".join(f"./{name}\0" for name in names)
    literal_off = {"GIT_LITERAL_PATHSPECS": "0"}
    found = tree.run("check-ignore", "-z", "--stdin", env=literal_off, input=asked, check=False)
    return [name.removeprefix("./") for name in found.split("\0")[:-1]]


def _copy(root: Path, name: str, copy: Path) -> None:
    source = root / name
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.unlink(missing_ok=True)
    if source.is_symlink() and not source.resolve().is_relative_to(root):
        copy.symlink_to(source.resolve())
    else:
        shutil.copy2(source, copy, follow_symlinks=False)


def is_usable(main: Checkout, root: Path) -> bool:
    with suppress(Refused):
        return main.linked(root).commit() is not None
    return False


def own_worktree(main: Checkout, root: Path, commit: str) -> Checkout:
    """The hub's own worktree. It holds nobody's work, so one that is broken is made again, at `commit`."""
    if is_usable(main, root):
        return main.linked(root)
    shutil.rmtree(root, ignore_errors=True)
    return main.add_worktree(root, commit)


def move(tree: Checkout, commit: str) -> None:
    """Puts the tracked files of the hub's own worktree at a commit."""
    _unlock(tree)
    tree.run("checkout", "--quiet", "--force", "--detach", commit)


def reset(tree: Checkout, commit: str, keep: Collection[str] = ()) -> None:
    """Puts the hub's own worktree at a commit, without what a check left there, but for ignored files."""
    move(tree, commit)
    for name in tree.run("ls-files", "-z", "--others", "--exclude-standard").split("\0")[:-1]:
        if name in keep:
            continue
        if name.endswith("/"):
            shutil.rmtree(tree.root / name)
        else:
            os.unlink(tree.root / name)


def _unlock(tree: Checkout) -> None:
    deadline = time.monotonic() + LOCK_PATIENCE
    for lock in (tree.private / "index.lock", tree.private / "HEAD.lock"):
        while lock.exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        lock.unlink(missing_ok=True)
