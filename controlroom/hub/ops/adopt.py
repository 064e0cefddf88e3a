"""Taking a running Claude Code agent into the room, and letting it go."""

import asyncio
import re
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from controlroom.errors import Refused
from controlroom.host import paths, processes
from controlroom.hub import briefs
from controlroom.hub.callers import Caller
from controlroom.hub.ops import op
from controlroom.model.records import Agent
lazy from controlroom.config import NAME_PATTERN, RESERVED_NAMES
lazy from controlroom.drivers.names import free_name
lazy from controlroom.drivers.teams.source import TeamsSource
lazy from controlroom.hub import adoption
lazy from controlroom.hub.core import Hub

AdoptedRole = Literal["coordinator", "worker", "main"]
_COMMANDS = """\
The user has just adopted you into this team. A running process cannot be given an MCP server, so wherever \
the above names a tool, run its command in the shell, from {project}:
  {command} send NAME [--kind reply|fyi] [--reply-to ID] - <<'EOF' ... EOF
  {command} ask 'QUESTION' --option A --option B --default A [--blocks ID]
  {command} task add 'SUBJECT' [--owner NAME] [--blocked-by ID] [--output PATH]   (see task --help)
  {command} start TEMPLATE [NAME]
Go on with what you were doing. This needs no answer."""


@op("user")
def adoptable(hub: Hub, caller: Caller, *, agent: str | None = None) -> str:
    """The key of the agent that is meant by a name, a pane or a process id, or of the only one."""
    return _find(hub, agent).key


@op("user")
def adopt_preview(hub: Hub, caller: Caller, *, agent: str) -> str:
    """The change to the user's settings, as a diff."""

    return adoption.plan(hub, _find(hub, agent)).diff(hub.project)


@op("user")
async def adopt(
    hub: Hub,
    caller: Caller,
    *,
    agent: str,
    env: dict[str, Any],
    role: AdoptedRole = "coordinator",
    main: bool = True,
    settings: bool = True,
    config: str | None = None,
) -> dict[str, Any]:
    """Starts the room around a running agent.

    `settings` is the user's consent to the previewed change, and `config` is as for `up`.
    """
    found = _find(hub, agent)
    reviewed = hub.session.reviewed(config)
    adopted = _as_member(hub, found, role, {name: spec.role for name, spec in reviewed.agents.items()})
    edit = adoption.plan(hub, found) if settings else None
    source = next(source for source in hub.sources if isinstance(source, TeamsSource))
    was_up, before = hub.room.info.up, {each.key for each in hub.crew.running()}
    await source.recast(found.key, adopted)
    try:
        notes = await hub.session.up(reviewed, env, without=() if main else ("main", "coordinator"))
        if edit:
            adoption.write(hub, edit)
    except Refused:
        if hub.room.info.up and not was_up:
            await hub.session.down()
        elif (now := hub.room.agents.get(adopted.key)) and now.origin == "adopted":
            source.release(adopted.key)
        raise
    command = "controlroom"
    path = (await asyncio.to_thread(processes.environment, found.pid or 0) or {}).get("PATH")
    if not shutil.which(command, path=path):
        command = str(hub.folder / "bin" / command)
        notes.append(
            f"`controlroom` is not on the PATH of {adopted.name}, so each of its commands will prompt you"
        )
    brief = briefs.for_agent(hub.room, hub.room.agents[adopted.key])
    hub.tell(adopted.key, f"{brief}\n\n{_COMMANDS.format(command=command, project=hub.project)}")
    started = [each.name for each in hub.crew.running() if each.origin == "own" and each.key not in before]
    return {"agent": adopted.key, "role": role, "started": started, "notes": notes}


@op("user")
def adopt_undo(hub: Hub, caller: Caller) -> dict[str, list[str]]:
    """Takes what adopting added out of the user's settings, and goes back to only watching."""

    diffs = adoption.undo(hub)
    released = [agent.key for agent in hub.room.agents.values() if agent.origin == "adopted"]
    for key in released:
        for source in hub.sources:
            source.release(key)
    return {"diffs": diffs, "released": released}


def _find(hub: Hub, name: str | None) -> Agent:
    running = [a for a in hub.room.agents.values() if a.live and a.cli == "claude" and a.pid]
    able = [a for a in running if a.origin == "watched" and a.role != "teammate" and hub.driver(a.key)]
    able = [a for a in able if paths.belongs_to(hub.project, Path(a.cwd))]
    meant = [a for a in able if name in (None, a.key, a.name, a.pane, str(a.pid))]
    if len(meant) == 1:
        return meant[0]
    if meant:
        listed = ", ".join(a.key + f" (pane {a.pane})" * bool(a.pane) for a in meant)
        raise Refused(f"Say which agent to adopt: {listed}")
    if name is None:
        raise Refused(f"No Claude Code agent that could be adopted is running in {hub.project}")
    found = hub.room.find_agent(name)
    if found.origin != "watched":
        raise Refused(f"{found.name} is part of the room already")
    raise Refused("Only a running Claude Code agent of this project can be adopted, and no teammate")


def _as_member(hub: Hub, agent: Agent, role: AdoptedRole, roles: dict[str, str]) -> Agent:
    """The agent's row in the room. `roles` are those of the config's agents, by name."""

    if role == "worker":
        name = re.sub(r"[^A-Za-z0-9_-]", "-", agent.description if agent.team else agent.name)[:36]
        usable = re.fullmatch(NAME_PATTERN, name) and name not in (*RESERVED_NAMES, *roles)
        name = free_name(hub, name if usable else "adopted", agent.key)
    else:
        name = next((name for name, its in roles.items() if its == role), role)
        for holder in (hub.room.with_role(role), hub.room.agents.get(name)):
            if holder and holder.live and holder.key != agent.key:
                raise Refused(f"{holder.name} is the {role} already. Stop it, or adopt this one --as worker")
    return replace(
        agent, name=name, team=None, role=role, origin="adopted", parent=None, peers=[], description=""
    )
