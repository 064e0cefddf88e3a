"""What a check of the set-up reports."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from controlroom.api.room import FindingRow
from controlroom.host.mends import Mend

Severity = Literal["error", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info")


@dataclass(frozen=True, slots=True)
class Finding:
    code: str
    severity: Severity
    file: Path | None
    message: str
    fix: str
    mends: tuple[Mend, ...] = ()
    stops_up: bool = False

    def as_json(self) -> FindingRow:
        return {
            "code": self.code,
            "severity": self.severity,
            "file": str(self.file) if self.file else None,
            "message": self.message,
            "fix": self.fix,
            "fixable": bool(self.mends),
        }
