"""Runs the user's `notify` command when something calls for them, with or without a screen."""

import time

from controlroom.host import shell
from controlroom.hub.store import Changes
from controlroom.model.news import News
from controlroom.model.records import Alert
from controlroom.model.text import one_line
lazy from controlroom.hub.core import Hub

TIMEOUT_SECONDS = 30
FAILED = "notify_failed"


class Notifier:
    """A listener of the hub, which calls it at least once a second."""

    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._news = News(hub.recall("notified") or ())

    def __call__(self, changes: Changes) -> None:
        hub, now = self._hub, time.monotonic()
        command = hub.room.info.up and (hub.recall("config") or {}).get("room", {}).get("notify")
        if command and self._news.wait(hub.room, now) == 0 and (news := self._news.take(hub.room, now)):
            hub.remember("notified", sorted(self._news.told))
            hub.spawn(self._run(command, *news))

    async def _run(self, command: str, title: str, text: str) -> None:
        hub = self._hub
        env = hub.env | {"CONTROLROOM_TITLE": title, "CONTROLROOM_TEXT": text}
        status, output = await shell.run(command, cwd=hub.project, env=env, timeout=TIMEOUT_SECONDS)
        if status == 0:
            hub.clear(FAILED)
            return
        how = f"ended with status {status}" if status else f"took over {TIMEOUT_SECONDS} seconds"
        said = f": {one_line(output)}" if output.strip() else ""
        hub.alert(
            Alert(code=FAILED, message=f"The `notify` command {how}{said}. Mend it, then run `up` again")
        )
        self._news.told |= {f"alert {a.id}" for a in hub.room.alerts.values() if a.code == FAILED}
