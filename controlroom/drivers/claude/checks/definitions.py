"""The subagent definitions in .claude/agents, which a teammate gets only in part."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from controlroom.drivers.claude import imports
from controlroom.drivers.claude.checks import teams
from controlroom.drivers.claude.checks.seats import Seat, folders_of
from controlroom.drivers.claude.home import claude_home
from controlroom.drivers.claude.teams.files import Member
from controlroom.drivers.findings import Finding
from controlroom.drivers.survey import Survey
from controlroom.errors import Refused
from controlroom.host import git
from controlroom.model.summary import counted

FIELDS = ("skills", "mcpServers", "hooks")
_FRONTMATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_FIELD = re.compile(r"""^["']?(\w+)["']?[ \t]*:(.*(?:\n(?:[ \t#-].*)?$)*)""", re.MULTILINE)
_EMPTY = ("", "[]", "{}", "null", "~", '""', "''")


@dataclass(frozen=True, slots=True)
class Definition:
    path: Path
    fields: dict[str, str]
    body: str

    @property
    def name(self) -> str:
        return self.fields.get("name", self.path.stem).strip("\"'")


def check_definitions(survey: Survey, seats: list[Seat]) -> Iterator[Finding]:
    homes = dict.fromkeys([*(folder / ".claude" for folder in folders_of(seats)), claude_home(survey.env)])
    definitions = [each for home in homes for each in read_all(home)]
    in_use = teams.teammates(survey) if definitions else []
    named: set[str] = set()
    for definition in definitions:
        # The project's definition hides the user's one of the same name.
        users = [
            mate for mate in in_use if mate.agent_type == definition.name and definition.name not in named
        ]
        named.add(definition.name)
        yield from _ignored_fields(definition, users)
    yield from _drift(survey, [each for each in definitions if each.path.is_relative_to(survey.project)])


def read_all(home: Path) -> Iterator[Definition]:
    """Reads only the top-level keys, since the CLI takes frontmatter that a YAML parser would refuse."""
    for path in sorted(home.glob("agents/**/*.md")):
        text = imports.text_of(path)
        if found := _FRONTMATTER.match(text):
            values = {key: re.sub(r"(^|\s)#.*", "", value).strip() for key, value in _FIELD.findall(found[1])}
            fields = {key: value for key, value in values.items() if "".join(value.split()) not in _EMPTY}
            yield Definition(path, fields, text[found.end() :])


def _ignored_fields(definition: Definition, users: list[Member]) -> Iterator[Finding]:
    fields = [name for name in FIELDS if name in definition.fields]
    fix = "Put them in the project's .claude and .mcp.json, or make it an agent with its own `dir`"
    for mate in users:
        if lost := [name for name in fields if name == "skills" or mate.in_process]:
            message = f"The teammate {mate.name} runs as {definition.name}, but without its {', '.join(lost)}"
            yield Finding("agent_fields_ignored", "warning", definition.path, message, fix)
            return
    if fields:
        role = "a teammate" if fields == ["skills"] else "an in-process teammate"
        message = f"As {role}, {definition.name} would not get its {', '.join(fields)}"
        fix = f"Nothing, if it is only used as a subagent. Otherwise: {fix[0].lower()}{fix[1:]}"
        yield Finding("agent_fields_ignored", "info", definition.path, message, fix)


def _drift(survey: Survey, definitions: list[Definition]) -> Iterator[Finding]:
    pairs = [(each, source) for each in definitions if (source := _source_of(survey, each))]
    if not pairs:
        return
    with suppress(Refused):
        checkout = git.Checkout.find(survey.project, survey.env)
        for definition, source in pairs:
            written = checkout.run(
                "log", "-1", "--format=%H", "--", str(definition.path), check=False
            ).strip()
            if not written:
                continue
            since = checkout.run("rev-list", f"{written}..HEAD", "--", str(source), check=False)
            if since and not checkout.run("status", "--porcelain", "--", str(definition.path), check=False):
                count = len(since.split())
                yield Finding(
                    "agent_drift",
                    "info",
                    definition.path,
                    f"{survey.show(source)} has changed in {counted(count, 'commit')} "
                    f"since the definition of {definition.name} last did",
                    f"Compare them: git diff {written[:10]} -- {survey.show(source)}",
                )


def _source_of(survey: Survey, definition: Definition) -> Path | None:
    """The CLAUDE.md of the specialist that a definition stands for: by name, or by a path that it gives."""
    names = (definition.name, definition.path.stem)
    folders = [each.folder for each in survey.members if each.name in names or each.folder.name in names]
    mentioned = re.findall(r"(?<![\w./-])([\w./-]+)/CLAUDE\.md", definition.body, re.ASCII)
    folders += [Path(os.path.normpath(survey.project / path)) for path in mentioned]
    folders += [survey.project / parent / name for parent in ("agents", ".") for name in names]
    for folder in folders:
        own = imports.claude_files(folder)
        if own and folder not in (survey.project, survey.project / ".claude"):
            return own[0]
    return None
