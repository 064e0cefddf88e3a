"""Confirms from Codex's own answers that an agent is who it was meant to be."""

import os
from pathlib import Path
from typing import Any

from controlroom.drivers.codex.command import MCP_SERVER
from controlroom.drivers.codex.rpc import Server
from controlroom.drivers.codex.wire import Subscription
from controlroom.drivers.ports import Feed
from controlroom.model.records import Alert
from controlroom.model.text import one_line

_INSTRUCTIONS = ("AGENTS.override.md", "AGENTS.md")


async def check(feed: Feed, server: Server, thread: Subscription) -> None:
    """Puts what it loaded in its details, and raises or clears `wrong_context`."""
    agent = feed.agent
    listing = (await server.call("skills/list", cwds=[thread.cwd]))["data"][0]
    servers = await server.call("mcpServerStatus/list", threadId=thread.thread.id, serverName=MCP_SERVER)
    ours: dict[str, Any] = next((each for each in servers["data"] if each["name"] == MCP_SERVER), {})

    faults = []
    if os.path.realpath(thread.cwd) != os.path.realpath(agent.cwd):
        faults.append(f"it works in {thread.cwd}, not in {agent.cwd}")
    if not ours.get("tools"):
        reason = one_line(ours.get("toolsError") or "Codex lists none")
        faults.append(f"controlroom's tools do not answer ({reason})")
    if agent.specialist:
        faults += _identity_faults(Path(agent.cwd), thread.instruction_sources)
        broken = [error for error in listing["errors"] if Path(error["path"]).is_relative_to(agent.cwd)]
        faults += [f"{error['path']} was not loaded ({one_line(error['message'])})" for error in broken]

    skills = [skill["name"] for skill in listing["skills"] if skill["enabled"] and skill["scope"] != "system"]
    feed.detail("Instructions", "\n".join(thread.instruction_sources) or "none")
    feed.detail("Skills", ", ".join(skills) or None)
    feed.detail("Context check", "; ".join(faults) or "passed")
    if faults:
        message = f"{agent.name}: {'; '.join(faults)}. Mend that, then stop and resume it"
        feed.port.alert(Alert(code="wrong_context", agent=agent.key, message=message))
    else:
        feed.port.clear("wrong_context", agent.key)


def _identity_faults(folder: Path, loaded: list[str]) -> list[str]:
    if any(os.path.realpath(Path(file).parent) == os.path.realpath(folder) for file in loaded):
        return []
    for name in _INSTRUCTIONS:
        if (folder / name).is_file() and (folder / name).stat().st_size:
            return [f"Codex did not load {folder / name}"]
    if (folder / "CLAUDE.md").exists():
        return [f"{folder} has a CLAUDE.md, but Codex reads only AGENTS.md"]
    return []
