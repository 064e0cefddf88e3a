"""The user's own Codex config, read before a launch, since an override replaces a value whole."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from controlroom.drivers.base import Launch
from controlroom.drivers.codex.arguments import Arguments
from controlroom.drivers.codex.home import codex_home
from controlroom.host import paths
from controlroom.model.records import Agent

SYSTEM_CONFIG = Path("/etc/codex/config.toml")


@dataclass(frozen=True, slots=True)
class Settings:
    layers: list[dict[str, object]]  # a later one wins
    trusted: bool  # the agent's folder, or the repository that it belongs to

    @classmethod
    def read(cls, agent: Agent, launch: Launch, args: Arguments) -> Settings:
        home, cwd = codex_home(launch.env), Path(launch.cwd)
        profiles = [home / f"{name}.config.toml" for name in args.profile[1::2]]
        layers = [_read(file) for file in (SYSTEM_CONFIG, home / "config.toml", *profiles)]
        origin = launch.env[paths.PROJECT_VARIABLE] if agent.worktree else None
        folders = filter(None, (cwd, paths.main_checkout(cwd), origin))
        trusted = _trust_level(layers, [str(folder) for folder in folders]) == "trusted"
        if trusted:
            layers += [_read(folder / ".codex/config.toml") for folder in folders_down_to(cwd)]
        return cls([*layers, *(_override(arg) for arg in args.server if "=" in arg)], trusted)

    @property
    def instructions(self) -> list[str]:
        """Each layer's developer_instructions, of which the last is in force."""
        return [str(text) for text in _values(self.layers, "developer_instructions")]

    @property
    def writable_roots(self) -> list[str]:
        return self._list_in_force("sandbox_workspace_write", "writable_roots") or []

    @property
    def terminal_title(self) -> list[str] | None:
        """The items of the pane's title, if the user has chosen them."""
        return self._list_in_force("tui", "terminal_title")

    def _list_in_force(self, *keys: str) -> list[str] | None:
        match _values(self.layers, *keys):
            case [*_, list(items)]:
                return [str(item) for item in items]
        return None


def asks_for_trust(folder: Path, env: Mapping[str, str]) -> bool:
    """Codex asks about a folder for which, as for its repository, it has no answer."""
    layers = [_read(file) for file in (SYSTEM_CONFIG, codex_home(env) / "config.toml")]
    folders = filter(None, (folder, paths.main_checkout(folder)))
    return _trust_level(layers, list(map(str, folders))) is None


def _trust_level(layers: Sequence[object], folders: list[str]) -> object:
    """The level in force for the first of these folders that has one."""
    for folder in folders:
        if levels := _values(layers, "projects", folder, "trust_level"):
            return levels[-1]
    return None


def folders_down_to(cwd: Path) -> list[Path]:
    """Where Codex looks for a project's config and instructions, from the top of the checkout."""
    upward = [cwd, *cwd.parents]
    top = next((place for place, folder in enumerate(upward) if (folder / ".git").exists()), 0)
    return upward[top::-1]


def _read(path: Path) -> dict[str, object]:
    """Codex itself reports a file that it cannot read."""
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError, ValueError:
        return {}


def _override(arg: str) -> dict[str, object]:
    """As for Codex, a value that is not TOML is a string."""
    try:
        return tomllib.loads(arg)
    except ValueError:
        key, _, value = arg.partition("=")
        return {key.strip(): value}


def _values(layers: Sequence[object], *keys: str) -> list[object]:
    """What each layer has at that path of keys, if it has anything there."""
    for key in keys:
        layers = [table[key] for table in layers if isinstance(table, dict) and key in table]
    return list(layers)
