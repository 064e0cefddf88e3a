"""What a check reports, and how the mechanical part of it is mended."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from controlroom.errors import Refused
from controlroom.host import edits

Severity = Literal["error", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info")


@dataclass(frozen=True, slots=True)
class Mend:
    """A change to a file's text, which is empty if the file is new. With no change, it sets the run bit."""

    path: Path
    change: Callable[[str], str] | None = None
    depth: int = 0  # within a file the deepest comes first, since a change moves what lies inside it


@dataclass(frozen=True, slots=True)
class Finding:
    code: str
    severity: Severity
    file: Path | None
    message: str
    fix: str
    mends: tuple[Mend, ...] = ()
    stops_up: bool = False

    def as_json(self) -> dict[str, str | bool | None]:
        return {
            "code": self.code,
            "severity": self.severity,
            "file": str(self.file) if self.file else None,
            "message": self.message,
            "fix": self.fix,
            "fixable": bool(self.mends),
        }


def by_severity(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))


def plan_possible(findings: Iterable[Finding]) -> tuple[list[edits.Edit], list[str]]:
    """The edits that mend findings, and the reason for each file that has to be left out."""
    by_file: dict[str, list[Mend]] = {}
    for mend in (mend for finding in findings for mend in finding.mends):
        by_file.setdefault(os.path.realpath(mend.path), []).append(mend)
    possible, reasons = [], []
    for mends in by_file.values():
        try:
            for edit in plan(mends):
                edits.require_writable(edit)
                possible.append(edit)
        except Refused as error:
            reasons.append(str(error))
    return possible, reasons


def plan(mends: Iterable[Mend]) -> list[edits.Edit]:
    """One edit for each file, made of its mends in order. Links to one file count as that file."""
    planned: dict[tuple[str, bool], edits.Edit] = {}
    for mend in sorted(mends, key=lambda mend: -mend.depth):
        key = (os.path.realpath(mend.path), mend.change is None)
        if mend.change is None:
            planned[key] = edits.plan_executable(mend.path)
        else:
            edit = planned.get(key) or edits.plan(mend.path, edits.read(mend.path) or "")
            planned[key] = edit.with_text(mend.change(edit.text))
    return [edit for edit in planned.values() if edit.changes]
