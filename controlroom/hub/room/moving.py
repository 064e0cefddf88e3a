"""Bringing what the room knows in line with a project that has been renamed or moved."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from controlroom.errors import Refused
from controlroom.host.git import Checkout
from controlroom.hub.alerts import Alerts
from controlroom.hub.project import CONFIG, Project
from controlroom.hub.room.lifecycle import Lifecycle
from controlroom.hub.storage.store import Store
from controlroom.model.records import Alert


@dataclass
class ProjectMove:
    store: Store
    project: Project
    alerts: Alerts
    lifecycle: Lifecycle

    def follow(self) -> None:
        """Does nothing unless the journal knows the project under another path than the hub does."""
        old, new = self.store.room.info.project, str(self.project.path)
        if old in ("", new):
            return
        self._repair_worktrees()
        for agent in list(self.store.room.agents.values()):
            self.store.put(replace(agent, cwd=_moved(agent.cwd, old, new)))
        for task in list(self.store.room.tasks.values()):
            self.store.put(
                replace(task, missing=_moved(task.missing, old, new), absent=_moved(task.absent, old, new))
            )
        for key, value in self.store.notes():
            moved = _moved(value, old, new)
            if moved != value and key != CONFIG:  # which stays as the user wrote it
                self.store.remember(key, moved)
        self.store.update(self.store.room.info, project=new)
        self.lifecycle.moved()

    def _repair_worktrees(self) -> None:
        """Each slot names the repository by its whole path. This blocks, so that no call finds one broken."""
        slots = [str(Path(link).parent) for link in self.project.folder.resolve().glob("worktrees/*/.git")]
        if not slots:
            return
        try:
            Checkout.find(self.project.path, self.project.env).run("worktree", "repair", *slots)
        except Refused as error:
            text = f"The project has moved, and its worktrees could not follow: {error}"
            self.alerts.add(Alert(code="worktrees_stranded", message=text))


def _moved[Value](value: Value, old: str, new: str) -> Value:
    """A JSON value in which each path at or below `old` is below `new` instead."""
    moved: object = value
    if isinstance(value, str) and (value == old or value.startswith(f"{old}/")):
        moved = new + value.removeprefix(old)
    elif isinstance(value, list):
        moved = [_moved(item, old, new) for item in value]
    elif isinstance(value, dict):
        moved = {_moved(key, old, new): _moved(item, old, new) for key, item in value.items()}
    return cast(Value, moved)
