"""The locks that leave a room with one hub."""

import fcntl
import os
import time
from contextlib import closing, suppress
from pathlib import Path

from controlroom.host import paths
from controlroom.host.folders import OpenFolder, inode_of

RETURN_SECONDS = 5  # that a running hub has to write its deleted state again


class HubLock:
    """The right to be the hub of a state folder."""

    def __init__(self, folder: Path) -> None:
        self._file = folder / "hub.lock"
        self._handle: int | None = None

    @property
    def held(self) -> bool:
        """A lock on a file that has been deleted keeps nobody out."""
        return self._handle is not None and inode_of(self._file) == os.fstat(self._handle).st_ino

    def take(self) -> bool:
        """False if another hub has it."""
        if self.held:
            return True
        paths.private_dir(self._file.parent)
        handle = os.open(self._file, os.O_WRONLY | os.O_CREAT, 0o600)
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(handle)
            return False
        if self._handle is not None:
            os.close(self._handle)
        self._handle = handle
        return True


def hold_project(project: Path) -> OpenFolder | None:
    """Opens the project's folder with a shared lock: a sign of this hub that outlasts its state folder."""
    try:
        folder = OpenFolder(project)
    except OSError:
        return None
    with suppress(OSError):
        fcntl.flock(folder.handle, fcntl.LOCK_SH | fcntl.LOCK_NB)
    return folder


def await_deleted_state(project: Path) -> None:
    """Keeps a new hub from beginning an empty journal while the project's running hub has the real one."""
    deadline = time.monotonic() + RETURN_SECONDS
    while _is_held(project) and time.monotonic() < deadline:
        if (paths.state_dir(project) / paths.JOURNAL_NAME).exists():
            return
        time.sleep(0.02)


def _is_held(project: Path) -> bool:
    try:
        with closing(OpenFolder(project)) as folder:
            fcntl.flock(folder.handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
