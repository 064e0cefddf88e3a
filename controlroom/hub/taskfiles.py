"""Where a task's inputs and outputs are, and whether they are there."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from stat import S_ISDIR

from controlroom.errors import Refused
from controlroom.model.records import Task
lazy from controlroom.hub.core import Hub

FILES_SEARCHED = 100_000  # in an output that is a folder
# Reading a folder, or running what is in it, writes these.
BY_PRODUCTS = {
    ".git",
    ".DS_Store",
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    "node_modules",
}


def root_of(hub: Hub, task: Task) -> Path:
    """What a task's paths and its check are relative to: the project, or its owner's copy of it."""
    agents = hub.room.agents
    agent = agents.get(task.owner or "")
    if task.team:
        agent = next((a for a in agents.values() if a.leads == task.team), agent)
    if agent and agent.origin == "watched" and agent.cwd:
        return Path(agent.cwd)
    if agent is None or not agent.worktree:
        return hub.project
    with suppress(Refused):
        folder = hub.session.folder_of(hub.session.spec(agent))
        return _full(Path(agent.cwd), os.path.relpath(hub.project, folder))
    return Path(agent.worktree)


def outputs(hub: Hub, task: Task) -> list[str]:
    root = root_of(hub, task)
    return [str(_full(root, path)) for path in task.outputs]


def inputs(hub: Hub, task: Task) -> list[str]:
    """Its blockers' outputs, then its own inputs. One that its worktree lacks is read from the project."""
    places: list[tuple[Path, str]] = []
    for blocker in hub.room.blockers(task):
        root = root_of(hub, blocker)
        # The user can accept a task without its outputs, and means the next one to start all the same.
        places += [
            (root, path) for path in blocker.outputs if blocker.verified or os.path.exists(_full(root, path))
        ]
    handed_on, root = {path for _, path in places}, root_of(hub, task)
    places += [(root, path) for path in task.inputs if path not in handed_on]
    found = (_full(root if os.path.exists(_full(root, path)) else hub.project, path) for root, path in places)
    return list(dict.fromkeys(map(str, found)))


def missing_inputs(hub: Hub, task: Task, owner: str | None = None) -> list[str]:
    return [
        path for path in inputs(hub, replace(task, owner=owner or task.owner)) if not os.path.exists(path)
    ]


def faults(hub: Hub, task: Task) -> list[str]:
    """What is wrong with each output that does not count."""
    since = task.first_dispatched_at or task.created_at
    # File times can lag the clock, so they decide only for a file that was there before.
    found = {path: _fault(path, 0 if path in task.absent else since) for path in outputs(hub, task)}
    return [f"{path} {fault}" for path, fault in found.items() if fault]


def written_since(hub: Hub, task: Task, since: float) -> bool:
    return any(_fault(path, since) is None for path in outputs(hub, task))


def absent_outputs(hub: Hub, task: Task) -> list[str]:
    return [path for path in outputs(hub, task) if path in task.absent or not os.path.exists(path)]


def _fault(path: str, since: float) -> str | None:
    try:
        found = os.stat(path)
    except FileNotFoundError, NotADirectoryError:
        return "is missing"
    except (OSError, ValueError) as error:
        return f"cannot be read ({getattr(error, 'strerror', error)})"
    fault = "is empty"
    for count, file in enumerate(_files_in(path) if S_ISDIR(found.st_mode) else [found]):
        if count == FILES_SEARCHED:
            return f"has over {FILES_SEARCHED:,} files, too many to search for a new one"
        if file.st_size:
            # A file that was moved, unpacked or copied into place keeps its old mtime.
            if max(file.st_mtime, file.st_ctime) >= since:
                return None
            fault = "was not written since the task started"
    return fault


def _files_in(folder: str) -> Iterator[os.stat_result]:
    for parent, folders, names in os.walk(folder):
        folders[:] = set(folders) - BY_PRODUCTS
        for name in set(names) - BY_PRODUCTS:
            with suppress(OSError):
                yield os.stat(os.path.join(parent, name))


def _full(root: Path, path: str) -> Path:
    return Path(os.path.normpath(root / os.path.expanduser(path)))
