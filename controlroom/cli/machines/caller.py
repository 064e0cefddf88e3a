"""Keeping agents to their own room. A far hub sees only ssh, so it cannot tell who is behind that."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from controlroom.api import local_rooms
from controlroom.api.rooms import RequireUser
from controlroom.drivers.vendors import AGENT_VARIABLES
from controlroom.errors import Refused
from controlroom.host import paths, processes

PATIENCE_SECONDS = 0.5


def require_user() -> None:
    """Refuses a caller that its environment, its ancestry or any hub on this machine shows to be an agent."""
    with asking_hubs_about_caller():
        pass


@contextmanager
def asking_hubs_about_caller() -> Iterator[None]:
    """`require_user`, with other work done in the block while the hubs answer."""
    for name in AGENT_VARIABLES:
        if name in os.environ:
            raise Refused(f"Only the user may reach other rooms, and {name} is set, as in an agent's shell")
    for pid in processes.ancestors(os.getpid()):
        if paths.TOKEN_VARIABLE in (processes.environment(pid) or {}):
            raise Refused("Only the user may reach other rooms, and an agent started this command")
    projects = [project for project, has_socket in paths.known_projects().items() if has_socket]
    with ThreadPoolExecutor(16) as pool:
        answers = pool.map(_require_user_in, projects)
        yield
        list(answers)


def _require_user_in(project: Path) -> None:
    """A hub that hangs must not hold up the other rooms. The agents that it started have a token anyway."""
    with suppress(local_rooms.Unanswered):
        local_rooms.ask(project, RequireUser(), patience=PATIENCE_SECONDS)
