"""Requests that send and read mail."""

from typing import Literal, NotRequired, TypedDict

from controlroom.api.request import EVERY_ROLE, Request
from controlroom.api.rows import MessageRow

MailKind = Literal["request", "reply", "fyi"]


class Say(Request[MessageRow], who="user"):
    """The user's words, for the agent in the chat or the one named.

    With `command`, they are one of that agent's slash commands with its arguments, and are run.
    """

    text: str
    to: str | None = None
    command: bool = False


class ChooseChat(Request[None], who="user"):
    """Makes an agent the one that the user chats with."""

    agent: str


class Sent(TypedDict):
    id: str
    to: str
    state: str
    note: NotRequired[str]


class SendMessage(Request[Sent], who="agent", tool_for=EVERY_ROLE):
    """Write to your lead, one of your workers or a peer. A request expects an answer, which wakes you; an fyi
    wakes nobody. To answer one, give its id as `reply_to`."""

    to: str
    text: str
    kind: MailKind = "request"
    summary: str | None = None
    reply_to: str | None = None


class ReadMessages(Request[str], who="agent", tool_for=EVERY_ROLE):
    """Fetch your unread mail or, by id, the whole text of a long message."""

    id: str | None = None


class NudgeRequest(Request[None], who="user"):
    """Reminds an agent of a request that it has not answered."""

    id: str


class Resend(Request[None], who="user"):
    """Puts a message that failed back in the mail."""

    id: str
