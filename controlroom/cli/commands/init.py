"""`controlroom init`."""

import os

import click

from controlroom.cli.consent import offer
from controlroom.host import paths
lazy from controlroom.doctor import inheritance
lazy from controlroom.drivers.vendors import CLIS
lazy from controlroom.model.text import visible
lazy from controlroom.setup import starter


@click.command()
@click.option("--yes", "-y", is_flag=True, help="Write the changes without asking.")
def init(yes: bool) -> None:
    """Write controlroom.toml, CLAUDE.md and AGENTS.md.

    What is there already is kept. Run again, it adds new specialist folders and agent definitions.
    """
    project = paths.find_project()
    changes = starter.changes(project, os.environ, CLIS)
    if not changes:
        click.echo("Nothing to change: the project is set up.")
    elif not offer(changes, project, yes=yes):
        return
    for finding in inheritance(project, os.environ):
        click.echo(visible(f"{finding.message}. {finding.fix}"))
    if changes:
        click.echo("Next: `controlroom doctor` checks the set-up, and `controlroom up` starts the team.")
