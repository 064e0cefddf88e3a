"""What a lead does about the agents below it: looking at one, interrupting it and resuming it."""

import asyncio
import time
from dataclasses import dataclass
from pathlib import Path

from controlroom.api.agents import AgentReport, AgentState, InspectAgent, InterruptAgent, ResumeAgent
from controlroom.errors import Refused
from controlroom.host.git import Checkout, readable
from controlroom.hub.agents.recent import recent_work
from controlroom.hub.agents.supervisor import Supervisor
from controlroom.hub.callers import Caller
from controlroom.hub.driver_table import DriverTable
from controlroom.hub.project import Project
from controlroom.hub.storage.store import Store
from controlroom.hub.worktrees.pool import WorktreePool
from controlroom.model import trouble
from controlroom.model.records import Agent
from controlroom.model.text import one_line, span
from controlroom.rules import supervision, wording

FILES_SHOWN = 30
TASKS_SHOWN = 10


@dataclass
class LeadOperations:
    store: Store
    project: Project
    drivers: DriverTable
    worktrees: WorktreePool
    supervisor: Supervisor

    @InspectAgent.handler
    async def inspect_agent(self, caller: Caller, request: InspectAgent) -> AgentReport:
        key = self._below(caller, request.name).key
        files = await self._changed_files(self.store.room.agents[key])
        self.store.flush()
        room, work = self.store.room, recent_work(self.store, key)
        agent = room.find_agent(key)
        asked = [f"it waits for the user: {d.summary}" for d in room.decisions.values() if d.agent == key]
        reasons = [_why(agent), agent.error, trouble.described(room, agent), *asked[:1]]
        return {
            "name": agent.name,
            "status": agent.status,
            "for": span(room.age(agent.since, time.time())) if agent.since else "",
            "why": "; ".join(filter(None, reasons)),
            "running": agent.activity,
            "tasks": [wording.named(task) for task in room.task_index.under_way.get(key, [])[:TASKS_SHOWN]],
            "last_words": work.last_words,
            "recent_calls": work.calls,
            "folder": agent.cwd,
            "changed_files": files,
        }

    @InterruptAgent.handler
    async def interrupt_agent(self, caller: Caller, request: InterruptAgent) -> AgentState:
        agent = self._below(caller, request.name)
        driver = self.drivers.get(agent.key)
        if driver is None or agent.status not in ("working", "waiting"):
            raise Refused(f"{agent.name} is {agent.status}, so it has no turn to interrupt")
        await driver.interrupt()
        note = "It does nothing more until it is sent a request or a task"
        return {"name": agent.name, "status": "interrupted", "note": note}

    @ResumeAgent.handler
    def resume_agent(self, caller: Caller, request: ResumeAgent) -> AgentState:
        agent = self._below(caller, request.name)
        if agent.live:
            raise Refused(f"{agent.name} is already running")
        if not agent.is_supervised:
            raise Refused(f"controlroom did not start {agent.name}, so it cannot resume it")
        if agent.stopped_by == "user" and not caller.is_user:
            raise Refused(f"The user stopped {agent.name}, so only they resume it. Give its work to another")
        if supervision.keeps_recurring(self.store.room, agent, "death") and not caller.is_user:
            raise Refused(f"{agent.name} keeps dying, so only the user resumes it. Give its work to another")
        self.project.require_up()
        self.supervisor.start_soon(agent.key)
        note = "It goes on with its tasks by itself. Send again any request that it had not answered"
        return {"name": agent.name, "status": "starting", "note": note}

    def _below(self, caller: Caller, name: str) -> Agent:
        agent = self.store.room.find_agent(name.strip().removeprefix("@"))
        if not caller.is_user and caller.key not in self.store.room.chain(agent.key)[1:]:
            raise Refused(f"You can do that only to the agents below you, and {agent.name} is not one")
        return agent

    async def _changed_files(self, agent: Agent) -> list[str]:
        if agent.worktree:
            await self.worktrees.refresh(agent)
            return self.store.room.find_agent(agent.key).details.get("Changed files", "").splitlines()
        if not agent.cwd:
            return []
        try:
            paths = await asyncio.to_thread(self._uncommitted, Path(agent.cwd))
        except Refused:  # it works outside git
            return []
        lines = [one_line(readable(path), 200) for path in paths[:FILES_SHOWN]]
        if len(paths) > FILES_SHOWN:
            lines.append(f"and {len(paths) - FILES_SHOWN} more")
        return [*lines, "(all that is uncommitted in a checkout that it shares with others)"] if lines else []

    def _uncommitted(self, folder: Path) -> list[str]:
        return sorted(Checkout.find(folder, self.project.env).uncommitted())


def _why(agent: Agent) -> str:
    """The `why` of a stopped agent is worded for the user."""
    return "by the user" if agent.stopped_by == "user" and not agent.live else agent.why
