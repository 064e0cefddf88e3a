"""The command line that starts one of our agents, and the files that it names. No user's file is changed."""

import json
import re
from pathlib import Path
from typing import Any

from controlroom.drivers.base import Launch
from controlroom.drivers.claude import events, rules
from controlroom.drivers.claude.settings import value_of
from controlroom.drivers.claude.tools import OURS, QUESTION
from controlroom.drivers.ports import Feed
from controlroom.drivers.specialists import Context, read_instructions
from controlroom.errors import Refused
from controlroom.host.jsontext import Json
from controlroom.host.paths import write_private

TEAMS_ON = {"CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS": "1", "CLAUDE_CODE_ENABLE_TODO_TOOLS": "1"}
DISALLOWED = {
    "main": (
        *("Edit", "Write", "NotebookEdit", "Bash", "PowerShell", "Monitor", "EnterWorktree", "EnterPlanMode"),
        *("Agent", "Workflow", "ListAgents", "TaskCreate", "TaskUpdate", "TaskStop"),
        *(f"{OURS}__{verb}_task" for verb in ("create", "update", "claim", "release")),
        *(f"{OURS}__{verb}_agent" for verb in ("start", "stop")),
    ),
    "coordinator": (QUESTION,),
}


def command_line(feed: Feed, launch: Launch, wanted: Context, resume: str | None) -> list[str]:
    args = list(launch.args)

    def file(name: str, content: object) -> str:
        path = launch.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        write_private(path, content if isinstance(content, str) else json.dumps(content, indent=2))
        return str(path)

    # A plugin, since an event that this version does not know would stop a settings file at a dialog.
    wanted_events = (*events.EVENTS, *events.TEAM_EVENTS) if launch.teams else events.EVENTS
    file("plugin/.claude-plugin/plugin.json", {"name": "controlroom"})
    file(
        "plugin/hooks/hooks.json",
        {"hooks": events.hooks(events.command(feed.port.socket, "own"), wanted_events)},
    )
    program, *relay = launch.tool_server
    servers = {"controlroom": {"command": program, "args": relay, "alwaysLoad": True}}
    settings = _settings(feed, launch, wanted, _take(args, "--settings"))
    brief = _brief(feed, launch, wanted, args)
    argv = ["claude", *args, "--name", launch.title, "--plugin-dir", str(launch.folder / "plugin")]
    argv += ["--mcp-config", file("mcp.json", {"mcpServers": servers}), "--allowedTools", OURS]
    argv += ["--settings", file("settings.json", settings)]
    argv += ["--append-system-prompt-file", file("brief.md", brief)]
    if disallowed := DISALLOWED.get(feed.agent.role):
        argv += ["--disallowedTools", *disallowed]
    if resume is None:
        file("first-brief.md", brief)
        return argv
    # The CLI goes on sending the brief that a conversation began with, which keeps its cache warm.
    if read_instructions(launch.folder / "first-brief.md") != brief:
        file("first-brief.md", "")
        argv += ["--system-prompt-snapshot", "off"]
    return [*argv, "--resume", resume]


def _take(args: list[str], flag: str) -> str | None:
    """Removes a flag of which the CLI honours only one, so that the user's value can be merged with ours."""
    value = None
    while found := next((arg for arg in args if arg.partition("=")[0] == flag), None):
        index = args.index(found)
        del args[index]
        if "=" not in found and index == len(args):
            raise Refused(f"`args` in controlroom.toml has no value after {flag}")
        value = found.partition("=")[2] if "=" in found else args.pop(index)
    return value


def _brief(feed: Feed, launch: Launch, wanted: Context, args: list[str]) -> str:
    parts = [launch.brief, _take(args, "--append-system-prompt")]
    if name := _take(args, "--append-system-prompt-file"):
        parts.append(_read(Path(launch.cwd, name)))
    parts += [f"Instructions from {path}:\n\n{read_instructions(Path(path))}" for path in wanted.carried]
    return "\n\n".join(filter(None, parts))


def _settings(feed: Feed, launch: Launch, wanted: Context, given: str | None) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    if given:
        try:
            settings = dict(
                json.loads(given if given.lstrip()[:1] == "{" else _read(Path(launch.cwd, given)))
            )
        except (ValueError, TypeError) as error:
            raise Refused(f"--settings {given} in `args` is not a JSON object: {error}") from None
    # Only the status line is told the cost. Ours replaces the user's, so it runs theirs.
    status_line = users_setting(launch, "statusLine")
    theirs = status_line if isinstance(status_line, dict) else {}
    their_command = [str(theirs["command"])] if theirs.get("command") else []
    command = events.command(feed.port.socket, "status", *their_command)
    settings["statusLine"] = theirs | {"type": "command", "command": command}
    # With it on, a left arrow in the pane moves the conversation to a daemon, out of the room's reach.
    settings["disableAgentView"] = True
    if unloaded := wanted.excluded + wanted.carried:
        # The CLI takes these as globs and has no escape, so `?` stands for each special character of a path.
        patterns = [re.sub(r"[][(){}*!|\\]", "?", path) if Path(path).exists() else path for path in unloaded]
        settings["claudeMdExcludes"] = [*settings.get("claudeMdExcludes", []), *patterns]
    if launch.env.get("NO_COLOR"):  # a suggestion in the prompt box would look like the user's own draft
        settings["promptSuggestionEnabled"] = False
    if launch.rules:
        permissions = settings.get("permissions", {})
        allowed = [*permissions.get("allow", []), *rules.for_settings(feed.agent, launch.rules)]
        settings["permissions"] = permissions | {"allow": allowed}
    if launch.teams:
        settings["env"] = settings.get("env", {}) | TEAMS_ON
    return settings


def users_setting(launch: Launch, name: str) -> Json:
    """The value that the user's own settings and `args` give to a setting, or None."""
    return value_of(name, Path(launch.cwd), launch.args, launch.env)


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise Refused(f"Cannot read {path}, which `args` in controlroom.toml names: {error}") from None
