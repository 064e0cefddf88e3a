"""The command lines of one Codex agent. They add to the user's config, and write nothing into it."""

import json
import os
import sys
from pathlib import Path

from controlroom.drivers.base import Launch
from controlroom.drivers.codex.arguments import Arguments
from controlroom.drivers.codex.settings import Settings
from controlroom.errors import Refused
from controlroom.host import paths
from controlroom.model.records import Agent

MCP_SERVER = "controlroom"
INSTRUCTIONS_LIMIT = 120_000  # bytes; Linux allows one argument 128 KiB
_MAIN_SERVER = ("--disable", "shell_tool", "--disable", "goals", "-c", "agents.enabled=false")
# No setting removes apply_patch, so the sandbox refuses it.
_MAIN_TUI = ("--sandbox", "read-only", "--ask-for-approval", "never")
_ROOTS = "sandbox_workspace_write.writable_roots"
_USUAL_TITLE = ("activity", "thread-title", "project-name")


def socket_for(folder: Path) -> Path:
    return paths.socket_path(folder, "codex")


def arguments_of(agent: Agent, launch: Launch) -> Arguments:
    args = Arguments.sort(launch.args)
    if agent.role == "main":
        args.server += _MAIN_SERVER
        args.permissions = args.permissions or list(_MAIN_TUI)
    return args


def pane_command(
    agent: Agent, launch: Launch, args: Arguments, theirs: Settings, *, brief: str, resume: str | None
) -> list[str]:
    socket, cwd = socket_for(launch.folder), Path(launch.cwd)
    mcp = {
        "command": launch.tool_server[0],
        "args": launch.tool_server[1:],
        "env_vars": [paths.TOKEN_VARIABLE],
        "default_tools_approval_mode": "approve",
    }
    ours = _override(f"mcp_servers.{MCP_SERVER}", mcp)
    ours += _override("developer_instructions", "\n\n".join([*theirs.instructions[-1:], brief]))
    if len(os.fsencode(ours[-1])) > INSTRUCTIONS_LIMIT:
        raise Refused(f"Its brief and instructions are over {INSTRUCTIONS_LIMIT:,} bytes; shorten them")
    if theirs.trusted:
        # On its own Codex trusts the subfolders and worktrees of a trusted repository, but not with --remote.
        folders = filter(None, (str(cwd), agent.worktree))
        ours += _override("projects", {folder: {"trust_level": "trusted"} for folder in folders})
    roots = [*launch.writable, *(str((cwd / folder).resolve()) for folder in args.folders)]
    if roots:
        ours += _override(_ROOTS, [*theirs.writable_roots, *roots])
    server = ["codex", "app-server", "--listen", f"unix://{socket}", *args.server, *ours]
    thread = ["resume", resume] if resume else args.permissions
    # The server is not told which thread the TUI shows, so the pane's title has to say it.
    title = _USUAL_TITLE if theirs.terminal_title is None else theirs.terminal_title
    tui_title = _override("tui.terminal_title", list(dict.fromkeys([*title, "thread-id"])))
    tui = [
        "codex",
        *thread,
        "--remote",
        f"unix://{socket}",
        "-C",
        str(cwd),
        *args.profile,
        *args.tui,
        *tui_title,
    ]
    script = [sys.executable, "-I", "-S", str(Path(__file__).with_name("pane.py"))]
    return [*script, str(socket), str(launch.folder / "codex.log"), str(len(server)), *server, *tui]


def _override(key: str, value: object) -> list[str]:
    return ["-c", f"{key}={_toml(value)}"]


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(each)}" for key, each in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
