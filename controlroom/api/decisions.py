"""Requests that ask the user, and that answer."""

from typing import Literal, TypedDict

from controlroom.api.request import NOT_MAIN, Request
from controlroom.model.states import DecisionKind


class Asked(TypedDict):
    id: str
    note: str


class RequestDecision(Request[Asked], who="agent", tool_for=NOT_MAIN):
    """Ask the user, in one line: give `options` and the `default` that you recommend, or neither for an open
    question. `blocks` are ids of tasks that must wait. The default applies only at a `deadline`, in seconds.
    Returns at once; the answer wakes you."""

    summary: str
    options: list[str] | None = None
    default: str | None = None
    blocks: list[str] | None = None
    details: str | None = None
    deadline: float | None = None


class AnswerDecision(Request[dict[str, str]], who="agent", tool_for=("main",)):
    """Relay the answer that the user gave you to an open choice. Unless their whole message was that option's
    label or number, it is only proposed, and they confirm it on their screen. For an open question give no
    option: their message is proposed as they wrote it."""

    id: str
    option: str = ""


class OpenDecision(TypedDict):
    id: str
    kind: DecisionKind
    agent: str
    summary: str
    options: list[str]
    blocks: list[str]


class ListDecisions(Request[list[OpenDecision]], who="team", tool_for=("main",)):
    """List the decisions that wait for the user."""


class Decide(Request[None], who="user"):
    """Answers a decision. `deny` turns down any kind; a question takes `answers`, or one as `option`.

    `reason` is the user's note, which any answer can carry.
    """

    id: str
    option: str | None = None
    answers: list[list[str]] | None = None
    reason: str = ""
    always: bool = False  # grants this exact call
    similar: bool = False  # grants the rules that are suggested for it
    rules: list[str] | None = None  # grants these
    how: Literal["key", "command"] = "command"
