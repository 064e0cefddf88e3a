"""Giving an agent another key, as when it is adopted or becomes a team's lead."""

import time
from dataclasses import replace
from typing import Any

from controlroom.model.records import Agent, Entry, Record
lazy from controlroom.hub.core import Hub

_NAMING = ("agent", "sender", "to", "parent", "owner", "creator", "chat")  # fields that hold an agent's key


def rename(hub: Hub, old: str, agent: Agent) -> None:
    new = agent.key
    hub.bind(old, None)
    hub.put(agent)
    if old == new:
        return
    if old in hub.room.agents:
        hub.drop(hub.room.agents[old])
    # An alert's text and fixes name the old key.
    for alert in [a for a in hub.room.alerts.values() if a.agent == old]:
        hub.store.update(alert, cleared_at=time.time())
    hub.store.commit()
    scan = hub.store.journal.scan
    history: list[Record] = [*scan("entry", one=old), *scan("message", one=old), *scan("message", other=old)]
    for record in [*hub.room.records(), *history]:
        moved: dict[str, Any] = {name: new for name in _NAMING if getattr(record, name, None) == old}
        if isinstance(record, Entry):  # a driver finds an entry again by the key in its id
            hub.drop(record)
            hub.put(replace(record, agent=new, id=new + record.id.removeprefix(old)))
        elif moved:
            hub.put(replace(record, **moved))
