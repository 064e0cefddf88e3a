"""What the hub does after every step: save what changed, show it, and let the rules act on it."""

import time
from dataclasses import dataclass, field

from controlroom.host.watch import Watcher
from controlroom.hub import log
from controlroom.hub.actions import ActionRunner
from controlroom.hub.alerts import Alerts
from controlroom.hub.notify import Notifier
from controlroom.hub.serving.screens import Screens
from controlroom.hub.storage.store import Store, Unwritable
from controlroom.model.notes import Note
from controlroom.model.records import Alert

NAP_SECONDS = 10  # a longer gap between ticks was sleep
NAPS_KEPT = 50
_DAMAGE_TOLD = Note[None]("damaged")  # of the file that was kept


@dataclass
class Loop:
    store: Store
    alerts: Alerts
    screens: Screens
    watcher: Watcher
    actions: ActionRunner
    notifier: Notifier
    awake_at: float  # when a hub last ran
    restored: bool = field(default=False, init=False)  # rules wait until the agents have been found again
    _states: log.StateLog = field(default_factory=log.StateLog, init=False)

    @property
    def at_rest(self) -> bool:
        return all(
            a.status not in ("starting", "working", "waiting") for a in self.store.room.agents.values()
        )

    def settle(self) -> None:
        now = time.time()
        self._note_sleep(now)
        saved = self._save()
        changes = self.store.take_changes()
        self.screens.show(changes)
        self._states.notice(changes)
        # Our own agents report by hook when they wake. Of all others, files are the first evidence.
        room = self.store.room
        only_ours = room.info.up and all(a.is_supervised for a in room.agents.values() if a.live)
        self.watcher.relax(only_ours and self.at_rest)
        try:
            self.actions.engine.notice(changes)
            if self.restored:
                self.notifier.check()
            if saved and self.restored:
                self.actions.run(now)
        except Exception as error:
            self.alerts.fault(error)

    def _note_sleep(self, now: float) -> None:
        if now - self.awake_at > NAP_SECONDS:
            info = self.store.room.info
            self.store.update(info, naps=[*info.naps, [self.awake_at, now]][-NAPS_KEPT:])
        self.awake_at = now

    def _save(self) -> bool:
        damaged = self.store.damaged
        if damaged and self.store.once(_DAMAGE_TOLD.of(str(damaged))):
            text = f"The journal was damaged. It is kept as {damaged}; what could be read is here"
            self.alerts.add(Alert(code="journal_damaged", message=text))
        try:
            self.store.commit()
        except Unwritable as error:
            self.alerts.fault(error)
            return False
        self.alerts.clear("journal_unwritable")
        return True
