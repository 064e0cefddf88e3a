"""Taking a running agent into the room, and letting it go."""

import asyncio
import re
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from controlroom.api.teams import (
    Adopt,
    Adoptable,
    Adopted,
    AdoptedRole,
    AdoptPreview,
    AdoptUndo,
    SettingsChange,
    Undone,
)
from controlroom.drivers.vendors import VENDORS
from controlroom.errors import Refused
from controlroom.host import paths, processes
from controlroom.hub.agents import briefs
from controlroom.hub.agents.port import DriverPort
from controlroom.hub.agents.roster import running_members
from controlroom.hub.callers import Caller
from controlroom.hub.driver_table import DriverTable
from controlroom.hub.mail.outbox import Outbox
from controlroom.hub.project import Project
from controlroom.hub.room.lifecycle import Lifecycle
from controlroom.hub.storage.store import Store
from controlroom.model.records import Agent
lazy from controlroom.config import NAME_PATTERN, RESERVED_NAMES
lazy from controlroom.drivers.names import free_name

_ADOPTIONS = {name: vendor.adoption for name, vendor in VENDORS.items() if vendor.adoption}
_ADOPTABLE = " or ".join(VENDORS[name].title for name in _ADOPTIONS)
_COMMANDS = """\
The user has just adopted you into this team. A running process cannot be given an MCP server, so wherever \
the above names a tool, run its command in the shell, from {project}:
  {command} send NAME [--kind reply|fyi] [--reply-to ID] - <<'EOF' ... EOF
  {command} ask 'QUESTION' --option A --option B --default A [--blocks ID]
  {command} task add 'SUBJECT' [--owner NAME] [--blocked-by ID] [--output PATH]   (see task --help)
  {command} start TEMPLATE [NAME]
  {command} agent inspect|interrupt|resume NAME
Go on with what you were doing. This needs no answer."""


@dataclass
class AdoptionOperations:
    store: Store
    project: Project
    drivers: DriverTable
    outbox: Outbox
    port: DriverPort
    lifecycle: Lifecycle

    @Adoptable.handler
    def adoptable(self, caller: Caller, request: Adoptable) -> str:
        return self._find(request.agent).key

    @AdoptPreview.handler
    def adopt_preview(self, caller: Caller, request: AdoptPreview) -> SettingsChange:
        found = self._find(request.agent)
        settings = _ADOPTIONS[found.cli](self.port)
        edit = settings.plan(found)
        change = ["Its settings need no change."]
        if edit.changes:
            change = [f"One file changes: {paths.short(edit.path, self.project.path)}", *settings.summary()]
        summary = [
            "It keeps its process and its history.",
            *change,
            "`controlroom adopt --undo` takes it all back.",
        ]
        return {"summary": summary, "diff": edit.diff(self.project.path)}

    @Adopt.handler
    async def adopt(self, caller: Caller, request: Adopt) -> Adopted:
        found = self._find(request.agent)
        reviewed = self.project.reviewed(request.config)
        adopted = self._as_member(
            found, request.role, {name: spec.role for name, spec in reviewed.agents.items()}
        )
        settings = _ADOPTIONS[found.cli](self.port)
        edit = settings.plan(found) if request.settings else None
        was_up, before = self.store.room.info.up, {each.key for each in running_members(self.store.room)}
        for source in self.drivers.sources:
            await source.adopt(found.key, adopted)
        try:
            notes = await self.lifecycle.up(
                reviewed, request.env, without=() if request.main else ("main", "coordinator")
            )
            if edit:
                settings.write(edit)
        except Refused:
            if self.store.room.info.up and not was_up:
                await self.lifecycle.down()
            elif (now := self.store.room.agents.get(adopted.key)) and now.is_adopted:
                self.drivers.release(adopted.key)
            raise
        command = "controlroom"
        path = (await asyncio.to_thread(processes.environment, found.pid or 0) or {}).get("PATH")
        if not shutil.which(command, path=path):
            command = str(self.project.folder / "bin" / command)
            notes.append(
                f"`controlroom` is not on the PATH of {adopted.name}, so each of its commands will prompt you"
            )
        brief = briefs.for_agent(
            self.store.room, self.project.config, self.store.room.agents[adopted.key], by_mcp=False
        )
        self.outbox.tell(
            adopted.key, f"{brief}\n\n{_COMMANDS.format(command=command, project=self.project.path)}"
        )
        started = [
            each.name
            for each in running_members(self.store.room)
            if each.is_supervised and each.key not in before
        ]
        return {"agent": adopted.key, "role": request.role, "started": started, "notes": notes}

    @AdoptUndo.handler
    def adopt_undo(self, caller: Caller, request: AdoptUndo) -> Undone:
        diffs = [diff for adoption in _ADOPTIONS.values() for diff in adoption(self.port).undo()]
        released = [agent.key for agent in self.store.room.agents.values() if agent.is_adopted]
        for key in released:
            self.drivers.release(key)
        return {"diffs": diffs, "released": released}

    def _find(self, name: str | None) -> Agent:
        running = [a for a in self.store.room.agents.values() if a.live and a.cli in _ADOPTIONS and a.pid]
        able = [a for a in running if not a.is_member and a.role != "teammate" and self.drivers.get(a.key)]
        able = [a for a in able if paths.belongs_to(self.project.path, Path(a.cwd))]
        meant = [a for a in able if name in (None, a.key, a.name, a.pane, str(a.pid))]
        if len(meant) == 1:
            return meant[0]
        if meant:
            listed = ", ".join(f"{a.key} (pane {a.pane})" if a.pane else a.key for a in meant)
            raise Refused(f"Say which agent to adopt: {listed}")
        if name is None:
            raise Refused(f"No {_ADOPTABLE} agent that could be adopted is running in {self.project.path}")
        found = self.store.room.find_agent(name)
        if found.is_member:
            raise Refused(f"{found.name} is part of the room already")
        raise Refused(f"Only a running {_ADOPTABLE} agent of this project can be adopted, and no teammate")

    def _as_member(self, agent: Agent, role: AdoptedRole, roles: dict[str, str]) -> Agent:
        """The agent's row in the room. `roles` are those of the config's agents, by name."""

        if role == "worker":
            name = re.sub(r"[^A-Za-z0-9_-]", "-", agent.description if agent.team else agent.name)[:36]
            usable = re.fullmatch(NAME_PATTERN, name) and name not in (*RESERVED_NAMES, *roles)
            name = free_name(self.port, name if usable else "adopted", agent.key)
        else:
            name = next((name for name, its in roles.items() if its == role), role)
            for holder in (self.store.room.with_role(role), self.store.room.agents.get(name)):
                if holder and holder.live and holder.key != agent.key:
                    raise Refused(
                        f"{holder.name} is the {role} already. Stop it, or adopt this one --as worker"
                    )
        return replace(
            agent, name=name, team=None, role=role, origin="adopted", parent=None, peers=[], description=""
        )
