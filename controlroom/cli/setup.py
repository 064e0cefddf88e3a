"""`init` and `doctor`."""

import json
import os
import shutil
import sys
import textwrap
from collections import Counter
from pathlib import Path

import click

from controlroom.errors import Refused
from controlroom.host import paths
from controlroom.model.text import visible
lazy from controlroom.doctor import examine, inheritance
lazy from controlroom.doctor.clis import CLIS
lazy from controlroom.drivers.findings import Finding
lazy from controlroom.host import edits, mends
lazy from controlroom.host.edits import Edit
lazy from controlroom.model.summary import counted
lazy from controlroom.setup import starter

_SEVERITY_COLOURS = {"error": "red", "warning": "yellow", "info": "blue"}
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@click.command()
@click.option("--yes", "-y", is_flag=True, help="Write the changes without asking.")
def init(yes: bool) -> None:
    """Write controlroom.toml, CLAUDE.md and AGENTS.md.

    What is there already is kept.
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


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print the findings as one JSON object.")
@click.option("--fix", is_flag=True, help="Mend what is mechanical, after showing the changes.")
@click.option("--yes", "-y", is_flag=True, help="With --fix: write the changes without asking.")
def doctor(as_json: bool, fix: bool, yes: bool) -> None:
    """Find silent misconfiguration. Exits with 1 if there is an error."""

    if yes and not fix:
        raise click.UsageError("--yes goes with --fix")
    project = paths.find_project()
    found = examine(project, os.environ)
    if fix:
        changes, left_out = mends.plan_possible(mend for finding in found for mend in finding.mends)
        for reason in left_out:
            click.echo(visible(f"Not mended. {reason}"), err=as_json)
        if not changes:
            click.echo("Nothing that --fix can mend.", err=as_json)
        elif offer(changes, project, yes=yes, err=as_json):
            found = examine(project, os.environ)
    if as_json:
        click.echo(json.dumps({"findings": [finding.as_json() for finding in found]}))
    else:
        _report(found, project)
    if any(finding.severity == "error" for finding in found):
        raise click.exceptions.Exit(1)


def offer(changes: list[Edit], project: Path, *, yes: bool, err: bool = False) -> bool:
    """Shows changes to the user's files and, if the user agrees, writes them. Returns whether it did."""

    if Path.cwd() != project:
        click.echo(visible(f"In {project}:"), err=err)
    for change in changes:
        edits.require_writable(change)
        show_diff(change.diff(project), err=err)
    if not (yes or agrees("Write these changes?", err=err)):
        click.echo("Nothing was written.", err=err)
        return False
    backups = edits.apply(changes, paths.state_dir(project))
    names = dict.fromkeys(paths.short(change.path, project) for change in changes)
    click.echo(
        visible(f"Wrote {', '.join(names)}." + (f" Backups are in {backups}" if backups else "")), err=err
    )
    return True


def agrees(question: str, *, err: bool = False) -> bool:
    try:
        return click.confirm(question, err=err)
    except click.Abort:
        click.echo(err=err)
        raise Refused("No answer, so nothing was written; --yes writes without asking") from None


def show_diff(diff: str, *, err: bool = False) -> None:
    for line in visible(diff).split("\n"):
        heading = line.startswith(("--- ", "+++ ", "chmod "))
        click.secho(line, fg=None if heading else _DIFF_COLOURS.get(line[:1]), bold=heading, err=err)


def _report(found: list[Finding], project: Path) -> None:

    for finding in found:
        severity = click.style(f"{finding.severity:<8}", fg=_SEVERITY_COLOURS[finding.severity], bold=True)
        file = visible(paths.short(finding.file, project)) if finding.file else ""
        click.echo(f"{severity}{finding.code}  {click.style(file, bold=True)}")
        click.echo(f"{_indented(finding.message)}\n{_indented(f'Fix: {finding.fix}')}\n")
    counts = Counter(finding.severity for finding in found if finding.severity != "info")
    summary = ", ".join(counted(count, severity) for severity, count in counts.items())
    if fixable := sum(bool(finding.mends) for finding in found):
        summary += f". `controlroom doctor --fix` can mend {fixable}"
    click.echo(f"{summary or 'No errors or warnings'}.")


def _indented(text: str) -> str:
    """Wrapped only on a terminal, so that a pipe gets each statement on one line."""
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    lines = textwrap.wrap(visible(text), max(20, width - 9), break_long_words=False, break_on_hyphens=False)
    return "\n".join(" " * 8 + line for line in lines)
