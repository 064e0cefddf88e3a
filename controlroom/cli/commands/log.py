"""`controlroom log`."""

from contextlib import closing
from datetime import datetime

import click

from controlroom.api.client import Client
from controlroom.api.room import Log
from controlroom.cli.options import json_option, team_option
from controlroom.cli.show import show, show_json
from controlroom.host.paths import find_project
lazy from controlroom.api.rows import MessageRow


@click.command()
@json_option
@team_option
def log(as_json: bool, team: str | None) -> None:
    """Show every message, oldest first."""
    with closing(Client(find_project())) as hub:
        after = None
        while True:
            page = hub.call(Log(team=team, after=after))
            for message in page["messages"]:
                if as_json:
                    show_json(message)
                else:
                    show(_describe(message))
            after = page["next"]
            if after is None:
                return


def _describe(message: MessageRow) -> str:
    when = datetime.fromisoformat(message["time"]).astimezone().strftime("%b %d %H:%M:%S")
    state = f"{message['state']}: {message['why']}" if message["why"] else message["state"]
    head = f"{when}  {message['from']} → {message['to']}  {message['kind']} ({state})"
    return "\n    ".join([head, *message["text"].splitlines()])
