"""A screen's connection to a hub on another machine."""

import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path

from controlroom.api.decisions import Decide
from controlroom.api.mail import Say
from controlroom.api.rooms import ONCE_SECONDS, Address
from controlroom.host import paths
from controlroom.ui.machines.machine import FarMachine
from controlroom.ui.room.link import Call, Link, Streams

LEAST_SKEW_SECONDS = 3  # less than that may be the link's delay
LONGEST_WAIT_SECONDS = ONCE_SECONDS - 4 * 86400  # well inside the time for which a hub knows a repeat
LATE_SECONDS = 30  # after that the user no longer expects an action, such as a stop, to happen


class FarLink(Link):
    def __init__(self, machine: FarMachine, project: str) -> None:
        super().__init__(Path(project))
        self.machine = machine
        self.address = Address(machine.host, project)

    @property
    def folder(self) -> Path:
        return paths.far_room_dir(self.machine.host, self.address.project)

    @asynccontextmanager
    async def _connection(self) -> AsyncIterator[Streams]:
        async with self.machine.connect("link", self.address.project) as far:
            ahead = round(far.greeting["time"] - time.time())
            self.skew = ahead if abs(ahead) >= LEAST_SKEW_SECONDS else 0
            self._give_up(_is_too_late, self._lost())
            yield far.reader, far.writer

    def _arguments(self, given: Mapping[str, object]) -> Mapping[str, object]:
        """This machine's environment stays here. The far end puts its own in."""
        return {name: {} if name == "env" else value for name, value in given.items()}

    def _could_not_connect(self, why: str) -> str:
        """Answers and messages wait for the link. Anything else, such as a stop, would come too late."""
        self._give_up(lambda call: not _is_users_word(call), self._lost())
        return f"{self.machine.host} is out of reach" if self.machine.trouble else why

    def _lost(self) -> str:
        return f"The link to {self.machine.host} dropped. Check later whether this took effect"

    def _went_away(self) -> str:
        return f"The link to {self.machine.host} dropped"

    def _silence(self) -> str:
        return f"The hub on {self.machine.host} does not answer"

    @property
    def unsent(self) -> int:
        return sum(map(_is_users_word, self._waiting.values()))


def _is_too_late(call: Call) -> bool:
    """A laptop that slept may connect at its first try, with no failure that would have ended the call."""
    return time.time() - call.made_at > (LONGEST_WAIT_SECONDS if _is_users_word(call) else LATE_SECONDS)


def _is_users_word(call: Call) -> bool:
    return call.op in (Say.OP, Decide.OP)
