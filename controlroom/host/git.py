"""All that controlroom asks of git. Every call blocks, and none runs a program that an agent could choose."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from controlroom.errors import Refused
from controlroom.host.paths import private_git_dir

_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "core.quotePath": "false",
    "submodule.recurse": "false",
}
# Looking inside a submodule would run git under that submodule's own config.
_SHALLOW = "--ignore-submodules=dirty"
_DIFF = ("--no-ext-diff", "--no-textconv", "--no-color", "--submodule=short", _SHALLOW)
_LOCATORS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE")
_UNDER_WAY = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}
TIMEOUT = 300
# It brought `merge-tree --write-tree`. Before 2.31, git would also ignore _SETTINGS and run hooks.
OLDEST_GIT = (2, 38)


def require_git(env: Mapping[str, str]) -> None:
    """Refuses unless the git on that PATH is new enough."""
    _require_git(frozenset(env.items()))


@cache  # which keeps no refusal, so installing a newer git takes effect at once
def _require_git(env: frozenset[tuple[str, str]]) -> None:
    done = _git(Path("/"), dict(env), ["version"])
    found = re.match(rb"git version (\d+)\.(\d+)", done.stdout)
    if found is None:
        raise Refused(_complaint(done))
    major, minor = int(found[1]), int(found[2])
    if (major, minor) < OLDEST_GIT:
        raise Refused(f"git {major}.{minor} is too old. Install {OLDEST_GIT[0]}.{OLDEST_GIT[1]} or later")


@dataclass(frozen=True, slots=True)
class Checkout:
    """One working tree of a repository."""

    root: Path
    private: Path  # its own part of the git folder: HEAD and the index
    common: Path
    env: Mapping[str, str]
    filters_off: tuple[str, ...] = ()

    @classmethod
    def find(cls, folder: Path, env: Mapping[str, str]) -> Checkout:
        env = {name: value for name, value in env.items() if name not in _LOCATORS}
        require_git(env)
        found = _git(folder, env, ["rev-parse", "--show-toplevel", "--git-dir", "--git-common-dir"])
        if found.returncode:
            outside = b"not a git repository" in found.stderr
            raise Refused(f"{folder} is not in a git repository" if outside else _complaint(found))
        root, private, common = ((folder / line).resolve() for line in os.fsdecode(found.stdout).splitlines())
        return cls(root, private, common, env)

    def linked(self, root: Path) -> Checkout:
        """Another working tree of this repository, tied to it whatever has been written in that tree."""
        try:
            private = private_git_dir(root)
        except OSError:
            private = root
        if private.parent != self.common / "worktrees" or not private.is_dir():
            raise Refused(f"{root} is not a worktree of {self.root}; try `git worktree repair` there")
        tree = Checkout(root, private, self.common, self.env)
        if not (private / "config.worktree").exists():
            return tree
        scoped = [
            line.partition("\t")
            for line in tree.run("config", "-l", "--show-scope", "--name-only").split("\n")
        ]
        own = tuple(key for scope, _, key in scoped if scope == "worktree" and key.startswith("filter."))
        return replace(tree, filters_off=own)

    def run(self, *args: str, index: Path | None = None, input: str = "", check: bool = True) -> str:
        """What git printed. A failure is refused or, without `check`, gives nothing."""
        places = (self.private, self.root, self.common, index or self.private / "index")
        env = {**self.env, **dict(zip(_LOCATORS, map(str, places), strict=True))}
        if args[0] == "worktree":  # the git that it starts in the new tree would inherit them
            env = dict(self.env)
        done = _git(self.root, env, args, self.filters_off, input)
        if done.returncode and check:
            raise Refused(_complaint(done))
        return "" if done.returncode else os.fsdecode(done.stdout)

    def commit(self, name: str = "HEAD") -> str | None:
        return self.run("rev-parse", "--verify", "-q", f"{name}^{{commit}}", check=False).strip() or None

    def branch(self) -> str | None:
        return self.run("branch", "--show-current").strip() or None

    def under_way(self) -> str | None:
        """The operation that was begun here and not finished."""
        return next((what for name, what in _UNDER_WAY.items() if (self.private / name).exists()), None)

    def uncommitted(self) -> dict[str, bool]:
        """Each path that differs from HEAD, and whether it is untracked."""
        entries = self.run("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", _SHALLOW)
        return {entry[3:]: entry.startswith("??") for entry in entries.split("\0") if entry}

    def ignored(self, path: str) -> list[str]:
        """The files at or below a path that git ignores."""
        listed = self.run("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", path)
        return [name for name in listed.split("\0") if name]

    def unmerged(self, tip: str, target: str) -> int:
        """How many commits up to `tip` are not in `target`, whether merged, cherry-picked or squashed."""
        span = f"{target}...{tip}"
        commits = self.run("rev-list", "--right-only", "--cherry-pick", "--no-merges", span).split()
        # A merge is work of its own if it differs from all its parents.
        merges = self.run("rev-list", "--right-only", "--merges", span).split()
        commits += [
            id for id in merges if self.run("diff-tree", "--cc", "--no-commit-id", *_DIFF, id).strip()
        ]
        if commits and (paths := self._differing(self.fork(tip, target), tip)):
            squashed = not paths & self._differing(target, tip)
            return 0 if squashed else len(commits)
        return len(commits)

    def fork(self, tip: str, target: str) -> str:
        return self.run("merge-base", tip, target, check=False).strip() or target

    def changed(self, target: str) -> set[str]:
        """The paths that commits have touched since HEAD left `target`."""
        return self._differing(self.fork("HEAD", target), "HEAD")

    def _differing(self, old: str, new: str) -> set[str]:
        return set(self.run("diff-tree", "-r", "--name-only", "-z", old, new).split("\0")) - {""}

    def diff(self, target: str, untracked: Sequence[str]) -> str:
        """All that was done here since HEAD left `target`, committed or not, with those new files."""
        with tempfile.TemporaryDirectory() as folder:
            index = Path(folder) / "index"
            shutil.copy2(self.private / "index", index)
            # A name that ends in a slash is a repository of its own.
            if files := "\0".join(name for name in untracked if not name.endswith("/")):
                self.run(
                    "add", "-N", "--pathspec-from-file=-", "--pathspec-file-nul", index=index, input=files
                )
            patch = self.run("diff", *_DIFF, self.fork("HEAD", target), "--", index=index)
        return os.fsencode(patch).decode(errors="replace")

    def add_worktree(self, root: Path, commit: str) -> Checkout:
        # --force takes back the registration of a folder that was deleted by hand.
        self.run("worktree", "add", "--force", "--no-checkout", "--detach", str(root), commit)
        tree = self.linked(root)
        # git-crypt looks for its keys in each worktree's own folder. A link leaves no copy after `lock`.
        for keys in (self.private / "git-crypt", self.common / "git-crypt"):
            if keys.is_dir():
                (tree.private / "git-crypt").symlink_to(os.path.relpath(keys, tree.private))
                break
        tree.switch(commit)
        return tree

    def switch(self, commit: str, branch: str | None = None) -> None:
        """Checks a commit out, with `branch` moved to it. Git refuses if any file would be overwritten."""
        self.run("switch", "--no-overwrite-ignore", "--detach", commit)
        if branch:  # `switch -C` would also move a branch that is checked out elsewhere
            self.run("branch", "--force", "--no-track", branch)
            self.run("switch", branch)

    def needed_to_commit(self, branch_folder: str) -> list[Path]:
        """The least that a sandbox must allow: not the hooks, the config or other branches."""
        branches = [
            self.common / "refs/heads" / branch_folder,
            self.common / "logs/refs/heads" / branch_folder,
        ]
        if (self.common / "reftable").is_dir():
            branches = [self.common / "reftable"]
        elif branches[0].is_dir():
            # `git gc` removes a folder of refs once it is empty, and skips names that end in .lock.
            (branches[0] / "keep.lock").touch()
        folders = [self.private, self.common / "objects", self.common / "lfs", *branches]
        return [folder for folder in folders if folder.is_dir()]


def _git(
    cwd: Path, env: Mapping[str, str], args: Sequence[str], blank: Sequence[str] = (), input: str = ""
) -> subprocess.CompletedProcess[bytes]:
    settings = _SETTINGS | dict.fromkeys(blank, "")
    fixed = {"LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "1"}
    fixed["GIT_CONFIG_COUNT"] = str((first := int(env.get("GIT_CONFIG_COUNT") or 0)) + len(settings))
    for number, (key, value) in enumerate(settings.items(), first):
        fixed |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    try:
        return subprocess.run(
            ["git", *args],
            cwd=cwd,
            env={**env, **fixed},
            input=os.fsencode(input),
            capture_output=True,
            timeout=TIMEOUT,
        )
    except OSError as error:
        missing = error.filename == "git"
        raise Refused("git is not installed, or not on PATH" if missing else f"git: {error}") from None
    except subprocess.TimeoutExpired:
        raise Refused(f"git {args[0]} did not finish in {TIMEOUT} seconds") from None


def _complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    return "git: " + " ".join(done.stderr.decode(errors="replace").removeprefix("fatal: ").split())
