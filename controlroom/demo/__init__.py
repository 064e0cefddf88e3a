"""A whole room of scripted agents, with its own folder, hub and tmux server."""

import asyncio
import json
import os
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from controlroom.api.client import call, try_connect
from controlroom.api.mail import Say
from controlroom.api.room import Down, Up
from controlroom.demo import repository
from controlroom.errors import Refused
from controlroom.host import paths, tmux
from controlroom.host.processes import Process, peer_pid

OPENING_REQUEST = "Add refunds to the orders API."
_AGENTS = {
    "main": "Scripted: passes your words on",
    "coordinator": "Scripted: plans the work",
    "schema": "Scripted: database schema and docs",
    "api": "Scripted: endpoints and releases",
    "tests": "Scripted: tests",
}


def write_project(project: Path, pace: float = 1.0) -> None:
    """`pace` scales every pause of the agents."""
    command = json.dumps(
        [sys.executable, "-P", "-m", "controlroom.demo.script", str(pace)], ensure_ascii=False
    )
    agents = {
        name: f'[agents.{name}]\ncli = "command"\ncommand = {command}\ndescription = "{description}"\n'
        for name, description in _AGENTS.items()
    }
    project.mkdir(exist_ok=True)
    with suppress(Refused):  # without git, the story has no review
        repository.create(project)
        agents["api"] += "worktree = true\n"
    (project / paths.CONFIG_NAME).write_text("\n".join(["[templates]\n", *agents.values()]), encoding="utf-8")


@contextmanager
def running_demo() -> Iterator[Path]:
    """Yields the demo's project. On the way out, also by a signal, nothing of it is left."""
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    with tempfile.TemporaryDirectory(prefix="controlroom-", dir="/tmp", ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        project = folder / "orders"
        write_project(project)
        os.environ["XDG_STATE_HOME"] = str(folder / "state")
        env = {key: value for key, value in os.environ.items() if key not in ("TMUX", "TMUX_PANE")}
        env["TMUX_TMPDIR"] = str(folder)
        try:
            call(project, Up(env=env, demo=True))
            call(project, Say(text=OPENING_REQUEST))
            yield project
        finally:
            for ending in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
                signal.signal(ending, signal.SIG_IGN)
            _clear_away(project, tmux.socket_for(env))


def _clear_away(project: Path, tmux_socket: str) -> None:
    with suppress(Refused):
        call(project, Down())
    with suppress(Refused):
        tmux.run(tmux_socket, "kill-server")
    if connection := try_connect(project):
        with connection:
            hub = Process.find(peer_pid(connection))
        if hub:
            asyncio.run(hub.end())
