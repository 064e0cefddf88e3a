"""Reading the manual's pages, and the commands that they describe."""

import re
from pathlib import Path

import click

from controlroom.cli.group import group

CHECKOUT = Path(__file__).parents[2]
PAGES = [CHECKOUT / "README.md", CHECKOUT / "CHANGELOG.md", *sorted(CHECKOUT.glob("docs/**/*.md"))]


def read(page):
    """The text of a page, which is given by its path or by its name in docs/."""
    return (CHECKOUT / "docs" / page).read_text(encoding="utf-8")


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", read(page), re.DOTALL)


def section(page, heading):
    """The text from a second-level heading to the next."""
    return read(page).split(f"\n## {heading}\n")[1].split("\n## ")[0]


def first_column(text, title):
    """Each piece of code in the first column of the tables whose first column has that title."""
    tables = re.findall(rf"^\| {title} \|.*\n((?:\|.*\n)+)", text + "\n", re.MULTILINE)
    cells = [row.split("|")[1] for table in tables for row in table.splitlines()]
    return [code for cell in cells for code in re.findall(r"`([^`]+)`", cell)]


def commands(command=group, words=()):
    """Every command that `--help` shows, by the words that follow `controlroom`."""
    found = {words: command}
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            below = command.get_command(context, name)
            if not below.hidden:
                found |= commands(below, (*words, name))
    return found
