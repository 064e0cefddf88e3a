"""What `init` writes: a config that fits the project, and the two documents."""

import json
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path

from controlroom import config as configs
from controlroom.doctor import documents, programs, rulebook
from controlroom.doctor.findings import Mend, plan
from controlroom.doctor.survey import Survey
from controlroom.drivers.claude import imports
from controlroom.errors import Refused
from controlroom.host import edits, paths

MAX_DEPTH = 3
_NOT_OURS = ("node_modules", "vendor", "third_party", "site-packages", "target", "dist", "build")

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
{cli}# worktree = true  # gives each one a git worktree and a branch
"""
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
_STATE = """\
# {name}

The state of the project, for an agent that starts with no memory of it. The team's rules:

@{rules}

## Key ids and paths

- `controlroom.toml`: who is on the team

## Environment

<!-- How to build, test and run. Name the variables that hold secrets, never their values. -->

## Known traps

<!-- What has gone wrong before, and how to avoid it. -->

## Done

<!-- One line for each finished piece of work, with the path of its output. -->

## Pending

<!-- What is started or planned, and what it waits for. -->
"""
_RULES = """\
# Team rules

## Hard rules

- Read CLAUDE.md before you start. What is only in your conversation is lost to the others.
- What the user tells you directly wins over any agent's message.
- Change only what your task needs, and leave other agents' unfinished work alone.
- Report only what you ran and saw. Never put a secret in a message or a file.

{block}

## On failure

- Stopping is allowed. If you cannot finish, mark the task `failed` with the reason; never call it complete.
- If an input is missing or wrong, tell your lead. Don't invent it.
- After two tries at the same thing, ask instead of trying a third time.
- Add what you learned to the known traps in CLAUDE.md.
"""


def changes(project: Path, env: Mapping[str, str]) -> list[edits.Edit]:
    """The edits that set a project up. There are none once it is."""
    mends = []
    if os.path.exists(project / paths.CONFIG_NAME):
        config = configs.load(project)
    else:
        written = _config_text(project, env)
        config = configs.Config.model_validate(tomllib.loads(written))
        mends.append(Mend(project / paths.CONFIG_NAME, lambda _: written))
    survey = Survey(project, config, env, configured=True)
    rules = project / "AGENTS.md"

    def with_rules(text: str) -> str:
        try:
            return (
                rulebook.refreshed(text, config)
                if text.strip()
                else _RULES.format(block=rulebook.block(config))
            )
        except Refused as error:
            raise Refused(f"{rules}: {error}") from None

    state = documents.import_rules(survey, project)
    if os.path.realpath(state.path) != os.path.realpath(rules):
        if "CLAUDE.md" in documents.missing(project):
            from_there = os.path.relpath(rules, os.path.dirname(os.path.realpath(state.path)))
            mends.append(Mend(state.path, lambda _: _STATE.format(name=project.name, rules=from_there)))
        elif not documents.loads_rules(survey, project, with_rules(imports.text_of(rules))):
            mends.append(state)
    mends.append(Mend(rules, with_rules))
    specialists = (mend for finding in documents.check(survey) for mend in finding.mends)
    return plan([*mends, *(mend for mend in specialists if mend.path not in (rules, state.path))])


def _config_text(project: Path, env: Mapping[str, str]) -> str:
    has_codex = bool(programs.installed("codex", env))
    only_codex = has_codex and not programs.installed("claude", env)
    codex = 'cli = "codex"\n'
    cli = codex * only_codex
    parts = [
        _HEAD.format(cli=cli) + "# teams = true  # may also spawn Claude Code's own teammates\n" * (not cli)
    ]
    taken = {"main", "coordinator", "worker", "codex", *configs.RESERVED_NAMES}
    for folder in _specialists(project):
        own = imports.claude_files(folder)
        name = _free_name(folder.relative_to(project), taken)
        heading = re.search(r"^#+ +(.*\w.*)", imports.text_of(own[0] if own else folder / "AGENTS.md"), re.M)
        table = f"[agents.{name if name.isascii() else _string(name)}]\n"
        if heading and not heading[1].strip().endswith(".md"):
            table += f"description = {_string(' '.join(heading[1].split())[:120])}\n"
        table += f"dir = {_string(str(folder.relative_to(project)))}\n"
        reads_agents_md = os.path.isfile(folder / "AGENTS.md") and (only_codex or (has_codex and not own))
        parts.append(
            f"# Found by its own instructions. It starts once it has work.\n{table}{codex * reads_agents_md}"
        )
    parts += [_SPECIALIST_EXAMPLE] * (len(parts) == 1) + [_WORKER.format(cli=cli)]
    if has_codex and not only_codex:
        parts.append(f'[templates.codex]\ndescription = "A worker that runs on Codex"\n{codex}')
    return "\n".join([*parts, _TAIL])


def _specialists(project: Path) -> Iterator[Path]:
    """The folders with instructions of their own, without those inside one or inside another project."""
    for top, folders, files in os.walk(project):
        folder = Path(top)
        depth = len(folder.relative_to(project).parts)
        kept = (name for name in folders if name[0] != "." and name not in _NOT_OURS and name.isprintable())
        folders[:] = sorted(kept) if depth < MAX_DEPTH else []
        if depth and {paths.CONFIG_NAME, "pyvenv.cfg"} & set(files):
            folders.clear()
        elif depth and ".git" in files and paths.main_checkout(folder) == project:
            folders.clear()  # one of the project's worktrees
        elif folder.name == "agents":
            continue  # the place for specialists, even if it has notes on them
        elif depth and (imports.claude_files(folder) or imports.text_of(folder / "AGENTS.md").strip()):
            folders.clear()
            yield folder


def _free_name(path: Path, taken: set[str]) -> str:
    short, long = _name(path.name), _name(str(path))
    name = next(
        n for n in (short, long, *(f"{short}-{i}" for i in range(2, len(taken) + 3))) if n not in taken
    )
    taken.add(name)
    return name


def _name(text: str) -> str:
    """Not by \\w, which in Python takes in signs such as ① that the config's pattern refuses."""
    spaced = "".join(char if char.isalpha() or char.isdecimal() or char in "_-" else " " for char in text)
    return "-".join(spaced.split()).strip("-")[:36] or "agent"


def _string(text: str) -> str:
    """A TOML string. JSON's escapes are all valid there."""
    return json.dumps("".join(filter(str.isprintable, text)), ensure_ascii=False)
