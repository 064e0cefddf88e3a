"""Operations on native teams."""

import asyncio
from dataclasses import dataclass

from controlroom.api.teams import EndTeammate, ManageTeam, OpenTeam, TeamRow, Teams
from controlroom.drivers.base import pane_of, process_of
from controlroom.errors import Refused
from controlroom.host import tmux
from controlroom.hub.agents.port import DriverPort
from controlroom.hub.callers import Caller
from controlroom.hub.driver_table import DriverTable
from controlroom.hub.scheduler import Scheduler
from controlroom.hub.storage.store import Store


@dataclass
class TeamOperations:
    store: Store
    scheduler: Scheduler
    drivers: DriverTable
    port: DriverPort

    @Teams.handler
    def teams(self, caller: Caller, request: Teams) -> list[TeamRow]:
        return [team for source in self.drivers.sources for team in source.teams()]

    @EndTeammate.handler
    async def end_teammate(self, caller: Caller, request: EndTeammate) -> str:
        found = self.store.room.find_agent(request.agent)
        if found.role != "teammate" or not found.live:
            raise Refused(f"{found.name} is not a running teammate")
        if (process := process_of(found)) is None:
            raise Refused(f"{found.name} runs inside its lead's process, so it has no pane to end")
        await process.end()
        if pane := pane_of(found):
            await asyncio.to_thread(tmux.close_pane, pane, process.pid)
        await self.scheduler.until(
            lambda: found.key not in self.store.room.agents or not self.store.room.agents[found.key].live
        )
        if found.key in self.store.room.agents:
            self.port.feed(found.key).status("stopped", "process", "by you")
            self.store.update(found, stopped_by="user")
        return found.key

    @OpenTeam.handler
    async def open_team(self, caller: Caller, request: OpenTeam) -> None:
        await self.bring_in(request.name)

    async def bring_in(self, name: str | None) -> None:
        if name is None:
            return
        for source in self.drivers.sources:
            if await source.open_team(name):
                return
        if not any(a.team == name for a in self.store.room.agents.values()) and not any(
            t.team == name for t in self.store.room.tasks.values()
        ):
            known = ", ".join(team["name"] for source in self.drivers.sources for team in source.teams())
            raise Refused(f"There is no team {name!r}" + (f". Known: {known}" if known else ""))

    @ManageTeam.handler
    def manage_team(self, caller: Caller, request: ManageTeam) -> None:
        led = {agent.leads for agent in self.store.room.agents.values()}
        if request.on and request.team not in led:
            raise Refused(f"There is no team {request.team!r}")
        others = [name for name in self.store.room.info.managed_teams if name != request.team and name in led]
        self.store.update(
            self.store.room.info, managed_teams=[*others, request.team] if request.on else others
        )
