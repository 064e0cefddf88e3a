"""What passes between a keeper and the hub. A keeper outlives an upgrade, so these shapes only ever grow."""

from typing import Literal, NotRequired, TypedDict

TRUST = "trust"  # the ref of the question whether a folder is trusted
BUSY = 1  # the code with which a keeper refuses a prompt for now


class Trust(TypedDict):
    question: str
    env: dict[str, str]  # what tells the CLI that the answer was yes


class Order(TypedDict):
    """All that a keeper needs. It holds no secret."""

    title: str  # of the CLI
    argv: list[str]
    socket: str
    record: str  # the file of its `Event`s
    errors: str  # the file for the CLI's standard error
    resume: str | None
    tool_server: list[str]
    token_variable: str
    tool_prefix: str  # of our tools' names in this CLI
    tools: list[str]
    brief: str  # for the first prompt, where the CLI has no other way to take one
    forgets: bool  # see `Dialect`
    usual_note: str
    login: str  # what to do about a missing one
    trust: Trust | None  # to ask before the CLI starts


class Call(TypedDict):
    """A tool call as it is shown, and as rules see it."""

    tool: str
    subject: str
    details: str  # whole
    syntax: Literal["text", "shell", "diff"]
    command: NotRequired[str]  # only if running that in the agent's folder is all that it does
    paths: NotRequired[list[str]]  # only if editing these is all that it does
    mcp: NotRequired[list[str]]  # the server and the tool
    abridged: NotRequired[bool]  # the CLI gave only its own summary of the input


class Request(TypedDict):
    ref: str
    call: Call


class State(TypedDict):
    """The keeper's present, sent with each change. The first `size` bytes of the record lead up to it."""

    size: int
    phase: Literal["starting", "idle", "working"]
    doubt: bool  # the last line from the CLI could not be read, and may have ended the turn
    requests: list[Request]
    activity: str
    prose_id: str
    prose: str  # so far; the notification `prose` adds to it
    compact: str  # the CLI's command for that, if it has one


class Event(TypedDict, total=False):
    """One line of the record. Each has a `kind`, an `id` and a `time`."""

    kind: Literal[
        "opened",  # session, version, model, mode, window
        "told",  # text, mail, by_user, typed
        "read",  # mail
        "said",  # text
        "ran",  # call
        "result",  # text, failed; its id is the call's
        "answered",  # allow, typed; its id is the request's ref
        "used",  # any of context, window, tokens, cost
        "ended",  # text (its last words), interrupted, error, code
        "note",  # text
        "garbled",  # text
        "failed",  # text: why the keeper gives up
    ]
    id: str
    time: float
    text: str
    session: str
    version: str
    model: str
    mode: str
    mail: list[str]
    by_user: bool
    typed: bool
    call: Call
    failed: bool
    allow: bool
    context: int
    window: int
    tokens: int
    cost: float  # of the whole session, in dollars
    interrupted: bool
    error: str
    code: int


class Prompt(TypedDict, total=False):
    text: str
    held: str  # mail that rides along
    mail: list[str]  # the ids of all that it carries
    by_user: bool
    typed: bool  # in the pane
    command: bool
    images: list[str]


def line_of(call: Call) -> str:
    return f"{call['tool']} {call['subject']}".strip()
