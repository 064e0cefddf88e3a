"""Requests that read an agent's conversation, and that complete what the user types to it."""

from typing import Literal, TypedDict

from controlroom.api.request import Request

StepKind = Literal["told", "said", "ran", "result", "note"]
Syntax = Literal["text", "shell", "diff"]


class Step(TypedDict):
    """One thing that an agent was told, said or ran, what came of that, or an event such as an interrupt."""

    id: str  # unique in its conversation
    place: str  # just before it
    time: float
    kind: StepKind
    by: str  # who told it: `user`, `controlroom` or an agent's name
    text: str  # of a tool call, one line
    detail: str  # the whole command, diff or input of a tool call
    syntax: Syntax  # of the detail
    call: str  # the same in a tool call and its result
    failed: bool
    subagent: str  # names the conversation that this call started


class Page(TypedDict):
    """Steps, oldest first. A page may be short or empty though there are more, so go on from its places."""

    conversation: str  # changes when the agent starts a new one
    steps: list[Step]
    older: str | None  # the place before the page, or None at the start
    newer: str  # the place after it
    at_end: bool


class ReadConversation(Request[Page], who="user", checked=False):
    """A page of an agent's conversation: the last, or the one `before` or `after` a place.

    The place "" is the start, and so is one in a conversation that is over. With a `query`, the page has
    only the steps that hold it.
    """

    agent: str
    subagent: str = ""
    before: str | None = None
    after: str | None = None
    limit: int = 100
    query: str = ""


class SlashCommand(TypedDict):
    name: str  # without the slash
    description: str
    arguments: str  # a hint of what may follow it


class ListCommands(Request[list[SlashCommand]], who="user", checked=False):
    """The slash commands and skills that an agent can be asked to run."""

    agent: str


class FindFiles(Request[list[str]], who="user", checked=False):
    """The files in an agent's folder whose paths hold a text, best first."""

    agent: str
    query: str


def new_step(
    kind: StepKind,
    text: str,
    time: float,
    *,
    by: str = "",
    detail: str = "",
    syntax: Syntax = "text",
    call: str = "",
    failed: bool = False,
    subagent: str = "",
) -> Step:
    """A step whose id and place are yet to be filled in."""
    return {
        "id": "",
        "place": "",
        "time": time,
        "kind": kind,
        "by": by,
        "text": text,
        "detail": detail,
        "syntax": syntax,
        "call": call,
        "failed": failed,
        "subagent": subagent,
    }


def holds(step: Step, query: str) -> bool:
    """Whether a step has a text, in any case."""
    return query.lower() in f"{step['text']}\n{step['detail']}".lower()
