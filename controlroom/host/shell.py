"""Running one of the user's own command lines, as written in controlroom.toml."""

import asyncio
import os
import signal
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

OUTPUT_KEPT = 16_000  # bytes


async def run(
    command: str,
    *,
    cwd: Path,
    env: Mapping[str, str],
    timeout: float,
    started: Callable[[int], None] = lambda pid: None,
) -> tuple[int | None, str]:
    """Its exit status, or None if it ran out of time and was ended, and the end of its output."""
    # A file, because a pipe would stay open for as long as anything that the command left running.
    with tempfile.TemporaryFile() as output:
        process = await asyncio.create_subprocess_shell(
            command,
            cwd=cwd,
            env=env,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        code = None
        try:
            started(process.pid)
            with suppress(TimeoutError):
                code = await asyncio.wait_for(process.wait(), timeout)
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                await process.wait()
        output.seek(max(0, output.seek(0, os.SEEK_END) - OUTPUT_KEPT))
        return code, output.read().decode(errors="replace")
