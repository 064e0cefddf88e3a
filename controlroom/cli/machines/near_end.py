"""`--on`: finding the room that it names, and running a command there."""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn
lazy import shutil
lazy import tempfile

from controlroom.api import bridge, local_rooms
from controlroom.errors import Refused
from controlroom.host import paths, ssh
lazy from controlroom.cli.machines.caller import require_user


def enter(path: str) -> Path:
    """Makes a project of this machine the one that commands act on."""
    project = local_rooms.project_at(path)
    if project != paths.find_project():
        require_user()
    os.environ.pop(paths.PROJECT_VARIABLE, None)
    os.chdir(project)
    os.environ["PWD"] = str(project)
    return project


def find_far(host: str, path: str) -> str:
    """The absolute path of a far project that this machine's screen can show."""
    require_user()
    with _greeted(host, "find", path) as (_, greeting):
        bridge.require_same_version(host, greeting)
        return greeting["project"]


def run_far(host: str, path: str, words: list[str]) -> NoReturn:
    """Runs the whole command there, with that machine's version, files and environment."""
    require_user()
    if sys.stdin.isatty() and sys.stdout.isatty():
        with _greeted(host, "find", path):
            pass
        command = bridge.command(host, "run", path, *words, terminal=True, prompts=True)
        os.execvp(command[0], command)
    with _greeted(host, "run", path, *words) as (process, _):
        assert process.stdin and process.stdout
        if "-" in words or not sys.stdin.isatty():
            threading.Thread(target=_pass_input, args=(process,), daemon=True).start()
        else:
            process.stdin.close()
        for line in process.stdout:
            sys.stdout.buffer.write(line)
            sys.stdout.flush()
        status = process.wait()
    if status == ssh.FAILED:
        raise Refused(f"The link to {host} dropped. Check whether this took effect")
    sys.exit(status)


@contextmanager
def _greeted(
    host: str, errand: bridge.Errand, *words: str
) -> Iterator[tuple[subprocess.Popen[bytes], bridge.Greeting]]:
    """No screen is open, so ssh may prompt if the user is there to see it."""
    attended = sys.stderr.isatty()
    with (
        tempfile.TemporaryFile() as stderr,
        subprocess.Popen(
            bridge.command(host, errand, *words, prompts=attended),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            env=None if attended else ssh.unattended_environment(),
            start_new_session=not attended,
        ) as process,
    ):
        assert process.stdout
        try:
            greeting = next(filter(None, map(bridge.greeting_in, process.stdout)), None)
            if greeting is None:
                status = process.wait()
                stderr.seek(0)
                raise bridge.failure(host, status, stderr.read(), "Check it with `ssh`")
            if greeting["refusal"]:
                raise Refused(f"On {host}: {greeting['refusal']}")
            yield process, greeting
            if errand == "run":
                stderr.seek(0)
                shutil.copyfileobj(stderr, sys.stderr.buffer)
        finally:
            process.kill()


def _pass_input(process: subprocess.Popen[bytes]) -> None:
    """Reads below Python's buffers, whose locks a thread must not hold at exit."""
    assert process.stdin
    with suppress(OSError, ValueError), process.stdin:
        while data := os.read(0, 1 << 16):
            process.stdin.write(data)
            process.stdin.flush()
