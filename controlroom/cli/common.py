"""What the commands share. Quick to import."""

import json
import sys
from contextlib import closing
lazy from typing import Any

from controlroom.api.client import LINE_LIMIT, Client, try_connect
from controlroom.errors import Refused
from controlroom.host.paths import find_project
lazy from controlroom.model.text import plain


def call(op: str, /, **args: Any) -> Any:
    """Runs one operation in this project's hub. Arguments that are None are left out."""
    with closing(Client(find_project())) as client:
        return client.call(op, **{name: value for name, value in args.items() if value is not None})


def text_of(*words: str) -> str:
    """The words of the command line, or standard input for `-`."""
    if words != ("-",):
        return " ".join(words)
    try:
        return sys.stdin.buffer.read(LINE_LIMIT + 1).decode("utf-8-sig").removesuffix("\n")
    except UnicodeDecodeError:
        raise Refused("Standard input is not UTF-8 text") from None


def piped(context: Any, _parameter: object, text: str | None) -> str | None:
    """The callback of a parameter that is one text. Shell completion must not wait for input."""
    return text if text is None or context.resilient_parsing else text_of(text)


def show(text: str) -> None:
    """Prints text that may hold an agent's words."""

    print(plain(text), flush=True)


def show_json(value: Any) -> None:
    sys.stdout.write(json.dumps(value) + "\n")


def show_status_json(team: str | None) -> None:
    with closing(Client(find_project())) as client:
        sys.stdout.buffer.write(client.call_for_json("status", team=team) + b"\n")


def show_status_line() -> None:
    if connection := try_connect(find_project()):  # a status bar must not start hubs
        connection.close()
        print(call("status_line"))
