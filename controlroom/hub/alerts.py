"""Raising and clearing alerts, and turning an unexpected error into one."""

import sqlite3
import time
from dataclasses import dataclass, replace

from controlroom.errors import Refused
from controlroom.hub import log
from controlroom.hub.project import Project
from controlroom.hub.storage.journal import is_damage
from controlroom.hub.storage.store import Store, Unwritable
from controlroom.model.records import Alert
from controlroom.model.text import one_line


@dataclass
class Alerts:
    store: Store
    project: Project

    def add(self, alert: Alert) -> None:
        """Raises an alert, or rewords the open one of the same subject."""
        same = next((a for a in self.store.room.alerts.values() if a.subject == alert.subject), None)
        if same:
            self.store.put(replace(same, message=alert.message, fixes=alert.fixes, by_rule=alert.by_rule))
        else:
            self.store.put(replace(alert, id=self.store.next_id("alert", "a"), time=time.time()))

    def clear(self, code: str, agent: str | None = None, task: str | None = None, about: str = "") -> None:
        for alert in list(self.store.room.alerts.values()):
            if alert.subject == (code, agent, task, about):
                self.store.update(alert, cleared_at=time.time())

    def fault(self, error: BaseException) -> str:
        """Makes an error that nobody was waiting for loud, and returns its words."""
        if isinstance(error, sqlite3.Error) and is_damage(error):
            self.store.rescue()
            return "The journal was damaged and has been replaced. Try again"
        text = str(error)
        if isinstance(error, Unwritable):  # this alert, unlike the one below, goes by itself
            self.add(Alert(code="journal_unwritable", message=f"{text}. Work is paused until it can be"))
            return text
        if not isinstance(error, Refused):
            text = f"{type(error).__name__}: {one_line(text, 200)}. See {self.project.folder / log.NAME}"
        if not any(a.code == "hub_error" and a.message == text for a in self.store.room.alerts.values()):
            log.error(error)
            self.add(Alert(code="hub_error", message=text, about=type(error).__name__))
        return text

    def explain(self, error: Exception) -> str:
        """What to tell the caller of an operation that failed. Anything but a refusal is also a fault."""
        return str(error) if isinstance(error, Refused) else self.fault(error)
