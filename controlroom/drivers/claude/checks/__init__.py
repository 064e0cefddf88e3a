"""What `init` and `doctor` know of Claude Code."""

from collections.abc import Iterator

from controlroom.drivers.claude import identity, imports
from controlroom.drivers.claude.checks import access, documents, flags, hooks, starting, validation
from controlroom.drivers.claude.checks.seats import seats_of
from controlroom.drivers.findings import Finding
from controlroom.drivers.survey import CliSetup, Survey
from controlroom.host.versions import Requirement
lazy from controlroom.drivers.claude.checks.definitions import check_definitions
lazy from controlroom.drivers.claude.checks.teams import check_teams


def check(survey: Survey) -> Iterator[Finding]:
    seats = seats_of(survey)
    yield from starting.check(survey, seats)
    yield from validation.check(survey, seats)
    yield from hooks.check(survey, seats)
    yield from access.check(survey, seats)
    yield from flags.check(survey, seats)
    yield from documents.check(survey, seats)
    if survey.thorough:
        yield from check_definitions(survey, seats)
        yield from check_teams(survey, seats)


SETUP = CliSetup(
    title="Claude Code",
    requirement=Requirement(
        oldest="2.1.261",
        install="Install it with `npm install -g @anthropic-ai/claude-code`",
        pattern=r"^(\d+\.\d+\.\d+) \(Claude Code\)",
    ),
    check=check,
    own_files=imports.claude_files,
    inherited=identity.inherited,
    coordinator_hint="# teams = true  # may also spawn Claude Code's own teammates\n",
)
