"""Operations on one agent."""

import asyncio
import re
from itertools import count
from typing import Any

from controlroom.drivers.base import Driver, pane_of
from controlroom.errors import Refused
from controlroom.host import tmux, visits
from controlroom.hub.callers import Caller
from controlroom.hub.ops import EVERY_ROLE, NOT_MAIN, op
from controlroom.model.records import Agent
from controlroom.rules import routing
lazy from controlroom.config import NAME_PATTERN, RESERVED_NAMES
lazy from controlroom.hub.core import Hub

AGENT_LIMIT = 200  # of the room's own that run at once


@op("user")
async def stop(hub: Hub, caller: Caller, *, agent: str, force: bool = False) -> str:
    """Shuts an agent down, and returns once it is gone."""
    found = hub.room.find_agent(agent)
    if not found.live:
        raise Refused(f"{found.name} is already {found.status}")
    if not force and (found.status != "idle" or found.background or found.scheduled):
        doing: str = found.status
        if found.status == "idle":
            doing = "running background work" if found.background else "waiting to run scheduled jobs"
        raise Refused(f"{found.name} is {doing}. Use --force to stop it all the same")
    await hub.crew.stop(found.key, "user")
    return found.key


@op("user")
async def stop_done(hub: Hub, caller: Caller) -> list[str]:
    """Shuts down every idle worker that is done, unless it is pinned."""
    room = hub.room
    done = [a.key for a in room.agents.values() if "stop" in a.can and not a.pinned and room.done(a)]
    done = [key for key in done if room.agents[key].origin != "adopted"]
    outcomes = await asyncio.gather(*(hub.crew.stop(key, "user") for key in done), return_exceptions=True)
    if failures := [f"{key}: {error}" for key, error in zip(done, outcomes, strict=True) if error]:
        raise Refused("; ".join(failures))
    return done


@op("user")
async def resume(hub: Hub, caller: Caller, *, agent: str) -> str:
    found = hub.room.find_agent(agent)
    if found.live:
        raise Refused(f"{found.name} is already running")
    if found.origin != "own":
        raise Refused(f"controlroom did not start {found.name}, so it cannot resume it")
    hub.session.require_up()
    await hub.crew.start(found.key)
    return found.key


@op("user")
async def interrupt(hub: Hub, caller: Caller, *, agent: str) -> None:
    await _driver(hub, agent).interrupt()


@op("user")
async def compact(hub: Hub, caller: Caller, *, agent: str) -> None:
    await _driver(hub, agent).compact()


@op("user")
async def release(hub: Hub, caller: Caller, *, agent: str) -> None:
    """Lets an agent's pane show the dialogs that our hook holds back."""
    if driver := hub.driver(hub.room.find_agent(agent).key):
        await driver.release()


@op("user")
async def visit(hub: Hub, caller: Caller, *, agent: str, shown_by: str) -> dict[str, str]:
    """Finds the live pane of `shown_by`, and lets it show the dialogs of `agent` that our hook holds back."""
    owner = hub.room.find_agent(shown_by)
    pane = pane_of(owner)
    if pane is None:
        raise Refused(f"{owner.name} " + ("does not run in a tmux pane" if owner.live else "is not running"))
    await asyncio.to_thread(visits.require, pane)
    await release(hub, caller, agent=agent)
    return {"socket": pane.socket, "pane": pane.id}


@op("user")
def pin(hub: Hub, caller: Caller, *, agent: str, pinned: bool = True) -> None:
    hub.store.update(hub.room.find_agent(agent), pinned=pinned)


@op("user")
async def peek(hub: Hub, caller: Caller, *, agent: str) -> list[str]:
    """What its pane shows, with colour, or last showed."""
    found = hub.room.find_agent(agent)
    if not found.live and "Last output" in found.details:
        return found.details["Last output"].split("\n")
    if not found.live or (pane := pane_of(found)) is None:
        raise Refused(f"{found.name} has no pane")
    return await asyncio.to_thread(tmux.capture, pane, colour=True)


@op("team", tool_for=EVERY_ROLE)
def list_agents(hub: Hub, caller: Caller) -> list[dict[str, Any]]:
    """List the team: each agent's role, lead and status, and whether you can write to it."""
    room = hub.room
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
        for agent in room.agents.values()
        if agent.origin != "watched"
    ]


@op("team", tool_for=NOT_MAIN)
def start_agent(hub: Hub, caller: Caller, *, template: str, name: str | None = None) -> dict[str, Any]:
    """Start a worker of your own from a template. Give it work with create_task or send_message."""

    hub.session.require_up()
    room, templates = hub.room, hub.session.config.templates
    if template not in templates:
        if template in room.agents:
            raise Refused(
                f"{template} is an agent, not a template. It starts when it gets a request or a task"
            )
        raise Refused(f"There is no template {template!r}. Known: {', '.join(templates) or 'none'}")
    name = name or next(n for number in count(1) if (n := f"{template[:35]}-{number}") not in room.agents)
    if not re.fullmatch(NAME_PATTERN, name) or name in RESERVED_NAMES:
        raise Refused(f"{name!r} cannot be a name. Use up to 40 letters, digits, _ and -")
    if taken := next((key for key in room.agents if key.casefold() == name.casefold()), None):
        raise Refused(f"There is already an agent {taken}. Send it work, or choose another name")
    if len(hub.crew.running()) >= AGENT_LIMIT:
        raise Refused(f"{AGENT_LIMIT} agents are already running. Stop some first")
    hub.crew.check(templates[template])
    lead = room.with_role("coordinator") if caller.is_user else room.agents[caller.key]
    hub.crew.enlist(
        name, templates[template], role="worker", parent=lead.key if lead else None, template=template
    )
    if room.info.memory_short and any(agent.role == "worker" for agent in hub.crew.running()):
        return {
            "name": name,
            "status": "stopped",
            "note": "Memory is short. It starts once it has work and room",
        }
    hub.crew.start_soon(name)
    return {"name": name, "status": "starting"}


@op("agent", tool_for=NOT_MAIN)
def stop_agent(hub: Hub, caller: Caller, *, name: str) -> dict[str, Any]:
    """Shut down one of your workers. New work for it resumes it with its history."""
    agent = hub.room.find_agent(name)
    if caller.key not in hub.room.chain(agent.key) or agent.role != "worker" or agent.origin != "own":
        raise Refused(f"You can stop only the workers that were started below you, and {name} is not one")
    if agent.pinned:
        raise Refused(f"The user has pinned {name}, so it stays")
    if agent.live:
        hub.crew.stop_soon(agent.key, "lead")
    return {"name": agent.name, "status": "stopping" if agent.live else agent.status}


def _driver(hub: Hub, name: str) -> Driver:
    agent: Agent = hub.room.find_agent(name)
    if not agent.live or (driver := hub.driver(agent.key)) is None:
        raise Refused(
            f"{agent.name} is {agent.status}" if not agent.live else f"{agent.name} is only watched"
        )
    return driver
