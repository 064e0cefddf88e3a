"""What `init` and `doctor` know of Claude Code."""

from collections.abc import Iterator

from controlroom.drivers.claude.checks import access, documents, flags, hooks, starting, validation
from controlroom.drivers.claude.checks.seats import seats_of
from controlroom.drivers.findings import Finding
from controlroom.drivers.survey import Survey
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
