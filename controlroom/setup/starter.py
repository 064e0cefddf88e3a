"""The edits with which `init` sets a project up."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from controlroom import config as configs
from controlroom.drivers.survey import RULES_FILE, Survey, text_of
from controlroom.drivers.vendor import Vendor
from controlroom.errors import Refused
from controlroom.host import edits, mends, paths
from controlroom.host.mends import Mend
from controlroom.setup import rulebook
from controlroom.setup.allowances import usual_checks, with_proposals
from controlroom.setup.config_text import config_text, with_new_agents
from controlroom.setup.project import STATE_FILE, STATE_PLACES, missing_documents, survey_of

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
- Put what you learned in the task's result, for the known traps in CLAUDE.md.
"""


def changes(project: Path, env: Mapping[str, str], clis: Mapping[str, Vendor]) -> list[edits.Edit]:
    """The edits that set a project up. There are none once it is."""
    wanted = []
    if os.path.exists(project / paths.CONFIG_NAME):
        checks = list(configs.load(project).checks.values())  # this explains a file that cannot be read
        written = with_new_agents(edits.read(project / paths.CONFIG_NAME) or "", project, env, clis)
        if checks:
            written = with_proposals(written, configs.load(project, written), checks, clis)
    else:
        written = config_text(project, env, clis)
        written = with_proposals(written, configs.load(project, written), usual_checks(project), clis)
    config = configs.load(project, written)
    wanted.append(Mend(project / paths.CONFIG_NAME, lambda _: written))
    rules = project / RULES_FILE

    def with_block(text: str) -> str:
        if not text.strip():
            return _RULES.format(block=rulebook.block(config))
        try:
            return rulebook.refreshed(text, config)
        except Refused as error:
            raise Refused(f"{rules}: {error}") from None

    wanted += _new_state_file(project)
    # After a new state file, since that imports the rules already.
    wanted += _imports(replace(survey_of(project, config, env), rules=with_block(text_of(rules))), clis)
    wanted.append(Mend(rules, with_block))
    return mends.plan(wanted)


def _new_state_file(project: Path) -> Iterator[Mend]:
    places = [project / name for name in STATE_PLACES]
    file = next(filter(os.path.isfile, places), places[0])
    real, rules = Path(os.path.realpath(file)), project / RULES_FILE
    if STATE_FILE in missing_documents(project) and str(real) != os.path.realpath(rules):
        text = _STATE.format(name=project.name, rules=os.path.relpath(rules, real.parent))
        yield Mend(file, lambda _: text)


def _imports(survey: Survey, clis: Mapping[str, Vendor]) -> Iterator[Mend]:
    """What each CLI needs in order to load the rules."""
    for cli in clis.values():
        for finding in cli.check(survey):
            if finding.code == "docs_incomplete":
                yield from finding.mends
