"""What a project holds already: its documents, its config's members, and folders fit for a specialist."""

import itertools
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from controlroom.config import RESERVED_NAMES, AgentConfig, Config, Template
from controlroom.drivers.survey import RULES_FILE, DefinedRole, Member, Survey, holds_text, text_of
from controlroom.drivers.vendor import Vendor
from controlroom.errors import Refused
from controlroom.host import paths
from controlroom.host.programs import find_program
from controlroom.setup import rulebook

STATE_FILE = "CLAUDE.md"
STATE_PLACES = (STATE_FILE, f".claude/{STATE_FILE}")
MAX_DEPTH = 3
_NOT_OURS = ("node_modules", "vendor", "third_party", "site-packages", "target", "dist", "build")


@dataclass(frozen=True, slots=True)
class Specialist:
    """A folder with instructions of its own, and the agent that a new config would make of it."""

    name: str
    cli: str
    folder: Path
    instructions: Path


def survey_of(
    project: Path, config: Config | None, env: Mapping[str, str], *, thorough: bool = False
) -> Survey:
    """`config` is None if the project's cannot be read."""
    members = [_member(project, name, entry) for name, entry in entries(config)] if config else []
    rules = text_of(project / RULES_FILE)
    with suppress(Refused):  # the check of the documents reports a block that has no end
        if config and rulebook.find(rules):
            rules = rulebook.refreshed(rules, config)
    return Survey(project, env, members, os.path.exists(project / paths.CONFIG_NAME), rules, thorough)


def entries(config: Config) -> list[tuple[str, Template]]:
    """The agents, then the templates."""
    return [*config.agents.items(), *config.templates.items()]


def folder_of(project: Path, entry: Template) -> Path:
    return Path(os.path.realpath(project / os.path.expanduser(entry.dir or ".")))


def is_lead(entry: Template) -> bool:
    return isinstance(entry, AgentConfig) and entry.role != "worker"


def missing_documents(project: Path) -> list[str]:
    places = {STATE_FILE: STATE_PLACES, RULES_FILE: (RULES_FILE,)}
    return [name for name, files in places.items() if not any(holds_text(project / file) for file in files)]


def installed_clis(clis: Mapping[str, Vendor], env: Mapping[str, str]) -> list[str]:
    return [name for name, cli in clis.items() if cli.program and find_program(cli.program, env)]


def find_specialists(
    project: Path,
    env: Mapping[str, str],
    clis: Mapping[str, Vendor],
    taken: Iterable[str],
    used: Collection[Path] = (),
) -> list[Specialist]:
    """Each gets the first installed CLI that its instructions are written for, or else the default one.

    The folders in `used` belong to an agent already.
    """
    installed = installed_clis(clis, env)
    names = {*taken, *RESERVED_NAMES}
    found = []
    for folder in _folders_with_instructions(project, clis):
        if folder in used:
            continue
        files = {name: cli.own_files(folder) for name, cli in clis.items()}
        cli = next((name for name in installed if files[name]), Template().cli)
        name = _free_name(folder.relative_to(project), names)
        names.add(name)
        found.append(Specialist(name, cli, folder, next(itertools.chain(*files.values()))))
    return found


def find_roles(
    project: Path, clis: Mapping[str, Vendor], config: Config, specialists: Sequence[Specialist]
) -> list[tuple[str, DefinedRole]]:
    """The roles in the CLIs' own definitions that nobody has yet, each with its CLI, named as in a config.

    A definition with the name of an agent, or of an agent's folder, stands for that agent.
    """
    known = [entry for _, entry in entries(config)]
    folders = [*(folder_of(project, entry) for entry in known if entry.dir), *(s.folder for s in specialists)]
    names = {*config.agents, *config.templates, *RESERVED_NAMES, *(each.name for each in specialists)}
    names = {name.casefold() for name in (*names, *(folder.name for folder in folders))}
    found = []
    for cli, vendor in clis.items():
        for role in vendor.defined_roles(project):
            name = _as_name(role.name)
            if name.casefold() not in names and not any(set(role.args) <= set(each.args) for each in known):
                names.add(name.casefold())
                found.append((cli, replace(role, name=name)))
    return found


def _member(project: Path, name: str, entry: Template) -> Member:
    return Member(
        name=name,
        cli=entry.cli,
        folder=folder_of(project, entry),
        args=tuple(entry.args),
        teams=entry.teams,
        excluded=tuple(os.path.normpath(project / path) for path in entry.exclude_instructions or ()),
        is_lead=is_lead(entry),
    )


def _folders_with_instructions(project: Path, clis: Mapping[str, Vendor]) -> Iterator[Path]:
    """Those inside one of them, or inside another project, are left out."""
    for folder, below, files in project.walk():
        depth = len(folder.relative_to(project).parts)
        kept = (name for name in below if name[0] != "." and name not in _NOT_OURS and name.isprintable())
        below[:] = sorted(kept) if depth < MAX_DEPTH else []
        if depth == 0:
            continue
        is_other_project = paths.CONFIG_NAME in files or "pyvenv.cfg" in files
        is_worktree = ".git" in files and paths.main_checkout(folder) == project
        if is_other_project or is_worktree:
            below.clear()
        elif folder.name == "agents":
            continue  # the place for specialists, even if it has notes on them
        elif any(cli.own_files(folder) for cli in clis.values()):
            below.clear()
            yield folder


def _free_name(path: Path, taken: set[str]) -> str:
    short = _as_name(path.name)
    numbered = (f"{short}-{number}" for number in itertools.count(2))
    candidates = itertools.chain([short, _as_name(str(path))], numbered)
    return next(name for name in candidates if name not in taken)


def _as_name(text: str) -> str:
    """Not by \\w, which in Python takes in signs such as ① that the config's pattern refuses."""
    spaced = "".join(char if char.isalpha() or char.isdecimal() or char in "_-" else " " for char in text)
    return "-".join(spaced.split()).strip("-")[:36] or "agent"
