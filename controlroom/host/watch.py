"""One file watcher for the whole hub, since each costs idle CPU."""

import asyncio
import os
import threading
from collections.abc import Callable
from pathlib import Path

from watchfiles._rust_notify import RustNotify

Listener = Callable[[set[Path]], None]
DEBOUNCE_MS, STEP_MS = 30, 10
POLL_MS = 200
RECHECK_MS = 2000
_DELETED = 3


class Watcher:
    """Tells listeners which entries of a folder changed. An empty set means: look at all of it again.

    A folder need not exist, and may be deleted and made again. Subfolders are not covered.
    """

    def __init__(self, on_trouble: Callable[[str | None], None]) -> None:
        self._on_trouble = on_trouble
        self._listeners: dict[str, list[Listener]] = {}
        self._fresh: set[str] = set()
        self._loop = asyncio.get_running_loop()
        self._rearm = threading.Event()
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="watcher", daemon=True)
        self._thread.start()

    def add(self, folder: Path, listener: Listener) -> Callable[[], None]:
        """Starts watching, with a first call once the watch is in place. Returns the way to stop."""
        name = os.path.realpath(folder)

        def relay(changed: set[Path]) -> None:
            listener({folder / path.name for path in changed})

        def remove() -> None:
            if relay in self._listeners.get(name, []):
                self._listeners[name].remove(relay)
                if not self._listeners[name]:
                    del self._listeners[name]

        self._listeners.setdefault(name, []).append(relay)
        self._fresh.add(name)
        self._rearm.set()
        return remove

    def close(self) -> None:
        self._closed = True
        self._rearm.set()
        self._thread.join()

    def _run(self) -> None:
        anchors: dict[str, tuple[str, int]] = {}
        current: RustNotify | None = None
        while not self._closed:
            self._rearm.clear()
            fresh = {self._fresh.pop() for _ in range(len(self._fresh))}
            before, anchors = anchors, self._anchors()
            try:
                following = self._open(sorted({path for path, _ in anchors.values()})) if anchors else None
            except FileNotFoundError:
                anchors = before
                self._fresh |= fresh
                continue
            # The old watch overlaps the new one, so that no change falls between them.
            if current is not None:
                self._report(current.watch(1, 1, 1, None), before)
                current.close()
            current = following
            for folder, anchor in anchors.items():
                if folder in fresh or before.get(folder) != anchor:
                    self._loop.call_soon_threadsafe(self._tell, folder, set())
            if current is None:
                self._rearm.wait()
            while current is not None and not self._rearm.is_set():
                changes = current.watch(DEBOUNCE_MS, STEP_MS, RECHECK_MS, self._rearm)
                if self._report(changes, anchors) and self._anchors() != anchors:
                    break

    def _open(self, paths: list[str]) -> RustNotify:
        try:
            notify, trouble = RustNotify(paths, False, False, POLL_MS, False, True), None
        except FileNotFoundError:
            raise
        except (OSError, RuntimeError) as error:
            notify, trouble = RustNotify(paths, False, True, POLL_MS, False, True), str(error)
        self._loop.call_soon_threadsafe(self._on_trouble, trouble)
        return notify

    def _anchors(self) -> dict[str, tuple[str, int]]:
        """For each folder, the nearest one that exists, with its inode."""
        anchors = {}
        for folder in list(self._listeners):
            path = folder
            while folder not in anchors:
                try:
                    anchors[folder] = (path, os.stat(path).st_ino)
                except OSError:
                    path = os.path.dirname(path)
        return anchors

    def _report(self, changes: set[tuple[int, str]] | str, anchors: dict[str, tuple[str, int]]) -> bool:
        """Passes changes on. Returns whether a folder may have come or gone."""
        if isinstance(changes, str):
            return True
        watched = {path for path, _ in anchors.values()}
        by_folder: dict[str, set[Path]] = {}
        for change, path in changes:
            by_folder.setdefault(os.path.dirname(path), set()).add(Path(path))
            if change == _DELETED and path in watched:  # one made again may get the same inode
                self._fresh.update(folder for folder, (anchor, _) in anchors.items() if anchor == path)
                self._rearm.set()
        for folder, paths in by_folder.items():
            self._loop.call_soon_threadsafe(self._tell, folder, paths)
        return any(path != folder and path in by_folder for folder, (path, _) in anchors.items())

    def _tell(self, folder: str, changed: set[Path]) -> None:
        for listener in self._listeners.get(folder, []):
            self._loop.call_soon(listener, changed)
