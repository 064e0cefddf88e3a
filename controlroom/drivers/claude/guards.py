"""Keeping the CLI's own tools from going around the room: its messaging, and subagents as specialists."""

import re
from contextlib import suppress
from pathlib import Path

from pydantic import Field, ValidationError

from controlroom.drivers import specialists
from controlroom.drivers.base import HookReply
from controlroom.drivers.claude import events
from controlroom.drivers.claude.events import Event
from controlroom.drivers.claude.formats import Format
from controlroom.drivers.ports import Feed

KEPT = 500


class _Member(Format):
    name: str


class _Lead(Format):
    pid: int


class _Team(Format):
    lead_process: _Lead | None = None
    members: list[_Member] = Field(default_factory=list)


class Guards:
    def __init__(self, feed: Feed, home: Path, subagents: list[str]) -> None:
        self._feed, self.home = feed, home
        self.subagents = subagents  # their ids, and the names that they were given

    def hear(self, event: Event, pid: int | None) -> HookReply:
        """Refuses a call that must not be made. `pid` is that of the caller's team lead."""
        name, given = event.hook_event_name, event.tool_input
        if name == "SubagentStart" and event.agent_id:
            self._learn(event.agent_id)
        elif name == "PostToolUse" and event.tool_name == "Agent" and given.get("name"):
            self._learn(str(given["name"]))
        if name != "PreToolUse" or not self._feed.agent.is_member:
            return HookReply()
        if event.tool_name == "SendMessage":
            to = re.sub(r" \[\w+\]$", "", str(given.get("to", "")))
            # To a subagent, `main` is the conversation that started it.
            if not (to in self.subagents or (to == "main" and event.agent_id) or to in self._teammates(pid)):
                return events.refuse_tool(self._feed.refuse_message(to))
        elif event.tool_name in ("Agent", "Task"):
            names = [str(given.get(key, "")) for key in ("name", "subagent_type")]
            if reason := specialists.refuse_stand_in(self._feed, names):
                return events.refuse_tool(reason)
        return HookReply()

    def _learn(self, name: str) -> None:
        if name not in self.subagents:
            self.subagents = [*self.subagents[-KEPT:], name]

    def _teammates(self, pid: int | None) -> list[str]:
        room, agent = self._feed.port.room, self._feed.agent
        names = [each.name for each in room.agents.values() if agent.leads and each.team == agent.leads]
        for file in self.home.glob("teams/*/config.json"):
            with suppress(OSError, ValidationError):
                team = _Team.model_validate_json(file.read_bytes())
                if team.lead_process and team.lead_process.pid == pid:
                    names += [member.name for member in team.members]
        return names
