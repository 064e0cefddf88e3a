"""The programs and folders that the room's agents cannot start without."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field

from controlroom.config import BUILDER, AgentConfig, Config, Template
from controlroom.drivers.findings import Finding, Severity
from controlroom.drivers.survey import Survey
from controlroom.drivers.vendors import CLIS, VENDORS
from controlroom.host.git import OLDEST_GIT
from controlroom.host.programs import find_program
from controlroom.host.versions import Requirement, numbers
from controlroom.setup.project import entries, folder_of, is_lead

_OLDEST_GIT = ".".join(map(str, OLDEST_GIT))
REQUIREMENTS = {
    "tmux": Requirement("3.2", "Install tmux 3.2 or later", r"^tmux (?:next-)?(\d+\.\d+)", flag="-V"),
    "git": Requirement(
        _OLDEST_GIT, f"Install git {_OLDEST_GIT} or later", r"^git version (\d+\.\d+(?:\.\d+)?)"
    ),
    **{cli.program: cli.requirement for cli in CLIS.values() if cli.program and cli.requirement},
}


@dataclass(slots=True)
class _Need:
    """Who needs one program."""

    names: list[str] = field(default_factory=list)
    stops_up: bool = False
    # False if only the templates that a config gets by default need it.
    asked_for: bool = False


def check_programs(survey: Survey, config: Config) -> Iterator[Finding]:
    needs = {"tmux": _Need(stops_up=True, asked_for=True)}
    defaults = (Template(), Template.model_validate(BUILDER))
    for name, entry in entries(config):
        folder = folder_of(survey.project, entry)
        if not os.path.isdir(folder):
            state = "is not a folder" if os.path.exists(folder) else "does not exist"
            message = f"The dir of {name}, {entry.dir}, {state}"
            fix = f"Create it, or correct `dir` in {survey.config_file.name}"
            yield Finding("agent_dir", "error", survey.config_file, message, fix, stops_up=True)
            continue
        asked_for = isinstance(entry, AgentConfig) or entry not in defaults
        if entry.worktree and asked_for:
            needs.setdefault("git", _Need(stops_up=True, asked_for=True)).names.append(name)
        program = VENDORS[entry.cli].program or entry.command[0]
        if "/" in program and entry.worktree:
            continue  # its `setup` may make it
        need = needs.setdefault(str(folder / program) if "/" in program else program, _Need())
        need.asked_for |= asked_for
        need.stops_up |= is_lead(entry)
        if is_lead(entry) or not need.stops_up:
            need.names.append(name)
    for program, need in needs.items():
        yield from _check_program(survey, program, need)


def _check_program(survey: Survey, program: str, need: _Need) -> Iterator[Finding]:
    requirement = REQUIREMENTS.get(program)
    path = find_program(program, survey.env)
    if path is None:
        fault = f"{program} is not an executable file" if "/" in program else f"{program} is not on PATH"
        message = f"{fault}, so {', '.join(need.names) or 'the room'} cannot start"
    else:
        version = requirement.version_of(path, survey.env) if requirement else None
        if requirement is None or version is None or version >= numbers(requirement.oldest):
            return
        found = ".".join(map(str, version))
        message = f"{program} {found} is too old; controlroom needs {requirement.oldest} or later"
    severity: Severity = "error" if need.asked_for else "info"
    file = survey.config_file if need.names and survey.configured else None
    fix = requirement.install if requirement else "Install it, or correct `command`"
    yield Finding("missing_program", severity, file, message, fix, stops_up=need.stops_up)
