"""Giving an agent another key, as when it is adopted or becomes a team's lead."""

import time
from dataclasses import dataclass, replace

from controlroom.hub.driver_table import DriverTable
from controlroom.hub.storage.store import Store, with_fields
from controlroom.model.records import Agent, Entry, Record

_NAMING = ("agent", "sender", "to", "parent", "owner", "creator", "chat")  # fields that hold an agent's key


@dataclass
class AgentRenamer:
    store: Store
    drivers: DriverTable

    def rename(self, old: str, agent: Agent) -> None:
        new = agent.key
        self.drivers.bind(old, None)
        self.store.put(agent)
        if old == new:
            return
        if old in self.store.room.agents:
            self.store.drop(self.store.room.agents[old])
        # An alert's text and fixes name the old key.
        for alert in [a for a in self.store.room.alerts.values() if a.agent == old]:
            self.store.update(alert, cleared_at=time.time())
        self.store.commit()
        scan = self.store.journal.scan
        history: list[Record] = [
            *scan("entry", one=old),
            *scan("message", one=old),
            *scan("message", other=old),
        ]
        for record in [*self.store.room.records(), *history]:
            moved = {name: new for name in _NAMING if getattr(record, name, None) == old}
            if isinstance(record, Entry):  # a driver finds an entry again by the key in its id
                self.store.drop(record)
                self.store.put(replace(record, agent=new, id=new + record.id.removeprefix(old)))
            elif moved:
                self.store.put(with_fields(record, moved))
