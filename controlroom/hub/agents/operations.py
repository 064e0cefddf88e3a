"""Operations on one agent."""

import asyncio
import re
from dataclasses import dataclass
from itertools import count

from controlroom.api.agents import (
    AgentState,
    Colleague,
    Compact,
    Diff,
    Interrupt,
    ListAgents,
    PaneAddress,
    Peek,
    Pin,
    Release,
    Resume,
    StartAgent,
    Stop,
    StopAgent,
    StopDone,
    Visit,
)
from controlroom.drivers.base import Driver, pane_of
from controlroom.errors import Refused
from controlroom.host import tmux, visits
from controlroom.hub.agents.roster import Roster, running_members
from controlroom.hub.agents.supervisor import Supervisor
from controlroom.hub.callers import Caller
from controlroom.hub.driver_table import DriverTable
from controlroom.hub.project import Project
from controlroom.hub.storage.store import Store
from controlroom.hub.worktrees.pool import WorktreePool
from controlroom.model.records import Agent
from controlroom.rules import routing, supervision
lazy from controlroom.config import NAME_PATTERN, RESERVED_NAMES

AGENT_LIMIT = 200  # of the room's own that run at once


@dataclass
class AgentOperations:
    store: Store
    project: Project
    drivers: DriverTable
    worktrees: WorktreePool
    roster: Roster
    supervisor: Supervisor

    @Stop.handler
    async def stop(self, caller: Caller, request: Stop) -> str:
        found = self.store.room.find_agent(request.agent)
        if not found.live:
            raise Refused(f"{found.name} is already {found.status}")
        if not request.force and (found.status != "idle" or found.background or found.scheduled):
            doing: str = found.status
            if found.status == "idle":
                doing = "running background work" if found.background else "waiting to run scheduled jobs"
            raise Refused(f"{found.name} is {doing}. Use --force to stop it all the same")
        await self.supervisor.stop(found.key, "user")
        return found.key

    @StopDone.handler
    async def stop_done(self, caller: Caller, request: StopDone) -> list[str]:
        room = self.store.room
        done = [a.key for a in room.agents.values() if "stop" in a.can and not a.pinned and room.done(a)]
        done = [key for key in done if not room.agents[key].is_adopted]
        outcomes = await asyncio.gather(
            *(self.supervisor.stop(key, "user") for key in done), return_exceptions=True
        )
        if failures := [f"{key}: {error}" for key, error in zip(done, outcomes, strict=True) if error]:
            raise Refused("; ".join(failures))
        return done

    @Resume.handler
    async def resume(self, caller: Caller, request: Resume) -> str:
        found = self.store.room.find_agent(request.agent)
        if found.live:
            raise Refused(f"{found.name} is already running")
        if not found.is_supervised:
            raise Refused(f"controlroom did not start {found.name}, so it cannot resume it")
        self.project.require_up()
        await self.supervisor.start(found.key)
        return found.key

    @Interrupt.handler
    async def interrupt(self, caller: Caller, request: Interrupt) -> None:
        await self._driver(request.agent).interrupt()

    @Compact.handler
    async def compact(self, caller: Caller, request: Compact) -> None:
        await self._driver(request.agent).compact()

    @Release.handler
    async def release(self, caller: Caller, request: Release) -> None:
        await self._release(request.agent)

    async def _release(self, name: str) -> None:
        if driver := self.drivers.get(self.store.room.find_agent(name).key):
            await driver.release()

    @Visit.handler
    async def visit(self, caller: Caller, request: Visit) -> PaneAddress:
        owner = self.store.room.find_agent(request.shown_by)
        pane = pane_of(owner)
        if pane is None:
            raise Refused(
                f"{owner.name} " + ("does not run in a tmux pane" if owner.live else "is not running")
            )
        await asyncio.to_thread(visits.require, pane)
        await self._release(request.agent)
        return {"socket": pane.socket, "pane": pane.id}

    @Pin.handler
    def pin(self, caller: Caller, request: Pin) -> None:
        self.store.update(self.store.room.find_agent(request.agent), pinned=request.pinned)

    @Peek.handler
    async def peek(self, caller: Caller, request: Peek) -> list[str]:
        found = self.store.room.find_agent(request.agent)
        if not found.live and found.last_output:
            return found.last_output
        if not found.live or (pane := pane_of(found)) is None:
            raise Refused(f"{found.name} has no pane")
        return await asyncio.to_thread(tmux.capture, pane, colour=True)

    @ListAgents.handler
    def list_agents(self, caller: Caller, request: ListAgents) -> list[Colleague]:
        room = self.store.room
        reachable = [] if caller.is_user else routing.contacts(room, room.agents[caller.key])
        return [
            {
                "name": agent.name,
                "role": agent.role,
                "cli": agent.cli,
                "description": agent.description,
                "reports_to": agent.parent,
                "status": agent.status,
                "branch": agent.branch,
                "you_can_write_to_it": agent in reachable,
            }
            for agent in routing.worth_naming(room, list(room.agents.values()))
            if agent.is_member
        ]

    @StartAgent.handler
    def start_agent(self, caller: Caller, request: StartAgent) -> AgentState:
        return self.start_worker(caller, request)

    def start_worker(self, caller: Caller, request: StartAgent) -> AgentState:
        template = request.template
        self.project.require_up()
        room, templates = self.store.room, self.project.config.templates
        if template not in templates:
            if template in room.agents:
                raise Refused(
                    f"{template} is an agent, not a template. It starts when it gets a request or a task"
                )
            raise Refused(f"There is no template {template!r}. Known: {', '.join(templates) or 'none'}")
        numbered = (f"{template[:35]}-{number}" for number in count(1))
        name = request.name or next(name for name in numbered if name not in room.agents)
        if not re.fullmatch(NAME_PATTERN, name) or name in RESERVED_NAMES:
            raise Refused(f"{name!r} cannot be a name. Use up to 40 letters, digits, _ and -")
        if taken := next((key for key in room.agents if key.casefold() == name.casefold()), None):
            raise Refused(f"There is already an agent {taken}. Send it work, or choose another name")
        if len(running_members(self.store.room)) >= AGENT_LIMIT:
            raise Refused(f"{AGENT_LIMIT} agents are already running. Stop some first")
        self.roster.check(templates[template])
        lead = room.with_role("coordinator") if caller.is_user else room.agents[caller.key]
        self.roster.enlist(
            name,
            templates[template],
            role="worker",
            parent=lead.key if lead else None,
            template=template,
        )
        if room.info.memory_short and any(
            agent.role == "worker" for agent in running_members(self.store.room)
        ):
            return {
                "name": name,
                "status": "stopped",
                "note": "Memory is short. It starts once it has work and room",
            }
        self.supervisor.start_soon(name)
        return {"name": name, "status": "starting"}

    @StopAgent.handler
    def stop_agent(self, caller: Caller, request: StopAgent) -> AgentState:
        agent = self.store.room.find_agent(request.name)
        if (
            caller.key not in self.store.room.chain(agent.key)
            or agent.role != "worker"
            or not agent.is_supervised
        ):
            raise Refused(
                f"You can stop only the workers that were started below you, and {request.name} is not one"
            )
        if agent.pinned:
            raise Refused(f"The user has pinned {request.name}, so it stays")
        room = self.store.room
        if agent.live and not agent.stopping:  # a stop that the user began stays theirs
            self.supervisor.stop_soon(agent.key, "lead")
        elif agent.status == "dead" and not supervision.needs_user(room, agent, "death"):
            self.supervisor.leave_down(agent.key)
        return {"name": agent.name, "status": "stopping" if agent.live else room.agents[agent.key].status}

    def _driver(self, name: str) -> Driver:
        agent: Agent = self.store.room.find_agent(name)
        if not agent.live or (driver := self.drivers.get(agent.key)) is None:
            raise Refused(
                f"{agent.name} is {agent.status}" if not agent.live else f"{agent.name} is only watched"
            )
        return driver

    @Diff.handler
    async def diff(self, caller: Caller, request: Diff) -> str:
        found = self.store.room.find_agent(request.agent)
        self.worktrees.refresh_soon(found)
        return await self.worktrees.diff(found)
