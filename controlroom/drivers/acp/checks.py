"""What `doctor` knows of every CLI that speaks the protocol."""

from collections.abc import Iterator

from controlroom.drivers.acp.dialect import Dialect
from controlroom.drivers.findings import Finding
from controlroom.drivers.survey import Survey
from controlroom.host.programs import find_program


def check(survey: Survey, cli: str, dialect: Dialect) -> Iterator[Finding]:
    members = survey.running_on(cli)
    names = [each.name for each in members if not dialect.may_be_logged_in(each.folder, survey.env)]
    if names and find_program(cli, survey.env):
        message = f"No login of {dialect.title} was found, for {', '.join(names)}"
        yield Finding("no_login", "warning", None, message, dialect.login)
    for member in members:
        if member.excluded:
            message = f"{dialect.title} cannot leave out a file, so {member.name} gets all its instructions"
            yield Finding("agent_dir", "warning", survey.config_file, message, "Remove exclude_instructions")
