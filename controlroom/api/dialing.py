"""Starting `controlroom connect` on another machine, with nobody there to answer a prompt."""

import asyncio
import os
import signal
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

from controlroom.api import bridge
from controlroom.errors import Refused
from controlroom.host import ssh

REPLY_LIMIT = 1 << 30


class Connection(NamedTuple):
    greeting: bridge.Greeting
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter


@asynccontextmanager
async def dial(host: str, errand: bridge.Errand, *words: str, remedy: str) -> AsyncIterator[Connection]:
    """The far end, once it has greeted. `remedy` tells the user how to sign in."""
    with tempfile.TemporaryFile() as stderr:  # a pipe would fill, since nobody reads it while all is well
        try:
            process = await asyncio.create_subprocess_exec(
                *bridge.command(host, errand, *words),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=stderr,
                env=ssh.unattended_environment(),
                start_new_session=True,
                limit=REPLY_LIMIT,
            )
        except OSError as error:
            raise bridge.Unreachable(f"{host} is out of reach: {error}", "Install OpenSSH here") from None
        assert process.stdout and process.stdin
        greeting = None
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(bridge.GREETING_SECONDS):
                    while greeting is None and (line := await process.stdout.readline()):
                        greeting = bridge.greeting_in(line)
                    if greeting is None:
                        await process.wait()
            if greeting is None:
                stderr.seek(0)
                raise bridge.failure(host, process.returncode, stderr.read(), remedy)
            bridge.require_same_version(host, greeting)
            if greeting["refusal"]:
                raise Refused(f"On {host}: {greeting['refusal']}")
            yield Connection(greeting, process.stdout, process.stdin)
        finally:
            process.stdin.close()
            with suppress(ProcessLookupError):
                if process.returncode is None:
                    os.kill(
                        process.pid, signal.SIGKILL
                    )  # `process.kill` could reap it behind the loop's back
            await process.wait()
