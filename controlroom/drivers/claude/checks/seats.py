"""Each way in which Claude Code starts in a project, with the settings that it then reads."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from controlroom.drivers.claude import settings
from controlroom.drivers.claude.settings import Layer
from controlroom.drivers.survey import Survey
from controlroom.host.jsontext import Json


@dataclass(frozen=True)
class Seat:
    folder: Path
    args: tuple[str, ...]
    teams: bool
    layers: list[Layer]
    agents: list[str]  # the config's members that start in this way
    by_hand: bool  # whether it is also how the user's own sessions start

    @property
    def name(self) -> str | None:
        """The agent to name in a finding, unless that would hold for the user's own sessions too."""
        return None if self.by_hand else self.agents[0]

    @cached_property
    def env(self) -> dict[str, str]:
        """The shell's variables with those that the settings add."""
        merged: dict[str, str] = {}
        for layer in self.layers:
            added = layer.get("env")
            if isinstance(added, dict):
                merged |= {name: str(value) for name, value in added.items()}
        return merged

    def decide(self, *keys: str) -> tuple[Json, Layer | None]:
        return settings.decide(self.layers, *keys)


def seats_of(survey: Survey) -> list[Seat]:
    """The user's own session first, then one seat for all agents that start alike."""
    by_hand = (survey.project, (), False)
    starts: dict[tuple[Path, tuple[str, ...], bool], list[str]] = {by_hand: []}
    for member in survey.running_on("claude"):
        if os.path.isdir(member.folder):
            starts.setdefault((member.folder, member.args, member.teams), []).append(member.name)
    seats = []
    for start, agents in starts.items():
        folder, args, teams = start
        layers = settings.layers_for(folder, args, survey.env)
        seats.append(Seat(folder, args, teams, layers, agents, start == by_hand))
    return seats


def folders_of(seats: list[Seat]) -> list[Path]:
    return list(dict.fromkeys(seat.folder for seat in seats))


def settings_files(seats: list[Seat]) -> list[tuple[Layer, list[Seat]]]:
    """Each settings file once, with the seats that read it."""
    found: dict[str, tuple[Layer, list[Seat]]] = {}
    for seat in seats:
        for layer in seat.layers:
            if layer.scope != "shell" and (layer.data or layer.unreadable):
                key = os.path.realpath(layer.path) if layer.path else repr(layer)
                found.setdefault(key, (layer, []))[1].append(seat)
    return list(found.values())


def file_of(survey: Survey, layer: Layer | None) -> Path | None:
    """Where the user would change a layer."""
    if layer is None or layer.scope == "shell":
        return None
    return layer.path or survey.config_file
