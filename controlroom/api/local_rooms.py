"""The rooms on this machine. Nothing here starts a hub for a room that has none."""

import json
from contextlib import suppress
from pathlib import Path
from typing import cast
lazy from concurrent.futures import ThreadPoolExecutor

from controlroom.api import client
from controlroom.api.request import Request
from controlroom.api.rooms import Counts, Listing, RoomCounts
from controlroom.errors import Refused
from controlroom.host import paths

DOWN: Counts = {"up": False, "working": 0, "decisions": 0, "alerts": 0}


class Unanswered(Refused):
    """A hub is there, but is stopped or hung."""


class Outdated(Unanswered):
    """A hub's code has been upgraded, so it makes way for a new one."""


def project_at(path: str) -> Path:
    """The project that a path is in. Unlike a working directory, a mistyped path must not become one."""
    try:
        folder = Path(path).expanduser().resolve()
    except (RuntimeError, ValueError) as error:
        raise Refused(f"{path}: {error}") from None
    if not folder.is_dir():
        raise Refused(f"There is no folder {folder}")
    project = paths.find_project(folder)
    configured = (project / paths.CONFIG_NAME).is_file() or paths.main_checkout(project) is not None
    if not configured and not (paths.state_dir(project) / paths.JOURNAL_NAME).exists():
        raise Refused(f"{folder} is no project: it has no {paths.CONFIG_NAME}, git repository or room")
    return project


def running() -> dict[str, bool]:
    """Each project that has a room, and whether a hub runs for it."""
    return {
        str(project): has_socket and _has_hub(project)
        for project, has_socket in paths.known_projects().items()
    }


def listing(*, without: Path | None = None) -> Listing:
    """Asks all hubs at once, so that one which hangs costs only its own row."""
    known = paths.known_projects()
    projects = [project for project in known if project != without]
    found: Listing = {"rooms": [], "problems": []}
    with ThreadPoolExecutor(16) as pool:
        asked = {project: pool.submit(_counts, project) for project in projects if known[project]}
    for project in projects:
        try:
            counts = asked[project].result() if project in asked else DOWN
            found["rooms"].append({"host": None, "project": str(project), **counts})
        except (Refused, OSError) as error:
            found["problems"].append({"host": None, "project": str(project), "message": str(error)})
    return found


def ask[Result](
    project: Path, request: Request[Result], *, patience: float = client.QUIET_SECONDS
) -> Result | None:
    """A running hub's answer, or None if there is no hub. It names no installation, so it replaces none."""
    op, args = request.wire()
    try:
        connection = client.try_connect(project)
        if connection is None:
            return None
        connection.settimeout(patience)
        with connection, connection.makefile("rb") as replies:
            connection.sendall(json.dumps({"id": 0, "op": op, "args": dict(args)}).encode() + b"\n")
            line = replies.readline()
    except TimeoutError, Refused:
        raise Unanswered(client.silence(project)) from None
    except ConnectionError:
        return None
    reply = json.loads(line) if line.endswith(b"\n") else {}
    if "retry" in reply:
        raise Outdated("The hub is being replaced")
    if "error" in reply:
        raise Refused(reply["error"])
    return cast(Result | None, reply.get("result"))


def _counts(project: Path) -> Counts:
    try:
        return ask(project, RoomCounts()) or DOWN
    except Outdated:
        return client.call(project, RoomCounts())


def _has_hub(project: Path) -> bool:
    with suppress(Refused):  # that is a hub which does not answer
        connection = client.try_connect(project)
        if connection is None:
            return False
        connection.close()
    return True
