"""What `init` and `doctor` know of Codex."""

from collections.abc import Iterator
from pathlib import Path

from controlroom.drivers.findings import Finding
from controlroom.drivers.survey import RULES_FILE, CliSetup, Survey, holds_text
from controlroom.host.versions import Requirement
lazy from controlroom.drivers.codex import context  # it loads the client for the app-server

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


SETUP = CliSetup(
    title="Codex",
    requirement=Requirement(
        oldest="0.155.1",
        install="Install it with `npm install -g @openai/codex`",
        pattern=r"^codex-cli (\d+\.\d+\.\d+)",
    ),
    check=check,
    own_files=own_files,
    inherited=lambda folder, excluded, home: context.inherited(folder, excluded, home),
)
