"""Requests that only screens make."""

from typing import Literal, TypedDict

from controlroom.api.request import Request
from controlroom.model.states import Table

# A record's table, its key and its packed fields. With no fields, the record is gone.
PackedRecord = tuple[Table, str, dict[str, object] | None]


class Snapshot(TypedDict):
    records: list[PackedRecord]


class Subscribe(Request[Snapshot], who="anyone"):
    """The room as it is. Changes follow on the same connection."""


class History(Request[list[PackedRecord]], who="anyone", checked=False):
    """One page of a stream, oldest first. `chat` is whom the screen that asks is talking to."""

    view: Literal["chat", "coordinator", "inbox", "decisions"]
    before: tuple[float, str] | None = None
    limit: int = 100
    query: str = ""
    agent: str | None = None
    team: str | None = None
    chat: str | None = None
    plumbing: bool = True  # whether the hub's own messages and protocol chatter are included


class MessageText(Request[str], who="anyone"):
    """The whole text of a message."""

    id: str


class Thread(Request[list[PackedRecord]], who="anyone"):
    """A message with the request that it answers and all replies to that, oldest first."""

    id: str


class Undelivered(Request[list[str]], who="anyone", checked=False):
    """The messages that failed since then, in a line each."""

    since: float
    team: str | None = None


class Seen(Request[None], who="user", checked=False):
    """The user has looked at the screen, or at the coordinator's reports."""

    reports: bool = False
