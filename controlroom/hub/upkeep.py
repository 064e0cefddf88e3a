"""Keeping a running hub whole when its project is moved, or its state is deleted."""

import os
import sqlite3
from contextlib import suppress

from controlroom.errors import Refused
from controlroom.host import paths
from controlroom.hub import moving
from controlroom.hub.core import Hub
from controlroom.hub.locks import HubLock, hold_project
from controlroom.hub.server import Server
from controlroom.hub.store import Unwritable
from controlroom.model.records import Alert


class Upkeep:
    def __init__(self, hub: Hub, server: Server, lock: HubLock) -> None:
        self._hub, self._server, self._lock = hub, server, lock
        self._project = hold_project(hub.project)
        self._recorded = False  # the state folder says where the project is
        self._record_project()

    def check(self) -> None:
        """Cheap enough to come before every call."""
        try:
            if self._hub.store.journal.lost or not self._lock.held:
                self.write_state_again()
            if not self._hub.socket.exists():
                self._server.listen()
            self._follow_project()
        except (Refused, OSError, sqlite3.Error) as error:
            self._hub.fault(Unwritable(f"{self._hub.folder} cannot be written again: {error}"))

    def write_state_again(self) -> None:
        """With the room down, to delete its state is to start afresh, so the hub leaves instead."""
        hub = self._hub
        whole_folder = not self._lock.held
        if not (hub.room.info.up or hub.crew.running()) or not self._lock.take():
            self._server.replaced.set()
            raise Unwritable(f"Nothing was saved, because {hub.store.journal.path} has been deleted")
        if hub.store.journal.lost:
            hub.store.journal.write_again()
        self._record_project()
        text = "The journal was deleted or replaced while the room was up. It has been written again, whole"
        if whole_folder:
            self._reopen_folder()
            text = (
                f"{hub.folder} was deleted while the room was up. The journal has been written again, whole, "
                "but worktrees and the agents' own files there are lost. Run `controlroom down` and `up`"
            )
        hub.alert(Alert(code="state_deleted", message=text))

    def _reopen_folder(self) -> None:
        folder = self._hub.folder
        os.chdir(folder)
        with open(folder / "hub.log", "ab") as log:
            os.dup2(log.fileno(), 1)
            os.dup2(log.fileno(), 2)
        (folder / "bell").touch()
        self._hub.session.write_files_again()

    def _follow_project(self) -> None:
        hub = self._hub
        place = self._project.path() if self._project else None
        if place is None:
            if hub.project.is_dir() and paths.state_dir(hub.project) == hub.folder:  # it was made anew
                if self._project:
                    self._project.close()
                self._project = hold_project(hub.project)
                self._record_project()
        elif place != hub.project or not self._recorded:
            hub.project = place
            self._record_project()
        moving.follow(hub)

    def _record_project(self) -> None:
        self._recorded = False
        with suppress(OSError):  # the next check tries again
            paths.record_project(self._hub.folder, self._hub.project)
            self._recorded = True
