"""Where a project and its state are. Quick to import, since every command needs it."""

import itertools
import os
import zlib
from pathlib import Path

from controlroom.errors import Refused
from controlroom.host.folders import Identity, inode_of

CONFIG_NAME = "controlroom.toml"
JOURNAL_NAME = "journal.db"
IDENTITY_NAME = "project.json"  # in a state folder: whose it is
SOCKET_PATH_LIMIT = 100  # bytes: Linux allows 107 and macOS 103

# Set for our own agents.
PROJECT_VARIABLE = "CONTROLROOM_PROJECT"
TOKEN_VARIABLE = "CONTROLROOM_TOKEN"


def find_project(start: Path | None = None) -> Path:
    """The nearest folder with a controlroom.toml, else the main git checkout, else the folder itself."""
    if start is None and (named := os.environ.get(PROJECT_VARIABLE)):
        return Path(named)
    here = (start or Path.cwd()).resolve()
    if owner := _owner_of_slot(here):
        return owner
    configured = next((folder for folder in (here, *here.parents) if (folder / CONFIG_NAME).is_file()), None)
    if configured:
        return configured
    main = main_checkout(here)
    if main and _is_bare(main / ".git"):  # that is only the folder around the repository
        main = _checkout(here)
    return main or here


def belongs_to(project: Path, folder: Path) -> bool:
    """Whether a folder is the project, below it, or in one of its worktrees."""
    folder = folder.resolve()
    if folder.is_relative_to(project) or _owner_of_slot(folder) == project:
        return True
    return (_in_main_checkout(folder) or folder).is_relative_to(project)


def _owner_of_slot(folder: Path) -> Path | None:
    """The project of the room in whose worktree a folder is, whatever the layout of its repository."""
    home = _state_home().resolve()
    steps = folder.relative_to(home).parts if folder.is_relative_to(home) else ()
    if steps[1:2] != ("worktrees",):
        return None
    if project := project_of(home / steps[0]):
        return project
    # Release 0.1.0 recorded no project, but named the state folder after it.
    in_main = _in_main_checkout(folder) or folder
    return next((above for above in (in_main, *in_main.parents) if _usual_name(above) == steps[0]), None)


def _is_bare(repository: Path) -> bool:
    try:
        lines = (repository / "config").read_bytes().splitlines()
    except OSError:
        return False
    return [b"bare", b"=", b"true"] in map(bytes.split, lines)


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
    """The folder of a project's room. It keeps its path when the project moves, as agents rely on that."""
    usual = _state_home() / _usual_name(project)
    known = Identity.read(usual / IDENTITY_NAME)
    # A hub holds its project open, so while it runs the inode cannot have gone to another folder.
    if known and (known.path, known.inode) == (project, inode_of(project)) and socket_path(usual).exists():
        return usual
    files = sorted(_state_home().glob(f"*/{IDENTITY_NAME}"))
    rooms = {file.parent: identity for file in files if (identity := Identity.read(file))}
    names = (Path(f"{usual}-{number}") if number > 1 else usual for number in itertools.count(1))
    return _room_of(project, rooms) or next(name for name in names if name not in rooms)


def _room_of(project: Path, rooms: dict[Path, Identity]) -> Path | None:
    inode = inode_of(project)
    by_path = [room for room, known in rooms.items() if known.path == project]
    if inode is None:  # the caller has been running since before a move
        by_former_path = [room for room, known in rooms.items() if project in known.former]
        return next(iter(by_path + by_former_path), None)
    by_inode = [room for room, known in rooms.items() if known.inode == inode]
    if len(by_inode) == 1 and by_inode[0] in by_path:
        return by_inode[0]
    for room in by_inode:
        if rooms[room].has_moved_to(project):
            return room
    # A folder that was made anew, by a fresh clone or from a backup, inherits from one that is gone.
    return next((room for room in by_path if rooms[room].find() is None), None)


def project_of(state: Path) -> Path | None:
    """The project that a state folder belongs to."""
    known = Identity.read(state / IDENTITY_NAME)
    return (known.find() or known.path) if known else None


def known_projects() -> dict[Path, bool]:
    """Each project that has a room and still exists, and whether a hub's socket is there."""
    found: dict[Path, bool] = {}
    for file in _state_home().glob(f"*/{IDENTITY_NAME}"):
        project = project_of(file.parent)
        if project and os.path.isdir(project):
            found[project] = found.get(project, False) or socket_path(file.parent).exists()
    return dict(sorted(found.items()))


def far_state_dir() -> Path:
    """The folder for what belongs to no room of this machine."""
    return private_dir(_state_home() / "far")


def far_room_dir(host: str, project: str) -> Path:
    """The folder for what this machine keeps of a room on another: the user's draft."""
    return far_state_dir() / _usual_name(Path(f"{host}:{project}"))


def ssh_socket_prefix() -> Path:
    """The start of the path of a shared ssh connection. ssh adds 57 characters, so it has to be short."""
    return _short_private_dir() / f"{_digest(_state_home())}-"


def record_project(state: Path, project: Path) -> None:
    before = Identity.read(state / IDENTITY_NAME)
    earlier = [*before.former, before.path] if before else []
    text = Identity.of(project, [path for path in earlier if path != project]).as_json()
    if before is None or before.as_json() != text:
        write_private(state / IDENTITY_NAME, text)


def _usual_name(project: Path) -> str:
    return f"{project.name[:40]}-{_digest(project)}"


def _state_home() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "controlroom"


def socket_path(folder: Path, name: str = "hub") -> Path:
    """A socket in a state folder or, where that path is too long for one, a private stand-in under /tmp."""
    path = folder / f"{name}.sock"
    if len(os.fsencode(path)) <= SOCKET_PATH_LIMIT:
        return path
    return _short_private_dir() / f"{_digest(path)}.sock"


def _short_private_dir() -> Path:
    return private_dir(Path(f"/tmp/controlroom-{os.getuid()}"))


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


def _digest(path: Path) -> str:
    """Two checksums, since importing hashlib would cost every command 4 ms."""
    name = os.fsencode(path)
    return f"{zlib.crc32(name):08x}{zlib.crc32(name[::-1]) & 0xFFFF:04x}"
