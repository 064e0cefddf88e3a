"""The controlroom.toml that a project starts with, and the agents that `init` adds to it later."""

import json
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path

from controlroom.config import BUILDER, AgentConfig, Config, Template, load
from controlroom.drivers.survey import DefinedRole, text_of
from controlroom.drivers.vendor import Vendor
from controlroom.errors import Refused
from controlroom.host.paths import CONFIG_NAME, main_checkout
from controlroom.host.programs import find_program
from controlroom.setup.project import (
    Specialist,
    entries,
    find_roles,
    find_specialists,
    folder_of,
    installed_clis,
)

_HEAD = """\
# The team that `controlroom up` starts. After a change, run `controlroom init` to refresh AGENTS.md.

[room]
max_working = 3     # workers in the middle of a turn; more new work waits
idle_shutdown = 60  # seconds that a finished worker may idle

# You talk to this agent. It edits nothing, so it is always free to listen.
[agents.main]
role = "main"
{cli}
# Turns requests into tasks, and runs the workers.
[agents.coordinator]
role = "coordinator"
{cli}"""
_SPECIALIST_EXAMPLE = """\
# A specialist starts in its own folder, with its own instructions and skills.
# [agents.wiki]
# description = "Keeps the wiki; every fact has a source"
# dir = "agents/wiki"
"""
_WORKER = """\
# A lead starts as many workers from a template as it needs.
[templates.worker]
{cli}"""
_BUILDER = """\
# Each task of a builder is a change on a branch of its own, which you review and merge with one key.
[templates.builder]
description = "{description}"
worktree = true
{cli}"""
_TAIL = """\
# A task that names a check is complete only once that command passes.
# [checks]
# tests = "pytest -q"

# `controlroom run article TOPIC` turns these steps into linked tasks.
# [[pipelines.article.steps]]
# owner = "coordinator"
# prompt = "Research {topic}"
# outputs = ["drafts/{topic}-{date}.md"]
"""


def config_text(project: Path, env: Mapping[str, str], clis: Mapping[str, Vendor]) -> str:
    """The leads run on the first installed CLI. Each further one gets a template."""
    first, *further = installed_clis(clis, env) or [Template().cli]
    head = _HEAD.format(cli=_cli_line(first)) + clis[first].coordinator_hint
    leads = {name: AgentConfig() for name in ("main", "coordinator")}
    planned = Config(agents=leads, templates={name: Template() for name in ("worker", "builder", *further)})
    specialists = _new_agents(project, env, clis, planned)
    templates = [_WORKER.format(cli=_cli_line(first))]
    if main_checkout(project) and find_program("git", env):
        templates.append(_BUILDER.format(description=BUILDER["description"], cli=_cli_line(first)))
    for name in further:
        description = f"A worker that runs on {clis[name].title}"
        templates.append(f"[templates.{name}]\ndescription = {_string(description)}\n{_cli_line(name)}")
    return "\n".join([head, *(specialists or [_SPECIALIST_EXAMPLE]), *templates, _TAIL])


def with_new_agents(text: str, project: Path, env: Mapping[str, str], clis: Mapping[str, Vendor]) -> str:
    """An existing config, followed by a table for each specialist or defined role that it lacks."""
    config = load(project, text)
    tables = _new_agents(project, env, clis, config)
    if not tables:
        return text
    if not tomllib.loads(text).get("agents"):  # a file that names any agent has no main unless it says so
        tables.insert(0, "[agents.main]\n")
    longer = "\n".join([text.rstrip("\n") + "\n", *tables]).lstrip("\n")
    try:
        tomllib.loads(longer)
    except tomllib.TOMLDecodeError:
        advice = "Write each as a table, such as [agents.main], and run `init` again"
        raise Refused(f"{CONFIG_NAME}: no agent can be added to `agents = {{...}}`. {advice}") from None
    return longer


def _new_agents(
    project: Path, env: Mapping[str, str], clis: Mapping[str, Vendor], config: Config
) -> list[str]:
    """A table for each agent that the project is set up for and the config lacks."""
    home = Path(env.get("HOME") or Path.home())
    used = {folder_of(project, entry) for _, entry in entries(config)}
    specialists = find_specialists(project, env, clis, [*config.agents, *config.templates], used)
    return [
        *(
            _specialist_table(each, project, clis[each.cli].inherited(each.folder, (), home))
            for each in specialists
        ),
        *(_role_table(role, cli, project) for cli, role in find_roles(project, clis, config, specialists)),
    ]


def _role_table(role: DefinedRole, cli: str, project: Path) -> str:
    return (
        f"# Defined in {_string(str(role.file.relative_to(project)))}. It starts once it has work.\n"
        f"[agents.{_key(role.name)}]\ndescription = {_string(role.description[:200])}\n"
        f"{_cli_line(cli)}args = [{', '.join(map(_string, role.args))}]\n"
    )


def _key(name: str) -> str:
    return name if name.isascii() else _string(name)


def _specialist_table(specialist: Specialist, project: Path, inherited: list[Path]) -> str:
    key = _key(specialist.name)
    table = f"# Found by its own instructions. It starts once it has work.\n[agents.{key}]\n"
    heading = re.search(r"^#+ +(.*\w.*)", text_of(specialist.instructions), re.MULTILINE)
    if heading and not heading[1].strip().endswith(".md"):
        table += f"description = {_string(' '.join(heading[1].split())[:120])}\n"
    table += f"dir = {_string(str(specialist.folder.relative_to(project)))}\n{_cli_line(specialist.cli)}"
    if inherited:
        files = ", ".join(_string(os.path.relpath(file, project)) for file in inherited)
        table += "# It inherits these files. Exclude any that is meant for another agent.\n"
        table += f"# exclude_instructions = [{files}]\n"
    return table


def _cli_line(name: str) -> str:
    return "" if name == Template().cli else f"cli = {_string(name)}\n"


def _string(text: str) -> str:
    """A TOML string. JSON's escapes are all valid there."""
    return json.dumps("".join(filter(str.isprintable, text)), ensure_ascii=False)
