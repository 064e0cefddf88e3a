"""Making merges without touching any branch or file.

Git reads merge attributes from the working tree that it runs in, uncommitted edits included. So a merge
that is to land is made in the hub's own worktree, and none is ever made in an agent's.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from controlroom.errors import Refused
from controlroom.host.git import Checkout, complaint

# For commits that only help to compute a diff. They are the same each time, and need no identity of the user.
_SCRATCH = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "controlroom"), ("EMAIL", "controlroom@localhost"), ("DATE", "@0 +0000"))
}


@dataclass(frozen=True, slots=True)
class Merge:
    parents: tuple[str, str]
    tree: str  # with conflict markers, if it is not clean
    clean: bool
    conflicts: list[str]  # paths


def merge(tree: Checkout, ours: str, theirs: str) -> Merge:
    done = tree.attempt("merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs)
    if done.returncode > 1 or not done.stdout:  # status 1 is a conflict or, with no tree printed, a bad name
        raise Refused(complaint(done))
    result, *paths = done.stdout.decode(errors="backslashreplace").split("\0")[:-1]
    return Merge((ours, theirs), result, done.returncode == 0, paths)


def adds_nothing(tree: Checkout, merged: Merge) -> bool:
    """Whether our side already has all that theirs would bring."""
    return merged.clean and merged.tree == tree.run("rev-parse", f"{merged.parents[0]}^{{tree}}").strip()


def commit(tree: Checkout, merged: Merge, message: str) -> str:
    """The merge as a commit of the user's, signed if theirs are."""
    signed = tree.run("config", "--type=bool", "commit.gpgSign", check=False).strip() == "true"
    signing = "--gpg-sign" if signed else "--no-gpg-sign"
    ours, theirs = merged.parents
    return tree.run("commit-tree", signing, "-p", ours, "-p", theirs, merged.tree, input=message).strip()


def on_trial(tree: Checkout, merged: Merge) -> str:
    """The merge as a commit that serves only to try others against."""
    return _scratch_commit(tree, merged.tree, *merged.parents)


def independent(tree: Checkout, commits: Sequence[str]) -> list[str]:
    """Those of the commits that no other of them contains."""
    kept = tree.run("merge-base", "--independent", *commits).split()
    return [commit for commit in dict.fromkeys(commits) if commit in kept]


def stack(tree: Checkout, commits: Sequence[str], message: str) -> str | None:
    """One commit that has all of these, for work to start from. None if they conflict."""
    result, *others = independent(tree, commits)
    for other in others:
        merged = merge(tree, result, other)
        if not merged.clean:
            return None
        result = commit(tree, merged, message)
    return result


def carried(tree: Checkout, tip: str, target: str, commits: Sequence[str]) -> list[str]:
    """Those of the commits that a merge of `tip` would bring into `target`."""
    if not commits:
        return []
    arriving = set(tree.run("rev-list", tip, "--not", target, "--").split())
    return [commit for commit in commits if commit in arriving]


def base_of(tree: Checkout, tip: str, target: str, others: Sequence[str]) -> str:
    """What to compare `tip` with, to see neither the target's work nor that of other changes in it."""
    forks = tree.run("merge-base", "--all", tip, target, check=False).split() or [target]
    base, *rest = independent(tree, [*forks, *carried(tree, tip, target, others)])
    for other in rest:
        base = on_trial(tree, merge(tree, base, other))
    return base


def replay(tree: Checkout, base: str, tip: str, new_base: str) -> str:
    """The change from `base` to `tip`, as if it had been made on `new_base`.

    A later round is compared with this, to leave out what the target did meanwhile. Where the two conflict
    it has markers, so that comparison shows how the conflict was settled.
    """
    if base == new_base:
        return tip
    # `merge-tree --merge-base` needs git 2.40, so both sides get a history of their own instead.
    root = _scratch_commit(tree, base)
    merged = merge(tree, _scratch_commit(tree, new_base, root), _scratch_commit(tree, tip, root))
    return _scratch_commit(tree, merged.tree)


def _scratch_commit(tree: Checkout, content: str, *parents: str) -> str:
    options = [word for parent in parents for word in ("-p", parent)]
    return tree.run("commit-tree", "--no-gpg-sign", *options, f"{content}^{{tree}}", env=_SCRATCH).strip()
