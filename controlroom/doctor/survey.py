"""The project as the checks see it: its config, and each way in which Claude Code starts in it."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from controlroom.config import Config, Template
from controlroom.doctor.layers import Layer, layers_for
from controlroom.host import paths


@dataclass(frozen=True)
class Seat:
    """One of the config's Claude Code agents or, with no name, a session that the user starts by hand."""

    name: str | None
    folder: Path
    args: list[str]
    teams: bool
    layers: list[Layer]

    @cached_property
    def env(self) -> dict[str, str]:
        """The shell's variables with those that the settings add."""
        added = (each for layer in self.layers if isinstance(each := layer.get("env"), dict))
        return {name: str(value) for each in added for name, value in each.items()}

    def decide(self, *keys: str) -> tuple[Any, Layer | None]:
        """The value of a setting, and the layer that has the last word on it."""
        layer = next((each for each in reversed(self.layers) if each.get(*keys) is not None), None)
        return (layer.get(*keys), layer) if layer else (None, None)


@dataclass(frozen=True)
class Survey:
    project: Path
    config: Config
    env: Mapping[str, str]
    configured: bool  # whether the project has a config file
    config_read: bool = True  # False if that is faulty, and the default stands in for it

    @property
    def config_file(self) -> Path:
        return self.project / paths.CONFIG_NAME

    @property
    def home(self) -> Path:
        return Path(self.env.get("HOME") or Path.home())

    def members(self) -> Iterator[tuple[str, Template]]:
        """The agents, then the templates."""
        yield from self.config.agents.items()
        yield from self.config.templates.items()

    def folder_of(self, member: Template) -> Path:
        return Path(os.path.realpath(self.project / os.path.expanduser(member.dir or ".")))

    @cached_property
    def seats(self) -> list[Seat]:
        """The user's own session first, then one seat for all agents that start alike."""
        starts: dict[tuple[Path, tuple[str, ...], bool], str | None] = {(self.project, (), False): None}
        for name, member in self.members():
            if member.cli == "claude" and os.path.isdir(folder := self.folder_of(member)):
                starts.setdefault((folder, tuple(member.args), member.teams), name)
        return [
            Seat(name, folder, list(args), teams, layers_for(folder, args, self.env))
            for (folder, args, teams), name in starts.items()
        ]

    @cached_property
    def folders(self) -> list[Path]:
        return list(dict.fromkeys(seat.folder for seat in self.seats))

    @cached_property
    def settings(self) -> list[tuple[Layer, list[Seat]]]:
        """Each settings file once, with the seats that read it."""
        found: dict[str, tuple[Layer, list[Seat]]] = {}
        for seat in self.seats:
            for layer in seat.layers:
                if layer.scope != "shell" and (layer.data or layer.unreadable):
                    key = os.path.realpath(layer.path) if layer.path else repr(layer)
                    found.setdefault(key, (layer, []))[1].append(seat)
        return list(found.values())

    def file_of(self, layer: Layer | None) -> Path | None:
        """Where the user would change a layer."""
        return None if layer is None or layer.scope == "shell" else layer.path or self.config_file

    def show(self, path: Path) -> str:
        """A path, as short as it can be written."""
        if path.is_relative_to(self.project):
            return str(path.relative_to(self.project))
        return f"~/{path.relative_to(self.home)}" if path.is_relative_to(self.home) else str(path)
