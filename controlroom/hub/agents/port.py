"""The hub's side of `drivers.base.SourcePort`, which says what each method means."""

from collections.abc import Callable
from pathlib import Path

from controlroom.drivers.ports import Feed, Port
from controlroom.host.watch import Watcher
from controlroom.hub.agents.rename import AgentRenamer
from controlroom.hub.alerts import Alerts
from controlroom.hub.driver_table import DriverTable
from controlroom.hub.mail.outbox import Outbox
from controlroom.hub.project import Project
from controlroom.hub.scheduler import Scheduler
from controlroom.hub.storage.store import Store


class DriverPort:
    """It only gathers what drivers and sources may use of the hub's parts."""

    def __init__(
        self,
        store: Store,
        project: Project,
        alerts: Alerts,
        scheduler: Scheduler,
        drivers: DriverTable,
        outbox: Outbox,
        watcher: Watcher,
        make_feed: Callable[[Port, str], Feed],
    ) -> None:
        self._project, self._make_feed = project, make_feed
        self.room, self.folder, self.socket = store.room, project.folder, project.socket
        self.put, self.get, self.drop = store.put, store.get, store.drop
        self.remember, self.recall = store.remember, store.recall
        self.commit = store.commit
        self.once, self.logged = store.once, store.logged
        self.alert, self.clear = alerts.add, alerts.clear
        self.bind, self.driver, self.drivers = drivers.bind, drivers.get, drivers.all
        self.spawn, self.watch, self.tell = scheduler.spawn, watcher.add, outbox.tell
        self.rename = AgentRenamer(store, drivers).rename

    @property
    def project(self) -> Path:
        return self._project.path

    @property
    def env(self) -> dict[str, str]:
        return self._project.env

    def feed(self, agent: str) -> Feed:
        return self._make_feed(self, agent)
