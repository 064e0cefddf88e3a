"""Which process is a pane teammate, and which pane a process is in. Every call blocks."""

from contextlib import suppress
from pathlib import Path

import psutil

from controlroom.host import processes, tmux
from controlroom.host.paths import claude_home
from controlroom.host.processes import Process


def terminal_of(pid: int) -> str | None:
    try:
        # psutil keeps the first list of terminals that it saw, so it would not know a later one.
        return str(Path(f"/proc/{pid}/fd/0").readlink()) if psutil.LINUX else psutil.Process(pid).terminal()
    except OSError, psutil.Error:
        return None


def teammate_processes(home: Path) -> dict[str, tuple[Process, tmux.Pane | None]]:
    """The running teammates of that Claude Code folder which are processes, by agent id."""
    found: dict[str, tuple[Process, tmux.Pane | None]] = {}
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError, ValueError, IndexError):
            argv = psutil.Process(pid).cmdline()
            id = argv[argv.index("--agent-id") + 1]
            if _is_fork(pid, argv):
                continue
            env, process = processes.environment(pid) or {}, Process.find(pid)
            # Of a wrapper and the CLI that it started, the CLI is the later.
            later = process and (id not in found or found[id][0].started <= process.started)
            if process and later and "--team-name" in argv and claude_home(env).resolve() == home.resolve():
                found[id] = process, tmux.pane_in(env)
    return found


def _is_fork(pid: int, argv: list[str]) -> bool:
    """For a moment, each program that a teammate starts has the teammate's own command line."""
    with suppress(psutil.AccessDenied):
        return (parent := psutil.Process(pid).parent()) is not None and parent.cmdline() == argv
    return False
