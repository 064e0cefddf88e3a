"""Finds what is silently wrong in a team's set-up."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from controlroom import config as configs
from controlroom.doctor.documents import check_documents, check_inheritance
from controlroom.doctor.programs import check_programs
from controlroom.doctor.uncommitted import uncommitted_instructions
from controlroom.drivers.findings import SEVERITIES, Finding
from controlroom.drivers.survey import Member, Survey
from controlroom.drivers.vendors import CLIS
from controlroom.errors import Refused
from controlroom.host.paths import CONFIG_NAME
from controlroom.model.text import one_line
from controlroom.setup.project import find_specialists, missing_documents, survey_of

# At `up`, each warning or error with one of these codes is a note. All other errors share one.
_ABOUT_STARTING = ("missing_program", "no_login", "team_not_formed", "keychain")
_ABOUT_DOCUMENTS = ("docs_incomplete", "agent_dir")


def examine(project: Path, env: Mapping[str, str]) -> list[Finding]:
    """Every finding, the gravest first. Changes nothing and runs no hook."""
    try:
        config = configs.load(project)
    except Refused as error:
        file = project / CONFIG_NAME
        message, fix = str(error).removeprefix(f"{file}: "), "Correct that; until then no agent is checked"
        found = [Finding("config_invalid", "error", file, message, fix, stops_up=True)]
        found += _findings(survey_of(project, None, env, thorough=True), configs.Config())
    else:
        survey = survey_of(project, config, env, thorough=True)
        if not survey.configured:
            specialists = find_specialists(project, env, CLIS, taken=[each.name for each in survey.members])
            proposed = [Member(each.name, each.cli, each.folder) for each in specialists]
            survey = replace(survey, members=[*survey.members, *proposed])
        found = [*_findings(survey, config), *check_inheritance(survey)]
    return sorted(found, key=lambda finding: SEVERITIES.index(finding.severity))


def inheritance(project: Path, env: Mapping[str, str]) -> list[Finding]:
    """Only the findings that list what each specialist inherits."""
    return list(check_inheritance(survey_of(project, configs.load(project), env)))


def preflight(project: Path, config: configs.Config, env: Mapping[str, str]) -> list[str]:
    """Notes to show once at `up`. Refuses if the room could not work."""
    survey = survey_of(project, config, env)
    alarms = [finding for finding in _findings(survey, config) if finding.severity != "info"]
    for finding in alarms:
        if finding.stops_up:
            raise Refused(_line(finding))
    notes = [_line(finding) for finding in alarms if finding.code in _ABOUT_STARTING]
    notes += uncommitted_instructions(survey, config)
    others = [finding for finding in alarms if finding.code not in _ABOUT_STARTING + _ABOUT_DOCUMENTS]
    if errors := [finding for finding in others if finding.severity == "error"]:
        notes.append(_first_of(errors, survey))
    if absent := missing_documents(project):
        them = "them" if len(absent) > 1 else "it"
        return [*notes, f"No {' or '.join(absent)} yet; `controlroom init` writes {them}"]
    return notes + [_line(finding) for finding in alarms if finding.code in _ABOUT_DOCUMENTS]


def _findings(survey: Survey, config: configs.Config) -> list[Finding]:
    """Two findings that read the same are one, with the mends of both."""
    merged: dict[tuple[str, Path | None, str], Finding] = {}
    for finding in _run_checks(survey, config):
        key = (finding.code, finding.file, finding.message)
        earlier = merged.get(key)
        merged[key] = replace(earlier, mends=earlier.mends + finding.mends) if earlier else finding
    return list(merged.values())


def _run_checks(survey: Survey, config: configs.Config) -> Iterator[Finding]:
    yield from check_programs(survey, config)
    yield from check_documents(survey, config)
    for name, cli in CLIS.items():
        # The user may start a CLI by hand that the room does not use.
        if survey.thorough or survey.running_on(name):
            yield from cli.check(survey)


def _first_of(errors: list[Finding], survey: Survey) -> str:
    first, *rest = errors
    where = f"{survey.show(first.file)}: " if first.file else ""
    more = f" and {len(rest)} more" if rest else ""
    return one_line(f"{where}{first.message}. `controlroom doctor` explains this{more}", 400)


def _line(finding: Finding) -> str:
    return one_line(f"{finding.message}. {finding.fix}", 400)
