"""Writing in the user's own editor."""

import os
from collections.abc import Callable
from pathlib import Path
lazy import tempfile

from controlroom.errors import Refused
from controlroom.ui.toolkit.jobs import Jobs
from controlroom.ui.toolkit.terminal import Terminal


class Editor:
    def __init__(self, terminal: Terminal, jobs: Jobs) -> None:
        self._terminal, self._jobs = terminal, jobs

    def edit(self, text: str, then: Callable[[str], None]) -> None:
        self._jobs.start(self._edit(text, then))

    async def _edit(self, text: str, then: Callable[[str], None]) -> None:
        editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "message.md")
            file.write_text(text, encoding="utf-8")
            status = await self._terminal.lend(["sh", "-c", f'{editor} "$1"', "sh", str(file)], os.environ)
            if status:
                how = "was interrupted" if status < 0 else f"ended with status {status}"
                raise Refused(f"{editor} {how}; the draft is as it was")
            then(file.read_text(encoding="utf-8-sig", errors="replace").rstrip())
