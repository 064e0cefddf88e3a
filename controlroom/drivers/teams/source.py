"""Finds the Claude Code agents, native teams and tmux-agents panes that controlroom did not start."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from controlroom.drivers.base import Source
from controlroom.drivers.claude import registry
from controlroom.drivers.ports import Port
from controlroom.drivers.teams import writes
from controlroom.drivers.teams.lookout import Lookout
from controlroom.errors import Refused
from controlroom.host import paths
from controlroom.model.records import Agent, Task


class TeamsSource(Source):
    def __init__(self, port: Port) -> None:
        super().__init__(port)
        self._home = paths.claude_home(port.env)
        self._lookout = Lookout(port, self._home)
        self._unwatch: list[Callable[[], None]] = []

    async def start(self) -> None:
        self._unwatch = [
            self.port.watch(registry.folder(self._home), self._lookout.registry_changed),
            self.port.watch(self._home / "teams", self._lookout.teams_changed),
        ]
        await self._lookout.look()

    async def caught_up(self) -> None:
        for team in list(self._lookout.teams.values()):
            await team.caught_up()

    def teams(self) -> list[dict[str, Any]]:
        return self._lookout.listing()

    async def open_team(self, name: str) -> bool:
        return await self._lookout.open_team(name)

    async def complete_task(self, task: Task) -> bool:
        if (team := self._lookout.teams.get(task.team or "")) is None:
            return False
        path = team.tasks.path_of(task.id)
        await asyncio.to_thread(writes.complete, path)
        team.tasks.read(path)
        return True

    async def recast(self, key: str, agent: Agent) -> None:
        """Gives a running process another row, which adopts it or lets it go."""
        lookout = self._lookout
        async with lookout.turn:
            found = next((e for e in lookout.sessions.running.values() if e.key == key and not e.own), None)
            if found is None:
                raise Refused(f"{key} is not a running Claude Code agent")
            await lookout.sessions.rebind(found, agent)
            if team := lookout.teams.get(found.team or ""):
                team.led_by(lookout.sessions.driver(found))

    def release(self, agent: str) -> None:
        found = self.port.room.agents[agent]
        if not found.live:
            self.port.clear("agent_died", agent)
            self.port.drop(found)
            return
        self.port.put(replace(found, origin="watched", role="agent", parent=None, peers=[]))
        self._lookout.let_go(agent)

    def close(self) -> None:
        for unwatch in self._unwatch:
            unwatch()
        self._lookout.close()
