"""Options and arguments that several commands share."""

import sys
from typing import get_args

import click

from controlroom.api.client import LINE_LIMIT
from controlroom.errors import Refused

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
team_option = click.option("--team", metavar="NAME", help="Only that native team, from anywhere.")


def one_of(literal: object) -> click.Choice[str]:
    """The type of an option that takes the values of a `Literal`."""
    return click.Choice(get_args(literal))


def text_of(*words: str) -> str:
    """The words of the command line, or standard input for `-`."""
    if words != ("-",):
        return " ".join(words)
    try:
        return sys.stdin.buffer.read(LINE_LIMIT + 1).decode("utf-8-sig").removesuffix("\n")
    except UnicodeDecodeError:
        raise Refused("Standard input is not UTF-8 text") from None


def piped(context: click.Context, _parameter: click.Parameter, text: str | None) -> str | None:
    """The callback of a parameter whose text is read from standard input if it is `-`."""
    if text is None or context.resilient_parsing:  # shell completion must not wait for input
        return text
    return text_of(text)
