"""Finds what is silently wrong in a team's set-up, and writes the set-up in the first place."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from controlroom import config as configs
from controlroom.doctor import documents, flags, hooks, programs, settings
from controlroom.doctor.findings import Finding, by_severity
from controlroom.doctor.survey import Survey
from controlroom.errors import Refused
from controlroom.host.paths import CONFIG_NAME
from controlroom.model.text import one_line
lazy from controlroom.doctor import definitions, teams  # `up` needs neither

Check = Callable[[Survey], Iterable[Finding]]


def examine(project: Path, env: Mapping[str, str]) -> list[Finding]:
    """Every finding, the gravest first. Changes nothing and runs no hook."""

    file = project / CONFIG_NAME
    try:
        survey, found = Survey(project, configs.load(project), env, os.path.exists(file)), []
    except Refused as error:
        survey = Survey(project, configs.Config(), env, configured=True, config_read=False)
        message, fix = str(error).removeprefix(f"{file}: "), "Correct that; until then no agent is checked"
        found = [Finding("config_invalid", "error", file, message, fix, stops_up=True)]
    checks = (programs, settings, hooks, flags, documents, definitions, teams)
    return by_severity(found + _run(survey, *(topic.check for topic in checks)))


def preflight(project: Path, config: configs.Config, env: Mapping[str, str]) -> list[str]:
    """Notes to show once at `up`. Refuses if the room could not work."""
    survey = Survey(project, config, env, os.path.exists(project / CONFIG_NAME))
    needs = _run(survey, programs.check)
    for finding in needs:
        if finding.stops_up:
            raise Refused(_line(finding))
    notes = [_line(finding) for finding in needs if finding.severity != "info"]
    if any(member.cli == "claude" for member in config.agents.values()):
        found = _run(survey, settings.check, hooks.check, flags.check)
        if errors := [finding for finding in found if finding.severity == "error"]:
            where = f"{survey.show(errors[0].file)}: " if errors[0].file else ""
            more = f" and {len(errors) - 1} more" * (len(errors) > 1)
            notes.append(
                one_line(f"{where}{errors[0].message}. `controlroom doctor` explains this{more}", 400)
            )
    if absent := documents.missing(project):
        notes.append(
            f"No {' or '.join(absent)} yet; `controlroom init` writes {'them' if absent[1:] else 'it'}"
        )
    else:
        notes += [_line(finding) for finding in documents.check(survey) if finding.severity != "info"]
    return notes


def _run(survey: Survey, *checks: Check) -> list[Finding]:
    """Two findings that read the same are one, with the mends of both."""
    merged: dict[tuple[str, Path | None, str], Finding] = {}
    for finding in (finding for check in checks for finding in check(survey)):
        first = merged.setdefault(key := (finding.code, finding.file, finding.message), finding)
        if first is not finding:
            merged[key] = replace(first, mends=first.mends + finding.mends)
    return list(merged.values())


def _line(finding: Finding) -> str:
    return one_line(f"{finding.message}. {finding.fix}", 400)
