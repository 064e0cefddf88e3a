"""One file watcher for the whole hub, since each costs idle CPU."""

import asyncio
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from watchfiles import Change

# The public watch() does not say when its watch is in place, and drops pending changes when it is
# stopped. Replacing a watch without losing a change takes both.
from watchfiles._rust_notify import RustNotify

Listener = Callable[[set[Path]], None]
Anchors = dict[str, tuple[str, int]]  # for each folder, the nearest readable one, with its inode
DEBOUNCE_MS, STEP_MS, RELAXED_STEP_MS = 30, 10, 60
POLL_SECONDS = 0.5
RECHECK_SECONDS = 3
# On macOS a watch hears of everything below its folder, and the folder above a missing one is often home.
WATCHES_GO_DEEP = sys.platform == "darwin"


class Watcher:
    """Tells listeners which entries of a folder changed. An empty set means: look at all of it again.

    A folder need not exist, and may be deleted and made again. Subfolders are not covered.
    """

    def __init__(self, bell: Path, on_trouble: Callable[[str | None], None]) -> None:
        """Touching `bell` wakes the thread, since watchfiles' stop event drops pending changes."""
        bell.touch()
        self._bell = str(bell)
        self._on_trouble = on_trouble
        self._listeners: dict[str, list[Listener]] = {}
        self._fresh: set[str] = set()
        self._armed: Anchors = {}
        self._step = STEP_MS
        self._rearm = threading.Event()
        self._closed = False
        self._loop = asyncio.get_running_loop()
        self._timer = self._loop.call_later(POLL_SECONDS, self._recheck)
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
        self._ring(rearm=True)
        return remove

    def relax(self, relaxed: bool) -> None:
        """Trades a tenth of a second of delay for most of the idle CPU, or takes that back."""
        step = RELAXED_STEP_MS if relaxed else STEP_MS
        if step != self._step:
            self._step = step
            self._ring(rearm=False)

    def close(self) -> None:
        self._closed = True
        self._timer.cancel()
        self._ring(rearm=True)
        self._thread.join(1)

    def _ring(self, *, rearm: bool) -> None:
        if rearm:
            self._rearm.set()
        with suppress(OSError):
            os.utime(self._bell)

    def _recheck(self) -> None:
        """Catches a folder that was moved away with one above it, which sends no event.

        Where watches go deep, this is also how a missing folder is seen to appear.
        """
        awaited = WATCHES_GO_DEEP and any(path != folder for folder, (path, _) in self._armed.items())
        self._timer = self._loop.call_later(POLL_SECONDS if awaited else RECHECK_SECONDS, self._recheck)
        if self._anchors() != self._armed:
            self._ring(rearm=True)

    def _run(self) -> None:
        current: RustNotify | None = None
        while not self._closed:
            self._rearm.clear()
            fresh = {self._fresh.pop() for _ in range(len(self._fresh))}
            anchors, trouble = self._anchors(), None
            try:
                paths = [self._bell, *sorted(_to_watch(anchors))]
                # ignore_permission_denied stays off: it also hides that the system is out of watches.
                following = RustNotify(paths, False, False, 0, False, False)
            except (OSError, RuntimeError) as error:
                following, trouble = None, str(error)
            if self._anchors() != anchors:  # a folder came or went meanwhile
                self._fresh |= fresh
                continue
            # The old watch overlaps the new one, so that no change falls between them.
            if current is not None:
                self._report(current.watch(1, 1, 1, None))
                current.close()
            for folder, anchor in anchors.items():
                if folder in fresh or current is None or self._armed.get(folder) != anchor:
                    self._loop.call_soon_threadsafe(self._tell, folder, set())
            current, self._armed = following, anchors
            self._loop.call_soon_threadsafe(self._on_trouble, trouble)
            if current is None:  # out of watches: each round has the listeners look again
                self._rearm.wait(POLL_SECONDS)
            while current is not None and not self._rearm.is_set() and not self._closed:
                self._report(current.watch(DEBOUNCE_MS, self._step, 0, None))

    def _anchors(self) -> Anchors:
        anchors: Anchors = {}
        for folder in list(self._listeners):
            path = folder
            while folder not in anchors:
                with suppress(OSError):
                    if os.access(path, os.R_OK) or path == os.sep:
                        anchors[folder] = (path, os.stat(path).st_ino)
                path = os.path.dirname(path)
        return anchors

    def _report(self, changes: set[tuple[int, str]] | str) -> None:
        """Passes changes on, and starts over if a folder has come or gone."""
        if isinstance(changes, str):
            return
        armed = self._armed
        watched = {path for path, _ in armed.values()}
        by_folder: dict[str, set[Path]] = {}
        for change, path in changes:
            by_folder.setdefault(os.path.dirname(path), set()).add(Path(path))
            if change == Change.deleted and path in watched:  # one made again may get the same inode
                self._fresh.update(folder for folder, (anchor, _) in armed.items() if anchor == path)
                self._rearm.set()
            if change == Change.deleted and path == self._bell:  # folders are polled until it is back
                self._rearm.set()
        for folder, paths in by_folder.items():
            self._loop.call_soon_threadsafe(self._tell, folder, paths)
        awaited = any(path != folder and path in by_folder for folder, (path, _) in armed.items())
        if awaited and self._anchors() != armed:
            self._rearm.set()

    def _tell(self, folder: str, changed: set[Path]) -> None:
        for listener in self._listeners.get(folder, []):
            self._loop.call_soon(listener, changed)


def _to_watch(anchors: Anchors) -> set[str]:
    return {path for folder, (path, _) in anchors.items() if path == folder or not WATCHES_GO_DEEP}
