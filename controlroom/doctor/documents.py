"""CLAUDE.md and AGENTS.md: whether they exist, get loaded and match the config. Their prose is not judged."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from controlroom.config import Template
from controlroom.doctor import rulebook
from controlroom.doctor.findings import Finding, Mend
from controlroom.doctor.survey import Survey
from controlroom.drivers.claude import imports
from controlroom.errors import Refused
from controlroom.host import paths

PURPOSES = {"CLAUDE.md": "the project's state", "AGENTS.md": "the team's rules"}
_AGENTS_MD_PLUGINS = ("agents-md@builtin", "cc-plugin-agents-md@builtin")


def check(survey: Survey) -> Iterator[Finding]:
    project = survey.project
    for name in missing(project) if survey.configured else ():
        message = f"There is no {name}, so {PURPOSES[name]} will live only in one agent's conversation"
        yield Finding("docs_missing", "warning", project / name, message, "Run `controlroom init`")
    yield from _block(survey)
    yield from _not_loaded(survey, project)
    for name, member in survey.members():
        folder = survey.folder_of(member)
        if folder != project and member.cli != "command" and os.path.isdir(folder):
            yield from _specialist(survey, name, member, folder)
    if any(member.cli == "codex" for _, member in survey.members()):
        yield from _hidden_from_codex(project)


def missing(project: Path) -> list[str]:
    places = {"CLAUDE.md": imports.CLAUDE_FILES[:2], "AGENTS.md": ("AGENTS.md",)}
    return [name for name, files in places.items() if not any(_holds_text(project / file) for file in files)]


def loads_rules(survey: Survey, folder: Path, text: str) -> bool:
    """Whether a folder's own files for Claude Code bring in its AGENTS.md, or hold a copy of that text."""
    rules = folder / "AGENTS.md"
    rule_files = [*folder.glob(".claude/rules/**/*.md")]
    loaded = imports.reached([*imports.claude_files(folder), *rule_files], survey.home)
    if Path(os.path.realpath(rules)) in loaded:
        return True
    return any(text.strip() in imports.text_of(file) for file in loaded)


def import_rules(survey: Survey, folder: Path) -> Mend:
    """Adds the import to the folder's CLAUDE.md."""
    shared = [folder / name for name in imports.CLAUDE_FILES[:2]]
    file = next(filter(os.path.isfile, shared), shared[0])
    holder = Path(os.path.realpath(file)).parent
    line = "@" + os.path.relpath(folder / "AGENTS.md", holder).replace(" ", "\\ ")

    def change(text: str) -> str:
        target = os.path.realpath(folder / "AGENTS.md")
        # After a code fence that was never closed, the line would be code.
        for candidate in (text, rulebook.appended(text, line)):
            if target in map(os.path.realpath, imports.imported(candidate, holder, survey.home)):
                return candidate
        return f"{line}\n\n{text}"

    return Mend(file, change)


def _current_rules(survey: Survey, folder: Path) -> str:
    """The text of a folder's AGENTS.md, with the project's generated block brought up to date."""
    text = imports.text_of(folder / "AGENTS.md")
    if folder == survey.project and rulebook.find(text) and survey.config_read:
        return rulebook.refreshed(text, survey.config)
    return text


def _block(survey: Survey) -> Iterator[Finding]:
    file = survey.project / "AGENTS.md"
    text = imports.text_of(file)
    try:
        fresh = _current_rules(survey, survey.project)
    except Refused as error:
        message = f"AGENTS.md: {error}"
        yield Finding(
            "docs_incomplete", "warning", file, message, "Correct that, then run `controlroom init`"
        )
        return
    if fresh != text:
        yield Finding(
            "docs_incomplete",
            "warning",
            file,
            f"The generated roles and handoffs in AGENTS.md no longer match {paths.CONFIG_NAME}",
            "Run `controlroom init` to refresh them",
            (Mend(file, lambda text: rulebook.refreshed(text, survey.config)),),
        )


def _not_loaded(survey: Survey, folder: Path) -> Iterator[Finding]:
    rules = folder / "AGENTS.md"
    text = imports.text_of(rules)
    # An AGENTS.md of a line or two that names CLAUDE.md only points other tools there.
    if not _holds_text(rules) or ("CLAUDE.md" in text and len(text) < 200 and not text.count("\n- ")):
        return
    rivals = imports.claude_files(folder)
    if folder == survey.project:
        for parent in folder.parents:
            rivals += [f for f in imports.claude_files(parent) if f.parent != paths.claude_home(survey.env)]
    with suppress(Refused):
        text = _current_rules(survey, folder)  # a copy of a stale block would be left behind by --fix
    if rivals and not _loads_both(survey) and not loads_rules(survey, folder, text):
        mend = import_rules(survey, folder)
        yield Finding(
            "docs_incomplete",
            "warning",
            mend.path,
            f"Claude Code does not load {survey.show(rules)}, because {survey.show(rivals[0])} "
            "takes its place and does not import it",
            f"Add the line @{os.path.relpath(rules, mend.path.parent)} to {survey.show(mend.path)}",
            (mend,),
        )


def _loads_both(survey: Survey) -> bool:
    """The CLI has an option for that, which it takes from no file of the project."""
    return any(
        layer.get("pluginConfigs", plugin, "options", "instructionFiles") == "claude-md-and-agents-md"
        for layer in survey.seats[0].layers
        for plugin in _AGENTS_MD_PLUGINS
        if layer.scope in ("user", "managed")
    )


def _specialist(survey: Survey, name: str, member: Template, folder: Path) -> Iterator[Finding]:
    own = any(_holds_text(folder / file) for file in ("AGENTS.md", "AGENTS.override.md"))
    if member.cli == "claude":
        yield from _not_loaded(survey, folder)
        own = own or bool(imports.claude_files(folder)) or any(folder.glob(".claude/rules/**/*.md"))
    if not own:
        wanted = "CLAUDE.md" if member.cli == "claude" else "AGENTS.md"
        message = f"{name} has no instructions of its own: there is no {wanted} in {survey.show(folder)}"
        if member.cli == "codex" and imports.claude_files(folder):
            message += ", and Codex does not read CLAUDE.md"
        yield Finding("agent_dir", "warning", folder, message, f"Write {survey.show(folder / wanted)}")


def _hidden_from_codex(project: Path) -> Iterator[Finding]:
    override = project / "AGENTS.override.md"
    if _holds_text(override) and _holds_text(project / "AGENTS.md"):
        message = "Codex loads AGENTS.override.md in place of AGENTS.md, so it misses the team's rules"
        yield Finding("docs_incomplete", "info", override, message, "Repeat the rules there, or remove it")


def _holds_text(path: Path) -> bool:
    return bool(imports.text_of(path).strip())
