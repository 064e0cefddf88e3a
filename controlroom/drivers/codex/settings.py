"""The user's own Codex config, read before a launch, since an override replaces a value whole."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from controlroom.drivers.base import Launch
from controlroom.drivers.codex.arguments import Arguments
from controlroom.host import paths
from controlroom.model.records import Agent

SYSTEM_CONFIG = Path("/etc/codex/config.toml")


@dataclass(frozen=True, slots=True)
class Settings:
    layers: list[dict[str, Any]]  # a later one wins
    trusted: bool  # the agent's folder, or the repository that it belongs to

    @classmethod
    def read(cls, agent: Agent, launch: Launch, args: Arguments) -> Settings:
        home, cwd = paths.codex_home(launch.env), Path(launch.cwd)
        profiles = [home / f"{name}.config.toml" for name in args.profile[1::2]]
        layers = [_read(file) for file in (SYSTEM_CONFIG, home / "config.toml", *profiles)]
        origin = launch.env[paths.PROJECT_VARIABLE] if agent.worktree else None
        folders = filter(None, (cwd, paths.main_checkout(cwd), origin))
        levels = [
            level
            for folder in folders
            for level in _values(layers, "projects", str(folder), "trust_level")[::-1]
        ]
        if trusted := levels[:1] == ["trusted"]:
            layers += [_read(folder / ".codex/config.toml") for folder in folders_down_to(cwd)]
        return cls([*layers, *(_override(arg) for arg in args.server if "=" in arg)], trusted)

    @property
    def instructions(self) -> list[str]:
        """Each layer's developer_instructions, of which the last is in force."""
        return [str(text) for text in _values(self.layers, "developer_instructions")]

    @property
    def writable_roots(self) -> list[str]:
        roots = [None, *_values(self.layers, "sandbox_workspace_write", "writable_roots")][-1]
        return [str(root) for root in roots] if isinstance(roots, list) else []


def folders_down_to(cwd: Path) -> list[Path]:
    """Where Codex looks for a project's config and instructions, from the top of the checkout."""
    upward = [cwd, *cwd.parents]
    top = next((place for place, folder in enumerate(upward) if (folder / ".git").exists()), 0)
    return upward[top::-1]


def _read(path: Path) -> dict[str, Any]:
    """Codex itself reports a file that it cannot read."""
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError, ValueError:
        return {}


def _override(arg: str) -> dict[str, Any]:
    """As for Codex, a value that is not TOML is a string."""
    try:
        return tomllib.loads(arg)
    except ValueError:
        key, _, value = arg.partition("=")
        return {key.strip(): value}


def _values(layers: list[Any], *keys: str) -> list[Any]:
    for key in keys:
        layers = [table[key] for table in layers if isinstance(table, dict) and key in table]
    return layers
