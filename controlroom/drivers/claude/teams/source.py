"""Finds the Claude Code agents, native teams and tmux-agents panes that controlroom did not start."""

import asyncio
from collections.abc import Callable
from dataclasses import replace

from controlroom.api.teams import TeamRow
from controlroom.drivers.base import Source, SourcePort
from controlroom.drivers.claude import registry
from controlroom.drivers.claude.home import claude_home
from controlroom.drivers.claude.teams import writes
from controlroom.drivers.claude.teams.discovery import Discovery
from controlroom.model.records import Agent, Task


class TeamsSource(Source):
    def __init__(self, port: SourcePort) -> None:
        super().__init__(port)
        self._home = claude_home(port.env)
        self._discovery = Discovery(port, self._home)
        self._unwatch: list[Callable[[], None]] = []

    async def start(self) -> None:
        self._unwatch = [
            self.port.watch(registry.folder(self._home), self._discovery.registry_changed),
            self.port.watch(self._home / "teams", self._discovery.teams_changed),
        ]
        await self._discovery.look()

    async def caught_up(self) -> None:
        for team in self._discovery.teams.all():
            await team.caught_up()

    def teams(self) -> list[TeamRow]:
        return self._discovery.listing()

    async def open_team(self, name: str) -> bool:
        return await self._discovery.open_team(name)

    async def complete_task(self, task: Task) -> bool:
        if (team := self._discovery.teams.get(task.team)) is None:
            return False
        path = team.tasks.path_of(task.id)
        await asyncio.to_thread(writes.complete, path)
        team.tasks.read(path)
        return True

    async def adopt(self, key: str, member: Agent) -> None:
        if member.cli == "claude":
            await self._discovery.recast(key, member)

    def release(self, agent: str) -> None:
        found = self.port.room.agents[agent]
        if not found.live:
            self.port.clear("agent_died", agent)
            self.port.drop(found)
            return
        self.port.put(replace(found, origin="watched", role="agent", parent=None, peers=[]))
        self._discovery.let_go(agent)

    def close(self) -> None:
        for unwatch in self._unwatch:
            unwatch()
        self._discovery.close()
