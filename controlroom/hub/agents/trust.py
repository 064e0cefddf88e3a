"""Letting one agent ask whether a folder may be trusted, while the others that would ask the same wait."""

import asyncio
from dataclasses import dataclass, field
from pathlib import Path

from controlroom.drivers.vendors import VENDORS
from controlroom.errors import Refused
from controlroom.host import paths
from controlroom.hub.project import Project
from controlroom.hub.storage.store import Store
from controlroom.model.records import Agent

LOOK_SECONDS = 0.25


@dataclass
class TrustQuestions:
    store: Store
    project: Project
    _waiting: set[str] = field(default_factory=set, init=False)

    def hold(self, key: str) -> str | None:
        """If an agent has to wait, the one that asks in its place. `answered` ends the wait."""
        agents = self.store.room.agents
        ahead = [
            other
            for other in agents.values()
            if other.key not in (key, *self._waiting)
            and other.cli == agents[key].cli
            and self._opening(other)
        ]
        question = self._question(agents[key]) if ahead else None
        asker = next((other.key for other in ahead if question and self._question(other) == question), None)
        if asker:
            self._waiting.add(key)
        return asker

    async def answered(self, key: str, asker: str) -> bool:
        """Waits until the asker has started or gone. Returns False if it went without trust being given."""
        agents = self.store.room.agents
        try:
            while asker in agents and self._opening(agents[asker]):
                await asyncio.sleep(LOOK_SECONDS)
        finally:
            self._waiting.discard(key)
        started = asker in agents and agents[asker].live
        return started or (key in agents and self._question(agents[key]) is None)

    def _opening(self, agent: Agent) -> bool:
        at_dialog = any(
            d.agent == agent.key and d.kind == "dialog" for d in self.store.room.decisions.values()
        )
        return agent.is_supervised and (agent.status == "starting" or (agent.live and at_dialog))

    def _question(self, agent: Agent) -> Path | None:
        """The folder or repository that its CLI would ask about, if it would."""
        try:
            spec = self.project.spec(agent)
            folder = self.project.folder_of(spec)
        except Refused:
            return None  # its launch says so
        if not VENDORS[spec.cli].asks_for_trust(folder, self.project.env):
            return None
        return paths.main_checkout(folder) or folder
