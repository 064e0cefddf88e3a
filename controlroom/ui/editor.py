"""Handing a text or a file to the user's own editor, or to the system's opener."""

import asyncio
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
lazy import tempfile

from controlroom.errors import Refused
from controlroom.ui.toolkit.jobs import Jobs
from controlroom.ui.toolkit.terminal import Terminal

OPENER = "open" if sys.platform == "darwin" else "xdg-open"
OPENER_SECONDS = 2  # an opener that runs longer is waiting for the app that it started


class Editor:
    def __init__(self, terminal: Terminal, jobs: Jobs) -> None:
        self._terminal, self._jobs = terminal, jobs

    def edit(self, text: str, then: Callable[[str], None]) -> None:
        self._jobs.start(self._edit(text, then))

    def edit_file(self, path: str, then: Callable[[], None]) -> None:
        """`path` is absolute, so it cannot pass for an option."""

        async def edit() -> None:
            await self._run_editor(path, "")
            then()

        self._jobs.start(edit())

    def open_file(self, path: str, then: Callable[[], None]) -> None:
        if not shutil.which(OPENER):
            raise Refused(f"`{OPENER}` is not installed, so nothing can open {path}")
        self._jobs.start(self._open(path, then))

    async def _open(self, path: str, then: Callable[[], None]) -> None:
        quiet = subprocess.DEVNULL
        process = subprocess.Popen(
            [OPENER, path], stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
        )
        with suppress(subprocess.TimeoutExpired):
            if status := await asyncio.to_thread(process.wait, OPENER_SECONDS):
                raise Refused(f"`{OPENER}` could not open {path} (status {status})")
        then()

    async def _run_editor(self, path: str, if_failed: str) -> None:
        editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
        if status := await self._terminal.lend(["sh", "-c", f'{editor} "$1"', "sh", path], os.environ):
            how = "was interrupted" if status < 0 else f"ended with status {status}"
            raise Refused(f"{editor} {how}{if_failed}")

    async def _edit(self, text: str, then: Callable[[str], None]) -> None:
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "message.md")
            file.write_text(text, encoding="utf-8")
            await self._run_editor(str(file), "; the draft is as it was")
            then(file.read_text(encoding="utf-8-sig", errors="replace").rstrip())


class FarEditor(Editor):
    """For a room on another machine, where a path must not be taken for a file of this one."""

    def __init__(self, terminal: Terminal, jobs: Jobs, host: str) -> None:
        super().__init__(terminal, jobs)
        self._host = host

    def edit_file(self, path: str, then: Callable[[], None]) -> None:
        raise Refused(f"This file is on {self._host}, so your editor here cannot open it")

    def open_file(self, path: str, then: Callable[[], None]) -> None:
        raise Refused(f"This file is on {self._host}, so no app here can open it")
