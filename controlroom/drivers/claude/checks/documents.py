"""Whether Claude Code loads the instructions that are meant for it. Their prose is not judged."""

import os
from collections.abc import Iterator
from pathlib import Path

from controlroom.drivers.claude import imports
from controlroom.drivers.claude.checks.seats import Seat
from controlroom.drivers.claude.home import claude_home
from controlroom.drivers.findings import Finding
from controlroom.drivers.survey import RULES_FILE, Survey, holds_text, text_of
from controlroom.host.mends import Mend, appended

_SHARED_FILES = ("CLAUDE.md", ".claude/CLAUDE.md")
_AGENTS_MD_PLUGINS = ("agents-md@builtin", "cc-plugin-agents-md@builtin")


def check(survey: Survey, seats: list[Seat]) -> Iterator[Finding]:
    specialists = survey.specialists("claude")
    if not _loads_both(seats[0]):
        yield from _rules_not_loaded(survey, survey.project, survey.rules)
        for member in specialists:
            yield from _rules_not_loaded(survey, member.folder, text_of(member.folder / RULES_FILE))
    for member in specialists:
        if not (_own_files(member.folder) or holds_text(member.folder / RULES_FILE)):
            folder = survey.show(member.folder)
            message = f"{member.name} has no instructions of its own: there is no CLAUDE.md in {folder}"
            fix = f"Write {survey.show(member.folder / 'CLAUDE.md')}"
            yield Finding("agent_dir", "warning", member.folder, message, fix)


def _loads_both(seat: Seat) -> bool:
    """The CLI has an option for that, which it takes from no file of the project."""
    return any(
        layer.get("pluginConfigs", plugin, "options", "instructionFiles") == "claude-md-and-agents-md"
        for layer in seat.layers
        for plugin in _AGENTS_MD_PLUGINS
        if layer.scope in ("user", "managed")
    )


def _own_files(folder: Path) -> list[Path]:
    return [*imports.claude_files(folder), *folder.glob(".claude/rules/**/*.md")]


def _rules_not_loaded(survey: Survey, folder: Path, rules: str) -> Iterator[Finding]:
    """The CLI skips AGENTS.md wherever it finds a CLAUDE.md."""
    only_points_to_claude_md = "CLAUDE.md" in rules and len(rules) < 200 and "\n- " not in rules
    if not rules.strip() or only_points_to_claude_md:
        return
    rivals = imports.claude_files(folder)
    if folder == survey.project:
        for parent in folder.parents:
            rivals += [f for f in imports.claude_files(parent) if f.parent != claude_home(survey.env)]
    if rivals and not _loads_rules(survey, folder, rules):
        file, mend = folder / RULES_FILE, _import_rules(survey, folder)
        yield Finding(
            "docs_incomplete",
            "warning",
            mend.path,
            f"Claude Code does not load {survey.show(file)}, because {survey.show(rivals[0])} "
            "takes its place and does not import it",
            f"Add the line @{os.path.relpath(file, mend.path.parent)} to {survey.show(mend.path)}",
            (mend,),
        )


def _loads_rules(survey: Survey, folder: Path, rules: str) -> bool:
    """Whether a folder's own files bring in its AGENTS.md, or hold a copy of that text."""
    loaded = imports.reached(_own_files(folder), survey.home)
    if Path(os.path.realpath(folder / RULES_FILE)) in loaded:
        return True
    return any(rules.strip() in text_of(file) for file in loaded)


def _import_rules(survey: Survey, folder: Path) -> Mend:
    """Adds the import to the folder's CLAUDE.md."""
    shared = [folder / name for name in _SHARED_FILES]
    file = next(filter(os.path.isfile, shared), shared[0])
    holder = Path(os.path.realpath(file)).parent
    line = "@" + os.path.relpath(folder / RULES_FILE, holder).replace(" ", "\\ ")

    def change(text: str) -> str:
        target = os.path.realpath(folder / RULES_FILE)
        # After a code fence that was never closed, the line would be code.
        for candidate in (text, appended(text, line)):
            if target in map(os.path.realpath, imports.imported(candidate, holder, survey.home)):
                return candidate
        return f"{line}\n\n{text}"

    return Mend(file, change)
