"""Which driver controls each agent, and the sources that find running agents."""

from dataclasses import dataclass, field

from controlroom.drivers.base import Driver, Source
from controlroom.hub.storage.store import Store


@dataclass
class DriverTable:
    store: Store
    sources: list[Source] = field(default_factory=list, init=False)
    _by_agent: dict[str, Driver] = field(default_factory=dict, init=False)

    def bind(self, agent: str, driver: Driver | None) -> None:
        """Makes a driver the one that controls an agent, and closes the one before."""
        before = self._by_agent.pop(agent, None)
        if before is not None and before is not driver:
            before.close()
        if driver is not None:
            self._by_agent[agent] = driver
            self.store.update(self.store.room.agents[agent], can=list(driver.can))

    def get(self, agent: str) -> Driver | None:
        return self._by_agent.get(agent)

    def all(self) -> list[Driver]:
        return list(self._by_agent.values())

    def release(self, agent: str) -> None:
        """Goes back to only watching an adopted agent."""
        for source in self.sources:
            source.release(agent)

    def close(self) -> None:
        for source in self.sources:
            source.close()
        for driver in self.all():
            driver.close()
