"""The command lines of one Codex agent. They add to the user's config, and write nothing into it."""

import json
import sys
import tomllib
from pathlib import Path
from typing import Any

from controlroom.drivers.base import Launch
from controlroom.drivers.codex.arguments import Arguments
from controlroom.host import paths
from controlroom.model.records import Agent

MCP_SERVER = "controlroom"
_MAIN_SERVER = ("--disable", "shell_tool", "--disable", "goals", "-c", "agents.enabled=false")
# No setting removes apply_patch, so the sandbox refuses it.
_MAIN_TUI = ("--sandbox", "read-only", "--ask-for-approval", "never")
_ROOTS = "sandbox_workspace_write.writable_roots"


def socket_for(folder: Path) -> Path:
    return paths.socket_path(folder, "codex")


def arguments_of(agent: Agent, launch: Launch) -> Arguments:
    args = Arguments.sort(launch.args)
    if agent.role == "main":
        args.server += _MAIN_SERVER
        args.permissions = args.permissions or list(_MAIN_TUI)
    return args


def pane_command(agent: Agent, launch: Launch, args: Arguments, *, resume: str | None) -> list[str]:
    socket, cwd = socket_for(launch.folder), Path(launch.cwd)
    config = _read(paths.codex_home(launch.env) / "config.toml")
    mcp = {
        "url": launch.mcp_url,
        "bearer_token_env_var": paths.TOKEN_VARIABLE,
        "default_tools_approval_mode": "approve",
    }
    ours = _override(f"mcp_servers.{MCP_SERVER}", mcp)
    trust = _trust(config, cwd)
    if trust == "trusted":
        # On its own Codex trusts the subfolders and worktrees of a trusted repository, but not with --remote.
        folders = [cwd, *([Path(agent.worktree)] if agent.worktree else [])]
        ours += _override("projects", {str(folder): {"trust_level": trust} for folder in folders})
    if roots := [*launch.writable, *(str((cwd / folder).resolve()) for folder in args.folders)]:
        local = [
            _read(folder / ".codex/config.toml") for folder in folders_down_to(cwd) if trust == "trusted"
        ]
        layers = [config, *local, *_overrides_of_roots(args.server)]
        ours += _override(_ROOTS, [*_writable_roots(layers), *roots])
    server = ["codex", "app-server", "--listen", f"unix://{socket}", *args.server, *ours]
    thread = ["resume", resume] if resume else args.permissions
    tui = ["codex", *thread, "--remote", f"unix://{socket}", "-C", str(cwd), *args.profile, *args.tui]
    order = [str(socket), str(launch.folder / "codex.log"), server, tui]
    return [sys.executable, "-I", "-S", str(Path(__file__).with_name("pane.py")), json.dumps(order)]


def folders_down_to(cwd: Path) -> list[Path]:
    """Where Codex looks for a project's config and instructions, from the top of the checkout."""
    upward = [cwd, *cwd.parents]
    top = next((place for place, folder in enumerate(upward) if (folder / ".git").exists()), 0)
    return upward[top::-1]


def _read(path: Path) -> dict[str, Any]:
    """A config file. Codex itself reports one that it cannot read."""
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError):
        return {}


def _trust(config: dict[str, Any], cwd: Path) -> object:
    """What the user decided about a folder or else its repository."""
    projects = config.get("projects")
    for folder in (cwd, paths.main_checkout(cwd)):
        if isinstance(projects, dict) and isinstance(entry := projects.get(str(folder)), dict):
            return entry.get("trust_level")
    return None


def _overrides_of_roots(args: list[str]) -> list[dict[str, Any]]:
    try:
        return [tomllib.loads(arg) for arg in args if arg.startswith("sandbox_workspace_write")]
    except ValueError:
        return []


def _writable_roots(layers: list[dict[str, Any]]) -> list[str]:
    """The user's own, which our value would otherwise replace."""
    for layer in reversed(layers):
        table = layer.get("sandbox_workspace_write")
        if isinstance(table, dict) and isinstance(roots := table.get("writable_roots"), list):
            return [str(root) for root in roots]
    return []


def _override(key: str, value: Any) -> list[str]:
    return ["-c", f"{key}={_toml(value)}"]


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(each)}" for key, each in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)
