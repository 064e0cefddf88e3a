"""Native teams: files in the wrong place."""

from collections.abc import Iterator
from dataclasses import dataclass

from controlroom.doctor.findings import Finding
from controlroom.doctor.survey import Survey


@dataclass(frozen=True, slots=True)
class Teammate:
    name: str
    agent_type: str | None
    in_pane: bool


def check(survey: Survey) -> Iterator[Finding]:
    yield from ()


def teammates(survey: Survey) -> list[Teammate]:
    return []
