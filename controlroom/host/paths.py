"""Where a project and its state are. Quick to import, since every command needs it."""

import os
import zlib
from collections.abc import Mapping
from pathlib import Path

from controlroom.errors import Refused

CONFIG_NAME = "controlroom.toml"
SOCKET_PATH_LIMIT = 100  # bytes: Linux allows 107 and macOS 103

# Set for our own agents, and by the CLIs for whatever their agents run.
PROJECT_VARIABLE = "CONTROLROOM_PROJECT"
TOKEN_VARIABLE = "CONTROLROOM_TOKEN"
AGENT_VARIABLES = (TOKEN_VARIABLE, "CLAUDE_PID", "CODEX_THREAD_ID")


def find_project(start: Path | None = None) -> Path:
    """The nearest folder with a controlroom.toml, else the main git checkout, else the folder itself."""
    if start is None and (named := os.environ.get(PROJECT_VARIABLE)):
        return Path(named)
    here = (start or Path.cwd()).resolve()
    configured = next((folder for folder in (here, *here.parents) if (folder / CONFIG_NAME).is_file()), None)
    if configured and configured.is_relative_to(_state_home().resolve()):  # a copy in one of our worktrees
        return _in_main_checkout(configured) or configured
    return configured or main_checkout(here) or here


def belongs_to(project: Path, folder: Path) -> bool:
    """Whether a folder is the project, below it, or in one of its worktrees."""
    folder = folder.resolve()
    return folder.is_relative_to(project) or (_in_main_checkout(folder) or folder).is_relative_to(project)


def _in_main_checkout(folder: Path) -> Path | None:
    """The place in the main checkout that matches a folder of a worktree."""
    top = _checkout(folder)
    main = top and main_checkout(top)
    return main / folder.relative_to(top) if top and main else None


def main_checkout(folder: Path) -> Path | None:
    """The main checkout of the git repository that holds a folder, also from one of its worktrees."""
    top = _checkout(folder)
    if top is None or (top / ".git").is_dir():
        return top
    private = private_git_dir(top)
    common = private.parent.parent
    return common.parent if (private / "commondir").is_file() and common.name == ".git" else top


def private_git_dir(top: Path) -> Path:
    """The folder that a worktree's .git file points to."""
    return (top / os.fsdecode((top / ".git").read_bytes()).removeprefix("gitdir:").strip()).resolve()


def _checkout(folder: Path) -> Path | None:
    """The top of the checkout or worktree that holds a folder. Like git, it passes over an empty .git."""
    tops = (
        top
        for top in (folder, *folder.parents)
        if any(map(os.path.isfile, (top / ".git/HEAD", top / ".git")))
    )
    return next(tops, None)


def short(path: Path, base: Path) -> str:
    """The path from `base`, if it is below it."""
    return str(path.relative_to(base) if path.is_relative_to(base) else path)


def state_dir(project: Path) -> Path:
    return _state_home() / f"{project.name[:40]}-{_digest(project)}"


def _state_home() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "controlroom"


def socket_path(folder: Path, name: str = "hub") -> Path:
    """A socket in a state folder or, where that path is too long for one, a private stand-in under /tmp."""
    path = folder / f"{name}.sock"
    if len(os.fsencode(path)) <= SOCKET_PATH_LIMIT:
        return path
    return private_dir(Path(f"/tmp/controlroom-{os.getuid()}")) / f"{_digest(path)}.sock"


def private_dir(path: Path) -> Path:
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    found = path.lstat()
    if found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise Refused(f"{path} must belong to you and have mode 0700")
    return path


def write_private(path: Path, text: str, mode: int = 0o600) -> None:
    """Replaces a file in one step with one that only the user can read."""
    draft = path.with_name(f"{path.name}.{os.getpid()}.tmp")
    draft.touch(mode=mode)
    try:
        draft.write_text(text, encoding="utf-8")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def claude_home(env: Mapping[str, str] = os.environ) -> Path:
    return Path(env.get("CLAUDE_CONFIG_DIR") or Path(env.get("HOME") or Path.home()) / ".claude")


def codex_home(env: Mapping[str, str] = os.environ) -> Path:
    return Path(env.get("CODEX_HOME") or Path(env.get("HOME") or Path.home()) / ".codex")


def _digest(path: Path) -> str:
    """Two checksums, since importing hashlib would cost every command 4 ms."""
    name = os.fsencode(path)
    return f"{zlib.crc32(name):08x}{zlib.crc32(name[::-1]) & 0xFFFF:04x}"
