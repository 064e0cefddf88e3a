"""The program in a Codex agent's pane: it starts the app-server, then becomes the TUI.

Both are in the pane's process group, so the server ends with the pane also while no hub runs.
"""

import os
import signal
import sys
import time

SERVER_START = 30  # seconds


def main(socket: str, log: str, server: list[str], tui: list[str]) -> None:
    files = [
        (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
        (os.POSIX_SPAWN_OPEN, 1, log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600),
        (os.POSIX_SPAWN_DUP2, 1, 2),
    ]
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    pid = os.posix_spawnp(server[0], server, os.environ, file_actions=files)
    deadline = time.monotonic() + SERVER_START
    while not os.path.exists(socket):
        if os.waitpid(pid, os.WNOHANG)[0] or time.monotonic() > deadline:
            with open(log, encoding="utf-8", errors="replace") as file:
                lines = [line.strip() for line in file if line.strip()]
            errors = [line for line in lines if line.lower().startswith("error")]
            sys.exit(f"Codex's app-server did not start: {(errors or lines or ['it gave no reason'])[-1]}")
        time.sleep(0.004)
    os.execvp(tui[0], tui)


if __name__ == "__main__":
    _, socket, log, length, *both = sys.argv
    main(socket, log, both[: int(length)], both[int(length) :])
