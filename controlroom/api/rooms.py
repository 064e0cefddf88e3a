"""Rooms as they are seen from outside: where each is, and what it holds."""

from pathlib import PurePath
from typing import NamedTuple, TypedDict

from controlroom.api.request import Request

# How long a hub knows a repeated call of the user's, whose laptop may have been closed in the middle of it.
ONCE_SECONDS = 7 * 86400


class Address(NamedTuple):
    host: str | None  # None is this machine
    project: str

    @classmethod
    def parse(cls, text: str) -> Address:
        """`[HOST:]PATH`. As for scp, a colon names a host only if it comes before the first slash."""
        host, colon, path = text.partition(":")
        return cls(host, path) if colon and host and "/" not in host else cls(None, text)

    def __str__(self) -> str:
        return f"{self.host}:{self.project}" if self.host else self.project

    def label(self, folders: int = 1) -> str:
        """The host and the last few folders of the path."""
        return str(self._replace(project=str(PurePath(*PurePath(self.project).parts[-folders:]))))


class Counts(TypedDict):
    up: bool
    working: int
    decisions: int
    alerts: int


class RoomRow(Counts):
    host: str | None
    project: str


class Problem(TypedDict):
    """A host or, with a project, a hub that could not be asked."""

    host: str | None
    project: str | None
    message: str


class Listing(TypedDict):
    rooms: list[RoomRow]
    problems: list[Problem]


class RoomCounts(Request[Counts], who="anyone", checked=False):
    """Whether the room is up, and how much works, waits and is wrong in it."""


class RequireUser(Request[None], who="user", checked=False):
    """Does nothing, but is refused to every caller that this room knows as an agent."""
