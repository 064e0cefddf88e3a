"""Finding the processes of the teammates that have a pane. Every call blocks."""

from contextlib import suppress
from pathlib import Path

import psutil

from controlroom.drivers.claude.home import claude_home
from controlroom.host import processes, tmux
from controlroom.host.processes import Process


def teammate_processes(home: Path) -> dict[str, tuple[Process, tmux.Pane | None]]:
    """The running teammates of that Claude Code folder which are processes, by agent id."""
    found: dict[str, tuple[Process, tmux.Pane | None]] = {}
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError, ValueError, IndexError):
            argv = psutil.Process(pid).cmdline()
            id = argv[argv.index("--agent-id") + 1]
            if "--team-name" not in argv or _is_fork(pid, argv):
                continue
            env, process = processes.environment(pid) or {}, Process.find(pid)
            if process is None or claude_home(env).resolve() != home.resolve():
                continue
            # Of a wrapper and the CLI that it started, the CLI is the later.
            if id not in found or found[id][0].started <= process.started:
                found[id] = process, tmux.pane_in(env)
    return found


def _is_fork(pid: int, argv: list[str]) -> bool:
    """For a moment, each program that a teammate starts has the teammate's own command line."""
    with suppress(psutil.AccessDenied):
        parent = psutil.Process(pid).parent()
        return parent is not None and parent.cmdline() == argv
    return False
