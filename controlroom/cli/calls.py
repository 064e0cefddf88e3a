"""Calling the hub of the project that the working directory is in. Quick to import."""

import sys
from contextlib import closing

from controlroom.api import client
from controlroom.host.paths import find_project
lazy from controlroom.api.request import Request


def call[Result](request: Request[Result]) -> Result:
    return client.call(find_project(), request)


def show_status_json(team: str | None) -> None:
    with closing(client.Client(find_project())) as hub:
        sys.stdout.buffer.write(hub.status_json(team) + b"\n")


def show_status_line() -> None:
    project = find_project()
    connection = client.try_connect(project)
    if connection is None:  # a status bar must not start hubs
        return
    connection.close()
    with closing(client.Client(project)) as hub:
        print(hub.status_line())
