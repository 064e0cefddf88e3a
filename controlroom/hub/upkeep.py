"""Keeping a running hub whole when its project is moved, or its state is deleted."""

import os
import sqlite3
from contextlib import suppress
from dataclasses import dataclass

from controlroom.errors import Refused
from controlroom.host import paths
from controlroom.hub import log
from controlroom.hub.agents.roster import running_members
from controlroom.hub.alerts import Alerts
from controlroom.hub.project import Project
from controlroom.hub.room.lifecycle import Lifecycle
from controlroom.hub.room.moving import ProjectMove
from controlroom.hub.serving.server import Server
from controlroom.hub.storage.locks import HubLock, hold_project
from controlroom.hub.storage.store import Store, Unwritable
from controlroom.model.records import Alert


@dataclass
class Upkeep:
    store: Store
    project: Project
    alerts: Alerts
    lifecycle: Lifecycle
    move: ProjectMove
    server: Server
    lock: HubLock

    def __post_init__(self) -> None:
        self._held_folder = hold_project(self.project.path)
        self._recorded = False  # the state folder says where the project is
        self._record_project()

    def check(self) -> None:
        """Cheap enough to come before every call."""
        try:
            if self.store.journal.lost or not self.lock.held:
                self.write_state_again()
            if not self.project.socket.exists():
                self.server.listen()
            self._follow_project()
        except (Refused, OSError, sqlite3.Error) as error:
            self.alerts.fault(Unwritable(f"{self.project.folder} cannot be written again: {error}"))

    def write_state_again(self) -> None:
        """With the room down, to delete its state is to start afresh, so the hub leaves instead."""
        whole_folder = not self.lock.held
        if not (self.store.room.info.up or running_members(self.store.room)) or not self.lock.take():
            self.server.replaced.set()
            raise Unwritable(f"Nothing was saved, because {self.store.journal.path} has been deleted")
        if self.store.journal.lost:
            self.store.journal.write_again()
        self._record_project()
        text = "The journal was deleted or replaced while the room was up. It has been written again, whole"
        if whole_folder:
            self._reopen_folder()
            text = (
                f"{self.project.folder} was deleted while the room was up. "
                "The journal has been written again, whole, "
                "but worktrees and the agents' own files there are lost. Run `controlroom down` and `up`"
            )
        self.alerts.add(Alert(code="state_deleted", message=text))

    def _reopen_folder(self) -> None:
        folder = self.project.folder
        os.chdir(folder)
        log.start(folder)
        (folder / "bell").touch()
        self.lifecycle.write_files_again()

    def _follow_project(self) -> None:
        place = self._held_folder.path() if self._held_folder else None
        if place is None:
            if (
                self.project.path.is_dir() and paths.state_dir(self.project.path) == self.project.folder
            ):  # it was made anew
                if self._held_folder:
                    self._held_folder.close()
                self._held_folder = hold_project(self.project.path)
                self._record_project()
        elif place != self.project.path or not self._recorded:
            self.project.path = place
            self._record_project()
        self.move.follow()

    def _record_project(self) -> None:
        self._recorded = False
        with suppress(OSError):  # the next check tries again
            paths.record_project(self.project.folder, self.project.path)
            self._recorded = True
