"""The project as the checks of its set-up see it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from controlroom.drivers.specialists import read_instructions
from controlroom.host import paths

RULES_FILE = "AGENTS.md"


@dataclass(frozen=True, slots=True)
class Member:
    """An agent or a template of the config."""

    name: str
    cli: str
    folder: Path
    args: tuple[str, ...] = ()
    teams: bool = False
    excluded: tuple[str, ...] = ()  # its exclude_instructions, as absolute paths or globs
    is_lead: bool = False


@dataclass(frozen=True, slots=True)
class DefinedRole:
    """An agent that a file of the project defines for one CLI."""

    name: str
    description: str
    file: Path
    args: tuple[str, ...]  # that start the CLI in this role


@dataclass(frozen=True, slots=True)
class Survey:
    project: Path
    env: Mapping[str, str]
    members: Sequence[Member]
    configured: bool  # whether the project has a config file
    rules: str  # the project's AGENTS.md, as it reads once its generated block is up to date
    thorough: bool  # False where the user waits for something else, so slow checks are left out

    @property
    def config_file(self) -> Path:
        return self.project / paths.CONFIG_NAME

    @property
    def home(self) -> Path:
        return Path(self.env.get("HOME") or Path.home())

    def running_on(self, cli: str) -> list[Member]:
        return [member for member in self.members if member.cli == cli]

    def specialists(self, cli: str) -> list[Member]:
        """The members on a CLI that have a folder of their own."""
        members = self.running_on(cli)
        return [each for each in members if each.folder != self.project and os.path.isdir(each.folder)]

    def show(self, path: Path) -> str:
        """A path, as short as it can be written."""
        if path.is_relative_to(self.project):
            return str(path.relative_to(self.project))
        return f"~/{path.relative_to(self.home)}" if path.is_relative_to(self.home) else str(path)


def text_of(path: Path) -> str:
    """Empty for a file that is missing or cannot be read."""
    return read_instructions(path) if os.path.isfile(path) else ""


def holds_text(path: Path) -> bool:
    return bool(text_of(path).strip())
