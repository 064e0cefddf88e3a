"""Bringing what the room knows in line with a project that has been renamed or moved."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from controlroom.errors import Refused
from controlroom.host.git import Checkout
from controlroom.hub.session import CONFIG
from controlroom.model.records import Alert
lazy from controlroom.hub.core import Hub


def follow(hub: Hub) -> None:
    """Does nothing unless the journal knows the project under another path than the hub does."""
    old, new = hub.room.info.project, str(hub.project)
    if old in ("", new):
        return
    _repair_worktrees(hub)
    for agent in list(hub.room.agents.values()):
        hub.put(replace(agent, cwd=_moved(agent.cwd, old, new)))
    for task in list(hub.room.tasks.values()):
        hub.put(replace(task, missing=_moved(task.missing, old, new), absent=_moved(task.absent, old, new)))
    for key, value in hub.store.notes():
        moved = _moved(value, old, new)
        if moved != value and key != CONFIG:  # which stays as the user wrote it
            hub.remember(key, moved)
    hub.store.update(hub.room.info, project=new)
    hub.session.moved()


def _moved(value: Any, old: str, new: str) -> Any:
    """A JSON value in which each path at or below `old` is below `new` instead."""
    match value:
        case str() if value == old or value.startswith(f"{old}/"):
            return new + value.removeprefix(old)
        case list():
            return [_moved(item, old, new) for item in value]
        case dict():
            return {_moved(key, old, new): _moved(item, old, new) for key, item in value.items()}
    return value


def _repair_worktrees(hub: Hub) -> None:
    """Each slot names the repository by its whole path. This blocks, so that no call finds one broken."""
    slots = [str(Path(link).parent) for link in hub.folder.resolve().glob("worktrees/*/.git")]
    if not slots:
        return
    try:
        Checkout.find(hub.project, hub.env).run("worktree", "repair", *slots)
    except Refused as error:
        text = f"The project has moved, and its worktrees could not follow: {error}"
        hub.alert(Alert(code="worktrees_stranded", message=text))
