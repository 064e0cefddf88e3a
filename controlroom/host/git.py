"""Running git in one working tree. Every call blocks, and none runs a program that an agent could choose."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import IO

from controlroom.errors import Refused
from controlroom.host.paths import private_git_dir

_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "core.quotePath": "false",
    "submodule.recurse": "false",
    "maintenance.auto": "false",
    "log.showSignature": "false",
}
# Looking inside a submodule would run git under that submodule's own config.
_SHALLOW = "--ignore-submodules=dirty"
PLAIN_DIFF = ("--no-ext-diff", "--no-textconv", "--no-color", "--submodule=short", _SHALLOW)
_LOCATORS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE")
_UNDER_WAY = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
    "sequencer": "cherry-pick or revert",
}
PINS = "refs/controlroom"
_SQUASH_CANDIDATES = 200  # commits of the target that are compared with a whole change
TIMEOUT = 300
# It brought `merge-tree --write-tree`. Before 2.31, git would also ignore _SETTINGS and run hooks.
OLDEST_GIT = (2, 38)


def require_git(env: Mapping[str, str]) -> None:
    """Refuses unless the git on that PATH is new enough."""
    _require_git(frozenset(env.items()))


@cache  # which keeps no refusal, so installing a newer git takes effect at once
def _require_git(env: frozenset[tuple[str, str]]) -> None:
    done = _git(Path("/"), _guarded(dict(env)), ["version"])
    found = re.match(rb"git version (\d+)\.(\d+)", done.stdout)
    if found is None:
        raise Refused(complaint(done))
    major, minor = int(found[1]), int(found[2])
    if (major, minor) < OLDEST_GIT:
        raise Refused(f"git {major}.{minor} is too old. Install {OLDEST_GIT[0]}.{OLDEST_GIT[1]} or later")


@dataclass(frozen=True, slots=True)
class Checkout:
    """One working tree of a repository."""

    root: Path
    private: Path  # its own part of the git folder: HEAD and the index
    common: Path
    env: Mapping[str, str] = field(hash=False)
    blanked: tuple[str, ...] = ()  # settings that git is to take as empty

    @classmethod
    def find(cls, folder: Path, env: Mapping[str, str]) -> Checkout:
        env = {name: value for name, value in env.items() if name not in _LOCATORS}
        require_git(env)
        found = _git(folder, _guarded(env), ["rev-parse", "--show-toplevel", "--git-dir", "--git-common-dir"])
        if found.returncode:
            outside = b"not a git repository" in found.stderr
            raise Refused(f"{folder} is not in a git repository" if outside else complaint(found))
        places = os.fsdecode(found.stdout).split("\n")[:-1]
        if len(places) != 3:
            raise Refused(f"git did not say where the repository of {folder} is")
        root, private, common = ((folder / place).resolve() for place in places)
        return cls(root, private, common, env)

    @classmethod
    def create(cls, folder: Path, env: Mapping[str, str]) -> Checkout:
        env = {name: value for name, value in env.items() if name not in _LOCATORS}
        require_git(env)
        _git(folder, _guarded(env), ["init", "--initial-branch=main"])
        return cls.find(folder, env)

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
        return tree.without(*own)

    def without(self, *settings: str) -> Checkout:
        return replace(self, blanked=(*self.blanked, *settings))

    def run(
        self, *args: str, env: Mapping[str, str] | None = None, input: str = "", check: bool = True
    ) -> str:
        """What git printed. A failure is refused or, without `check`, gives nothing."""
        done = self.attempt(*args, env=env, input=input)
        if done.returncode and check:
            raise Refused(complaint(done))
        return "" if done.returncode else os.fsdecode(done.stdout)

    def attempt(
        self, *args: str, env: Mapping[str, str] | None = None, input: str = ""
    ) -> subprocess.CompletedProcess[bytes]:
        """For a command whose exit status is an answer. `env` is added to the environment."""
        # The git that `worktree` starts in the new tree would inherit this tree's places.
        environment = _guarded(self.env) if args[0] == "worktree" else self._environment()
        return _git(self.root, {**environment, **(env or {})}, args, input)

    def run_to_the_end(self, *args: str) -> str | None:
        """For a command that must not stop halfway. Returns git's complaint, if it failed.

        It has no time limit, and no pipe or process group through which our own death could end it.
        """
        with tempfile.TemporaryFile() as output:
            with self._start(args, output, output) as process:
                failed = process.wait()
            output.seek(0)
            return _one_line(output.read()) if failed else None

    @contextmanager
    def stream(self, *args: str) -> Iterator[IO[bytes]]:
        """The output of a command that only reads, which is ended once the caller has had enough."""
        with self._start(args, subprocess.PIPE, subprocess.DEVNULL) as process:
            assert process.stdout
            try:
                yield process.stdout
            finally:
                process.kill()

    def _start(
        self, args: Sequence[str], stdout: IO[bytes] | int, stderr: IO[bytes] | int
    ) -> subprocess.Popen[bytes]:
        with _starting_git():
            return subprocess.Popen(
                ["git", *args],
                cwd=self.root,
                env=self._environment(),
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )

    def _environment(self) -> dict[str, str]:
        places = (self.private, self.root, self.common, self.private / "index")
        return _guarded(self.env, self.blanked) | dict(zip(_LOCATORS, map(str, places), strict=True))

    def commit(self, name: str = "HEAD") -> str | None:
        return self.run("rev-parse", "--verify", "-q", f"{name}^{{commit}}", check=False).strip() or None

    def tip(self, branch: str) -> str | None:
        return self.commit(f"refs/heads/{branch}")

    def contains(self, tip: str, commit: str) -> bool:
        """Whether `commit` is `tip` or one of its ancestors."""
        return self.attempt("merge-base", "--is-ancestor", commit, tip).returncode == 0

    def pin(self, commit: str) -> None:
        """Keeps a commit from `git gc`, whatever becomes of its branch."""
        self.run("update-ref", f"{PINS}/{commit}", commit)

    def unpin(self, commits: Set[str]) -> None:
        pinned = self.run("for-each-ref", "--format=%(refname:lstrip=-1)", PINS).split()
        if orders := "".join(f"delete {PINS}/{commit}\n" for commit in pinned if commit in commits):
            self.run("update-ref", "--stdin", input=orders)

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
            id for id in merges if self.run("diff-tree", "--cc", "--no-commit-id", *PLAIN_DIFF, id).strip()
        ]
        if commits and (paths := self.differing(self.fork(tip, target), tip)):
            same_files = not paths & self.differing(target, tip)
            return 0 if same_files or self._was_squashed(tip, target, min(paths)) else len(commits)
        return len(commits)

    def _was_squashed(self, tip: str, target: str, path: str) -> bool:
        """Whether one commit of `target` makes all the changes up to `tip`, which include one to `path`."""
        span, limit = f"{tip}..{target}", f"--max-count={_SQUASH_CANDIDATES}"
        candidates = self.run("rev-list", "--no-merges", "--full-history", limit, span, "--", path)
        if not candidates:
            return False
        whole = self._patch_ids(self.fork(tip, target), tip)
        return not whole.isdisjoint(self._patch_ids("--stdin", input=candidates))

    def _patch_ids(self, *commits: str, input: str = "") -> set[str]:
        patches = self.run("diff-tree", "-p", "--full-index", *PLAIN_DIFF, *commits, input=input)
        return {line.split()[0] for line in self.run("patch-id", "--stable", input=patches).splitlines()}

    def fork(self, tip: str, target: str) -> str:
        return self.run("merge-base", tip, target, check=False).strip() or target

    def changed(self, target: str) -> set[str]:
        """The paths that commits have touched since HEAD left `target`."""
        return self.differing(self.fork("HEAD", target), "HEAD")

    def differing(self, old: str, new: str) -> set[str]:
        return set(self.run("diff-tree", "-r", "--name-only", "-z", old, new).split("\0")) - {""}

    def diff(self, target: str, untracked: Sequence[str]) -> str:
        """All that was done here since HEAD left `target`, committed or not, with those new files."""
        with tempfile.TemporaryDirectory() as folder:
            index = {"GIT_INDEX_FILE": str(shutil.copy2(self.private / "index", Path(folder) / "index"))}
            # A name that ends in a slash is a repository of its own.
            if files := "\0".join(name for name in untracked if not name.endswith("/")):
                self.run("add", "-N", "--pathspec-from-file=-", "--pathspec-file-nul", env=index, input=files)
            patch = self.run("diff", *PLAIN_DIFF, self.fork("HEAD", target), "--", env=index)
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


def _guarded(env: Mapping[str, str], blank: Sequence[str] = ()) -> dict[str, str]:
    """The environment with our settings added, and with the `blank` ones emptied."""
    settings = _SETTINGS | dict.fromkeys(blank, "")
    first = int(env.get("GIT_CONFIG_COUNT") or 0)
    fixed = {"LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "1"}
    fixed["GIT_CONFIG_COUNT"] = str(first + len(settings))
    for number, (key, value) in enumerate(settings.items(), first):
        fixed |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return {**env, **fixed}


def _git(
    cwd: Path, env: Mapping[str, str], args: Sequence[str], input: str = ""
) -> subprocess.CompletedProcess[bytes]:
    try:
        with _starting_git():
            return subprocess.run(
                ["git", *args],
                cwd=cwd,
                env=env,
                input=os.fsencode(input),
                capture_output=True,
                timeout=TIMEOUT,
            )
    except subprocess.TimeoutExpired:
        raise Refused(f"git {args[0]} did not finish in {TIMEOUT} seconds") from None


@contextmanager
def _starting_git() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        missing = error.filename == "git"
        raise Refused("git is not installed, or not on PATH" if missing else f"git: {error}") from None


def complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    return _one_line(done.stderr)


def _one_line(printed: bytes) -> str:
    return "git: " + " ".join(printed.decode(errors="replace").removeprefix("fatal: ").split())


def readable(text: str) -> str:
    """What git printed, with the bytes that are not UTF-8 spelled out."""
    return os.fsencode(text).decode(errors="backslashreplace")
