"""Whether the team's documents exist and match the config, and who inherits them. No prose is judged."""

import json
import os
from collections.abc import Iterator

from controlroom.config import Config
from controlroom.drivers.findings import Finding
from controlroom.drivers.survey import RULES_FILE, Survey, text_of
from controlroom.drivers.vendors import CLIS
from controlroom.errors import Refused
from controlroom.host.mends import Mend
from controlroom.host.paths import CONFIG_NAME
from controlroom.setup import rulebook
from controlroom.setup.project import STATE_FILE, missing_documents

_PURPOSES = {STATE_FILE: "the project's state", RULES_FILE: "the team's rules"}


def check_documents(survey: Survey, config: Config) -> Iterator[Finding]:
    if survey.configured:
        for name in missing_documents(survey.project):
            message = f"There is no {name}, so {_PURPOSES[name]} will live only in one agent's conversation"
            yield Finding("docs_missing", "warning", survey.project / name, message, "Run `controlroom init`")
    file = survey.project / RULES_FILE
    text = text_of(file)
    try:
        rulebook.find(text)
    except Refused as error:
        fix = "Correct that, then run `controlroom init`"
        yield Finding("docs_incomplete", "warning", file, f"{RULES_FILE}: {error}", fix)
    if survey.rules != text:
        yield Finding(
            "docs_incomplete",
            "warning",
            file,
            f"The generated roles and handoffs in {RULES_FILE} no longer match {CONFIG_NAME}",
            "Run `controlroom init` to refresh them",
            (Mend(file, lambda text: rulebook.refreshed(text, config)),),
        )


def check_inheritance(survey: Survey) -> Iterator[Finding]:
    """Only the user can tell whether a file above a specialist's folder is meant for it."""
    for name, cli in CLIS.items():
        for member in survey.specialists(name):
            files = cli.inherited(member.folder, member.excluded, survey.home)
            if not files:
                continue
            example = json.dumps([os.path.relpath(files[0], survey.project)], ensure_ascii=False)
            yield Finding(
                "inherited_instructions",
                "info",
                survey.config_file if survey.configured else member.folder,
                f"{member.name} inherits {', '.join(map(survey.show, files))} from above its own folder",
                f"If one of them is meant for another agent, list it in {member.name}'s table in "
                f"{CONFIG_NAME}, as in exclude_instructions = {example}",
            )
