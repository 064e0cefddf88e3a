"""The hub asks a driver about its agent's life, and reads nothing into a missing process id."""

import asyncio

from controlroom.drivers.base import Driver, Ending
from controlroom.drivers.vendor import Vendor
from controlroom.hub.agents import supervisor
from controlroom.model.records import Agent
from tests.rules.test_conductor import in_hub, raised


class Processless(Driver):
    async def find(self, token):
        return True

    async def attach(self):
        self.feed.status("working", "its server")


class Remote(Processless):
    def __init__(self, feed):
        super().__init__(feed)
        self.hung_up = asyncio.Event()

    async def await_end(self):
        await self.hung_up.wait()

    async def ending(self):
        return Ending(clean=False, why="its server hung up", output=["Goodbye"])


def test_an_agent_with_no_pid_lives_until_its_driver_says_otherwise(sandbox, monkeypatch):
    vendors = {
        name: Vendor(name=name, title=name, driver=driver)
        for name, driver in [("api", Remote), ("docs", Processless), ("coordinator", Processless)]
    }
    monkeypatch.setattr(supervisor, "VENDORS", vendors)

    async def scenario(hub, perform):
        agents = hub.store.room.agents
        for name in vendors:
            hub.store.update(agents[name], cli=name)
        await hub.lifecycle.supervisor.find_again()
        assert {agent.status for agent in agents.values()} == {"working"}
        hub.store.update(hub.store.room.info, alert_after=0.2)  # for which its lead has it
        hub.drivers.get("api").hung_up.set()
        alert = await raised(hub, "agent_died")
        assert alert.message.startswith("api is dead: its server hung up.")
        assert (agents["api"].status, agents["docs"].status) == ("dead", "working")
        assert await perform("peek", agent="api") == ["Goodbye"]

    in_hub(sandbox, scenario)


def test_the_last_output_that_the_first_release_kept_can_be_read(sandbox):
    async def scenario(hub, perform):
        for agent in list(hub.store.room.agents.values()):
            hub.store.drop(agent)
        hub.store.put(Agent(name="old", status="dead", details={"Last output": "one\ntwo", "Mode": "plan"}))
        await hub.lifecycle.supervisor.find_again()
        assert await perform("peek", agent="old") == ["one", "two"]
        assert hub.store.room.agents["old"].details == {"Mode": "plan"}

    in_hub(sandbox, scenario)
