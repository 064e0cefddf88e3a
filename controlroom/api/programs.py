"""Requests of a program on the command driver, which must itself tell what a CLI would show."""

from typing import Literal, TypedDict

from controlroom.api.request import Request
from controlroom.api.rows import MessageRow


class AwaitMail(Request[None], who="agent", waits=True):
    """Ends the program's turn, and returns once there is mail that wakes it."""


class FetchedMessage(MessageRow):
    task: str | None
    framed: str  # its text under the header that says whom it is from


class FetchMail(Request[list[FetchedMessage]], who="agent"):
    """Takes the caller's unread mail."""


class Report(Request[None], who="agent"):
    """Shows what the program says or runs. With `more`, the next text continues this one."""

    text: str | None = None
    more: bool = False
    running: str | None = None
    failed: bool = False  # what it was running has failed
    context: tuple[int, int] | None = None
    idle: bool = False


class Permission(TypedDict):
    allow: bool
    reason: str


class AskPermission(Request[Permission], who="agent", waits=True):
    """Waits until the user allows or denies something."""

    tool: str
    details: str
    syntax: Literal["text", "shell", "diff"] = "shell"
