"""What `init` and `doctor` know of Codex."""

from collections.abc import Iterator
from pathlib import Path

from controlroom.drivers.findings import Finding
from controlroom.drivers.survey import RULES_FILE, Survey, holds_text

_OVERRIDE_FILE = "AGENTS.override.md"


def check(survey: Survey) -> Iterator[Finding]:
    for member in survey.specialists("codex"):
        if not own_files(member.folder):
            folder = survey.show(member.folder)
            message = f"{member.name} has no instructions of its own: there is no {RULES_FILE} in {folder}"
            if holds_text(member.folder / "CLAUDE.md"):
                message += ", and Codex does not read CLAUDE.md"
            fix = f"Write {survey.show(member.folder / RULES_FILE)}"
            yield Finding("agent_dir", "warning", member.folder, message, fix)
    override = survey.project / _OVERRIDE_FILE
    if survey.running_on("codex") and holds_text(override) and survey.rules.strip():
        message = f"Codex loads {_OVERRIDE_FILE} in place of {RULES_FILE}, so it misses the team's rules"
        yield Finding("docs_incomplete", "info", override, message, "Repeat the rules there, or remove it")


def own_files(folder: Path) -> list[Path]:
    return [folder / name for name in (RULES_FILE, _OVERRIDE_FILE) if holds_text(folder / name)]
