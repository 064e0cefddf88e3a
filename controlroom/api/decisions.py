"""Requests that ask the user, and that answer."""

from typing import Literal, TypedDict

from controlroom.api.request import NOT_MAIN, Request


class Asked(TypedDict):
    id: str
    note: str


class RequestDecision(Request[Asked], who="agent", tool_for=NOT_MAIN):
    """Ask the user to choose, in one line. `blocks` are the ids of tasks that must wait for the answer. The
    default applies only if you set a `deadline` in seconds. Returns at once; the answer comes later."""

    summary: str
    options: list[str]
    default: str
    blocks: list[str] | None = None
    details: str | None = None
    deadline: float | None = None


class AnswerDecision(Request[dict[str, str]], who="agent", tool_for=("main",)):
    """Relay the answer that the user gave you to an open choice. Unless their whole message was that option's
    label or number, it is only proposed, and they confirm it on their screen."""

    id: str
    option: str


class Decide(Request[None], who="user"):
    """Answers a decision. `deny` turns down any kind; a question takes `answers`, or one as `option`."""

    id: str
    option: str | None = None
    answers: list[list[str]] | None = None
    reason: str = ""
    always: bool = False
    how: Literal["key", "command"] = "command"
