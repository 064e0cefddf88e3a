"""Runs the user's `notify` command when something calls for them, with or without a screen."""

import time
from dataclasses import dataclass

from controlroom.host import shell
from controlroom.hub.alerts import Alerts
from controlroom.hub.project import CONFIG, Project
from controlroom.hub.scheduler import Scheduler
from controlroom.hub.storage.store import Store
from controlroom.model.news import News
from controlroom.model.notes import Note
from controlroom.model.records import Alert
from controlroom.model.text import one_line

TIMEOUT_SECONDS = 30
FAILED = "notify_failed"
USERS_NOTIFY = Note[str]("users_notify")  # from the user's own config, as the last `up` read it
_TOLD = Note[list[str]]("notified")


@dataclass
class Notifier:
    store: Store
    project: Project
    alerts: Alerts
    scheduler: Scheduler

    def __post_init__(self) -> None:
        self._news = News(self.store.recall(_TOLD) or ())

    def check(self) -> None:
        """Is called after each change, and at least once a second."""
        now = time.monotonic()
        command = self.store.room.info.up and self._command()
        if (
            command
            and self._news.wait(self.store.room, now) == 0
            and (news := self._news.take(self.store.room, now))
        ):
            self.store.remember(_TOLD, sorted(self._news.told))
            self.scheduler.spawn(self._run(command, *news))

    def _command(self) -> str | None:
        own: str | None = (self.store.recall(CONFIG) or {}).get("room", {}).get("notify")
        return self.store.recall(USERS_NOTIFY) if own is None else own

    async def _run(self, command: str, title: str, text: str) -> None:
        env = self.project.env | {"CONTROLROOM_TITLE": title, "CONTROLROOM_TEXT": text}
        status, output = await shell.run(command, cwd=self.project.path, env=env, timeout=TIMEOUT_SECONDS)
        if status == 0:
            self.alerts.clear(FAILED)
            return
        how = f"ended with status {status}" if status else f"took over {TIMEOUT_SECONDS} seconds"
        said = f": {one_line(output)}" if output.strip() else ""
        self.alerts.add(
            Alert(code=FAILED, message=f"The `notify` command {how}{said}. Mend it, then run `up` again")
        )
        self._news.told |= {f"alert {a.id}" for a in self.store.room.alerts.values() if a.code == FAILED}
