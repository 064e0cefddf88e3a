"""`controlroom doctor`."""

import json
import os
import shutil
import sys
import textwrap
from collections import Counter
from pathlib import Path

import click

from controlroom.cli.consent import offer
from controlroom.host import paths
lazy from controlroom.doctor import examine
lazy from controlroom.drivers.findings import Finding
lazy from controlroom.host import mends
lazy from controlroom.model.summary import counted
lazy from controlroom.model.text import visible

_SEVERITY_COLOURS = {"error": "red", "warning": "yellow", "info": "blue"}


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
