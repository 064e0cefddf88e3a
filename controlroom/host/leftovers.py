"""Processes that got away from an agent or a check, known by what they inherited. Every call blocks."""

from collections.abc import Callable, Mapping
from contextlib import suppress

import psutil

from controlroom.host import desktop
from controlroom.host.processes import Process, environment, is_hub, terminal_of

Mark = Callable[[Mapping[str, str]], bool]  # whether an environment is one that we handed out


def marked(mark: Mark) -> list[Process]:
    """Every process with that mark, oldest first."""
    found = [Process.find(pid) for pid in psutil.pids() if mark(environment(pid) or {})]
    return sorted((process for process in found if process), key=lambda p: (p.started, p.pid))


def find(mark: Mark) -> list[Process]:
    """The marked processes and all below them, once the pane that they came from has no program.

    A tmux server, a terminal or a browser that inherited the mark may hold the user's own work by now.
    So a tree of processes is left out whole if any of them has a terminal or is on the user's desktop.
    """
    candidates = marked(mark)
    below = {process: process.descendants() for process in candidates}
    nested = {process for descendants in below.values() for process in descendants}
    on_desktop = desktop.programs_among({process.pid for process in (*candidates, *nested)})
    found: list[Process] = []
    for top in candidates:
        tree = [top, *below[top]]
        if top in nested or any(process.pid in on_desktop for process in tree):
            continue
        if not any(map(_serves_others, tree)):
            found += tree
    return found


def _serves_others(process: Process) -> bool:
    with suppress(psutil.Error):
        details = psutil.Process(process.pid)
        if is_hub(details) or details.name() == "tmux: server":
            return True
    return terminal_of(process.pid) is not None
