"""What is journalled about a Claude Code process, so that the next hub can go on where this one stopped."""

from typing import NotRequired, TypedDict

from controlroom.model.notes import Note
from controlroom.model.states import Window


class SavedTurn(TypedDict):
    """The fields of `turns.Turn`."""

    id: str
    for_user: bool
    started_at: float
    evidence: str
    ended_at: float | None
    error: str | None
    pasted: bool
    last_words: str
    stopped_at: float
    parting: str
    sent_back: bool
    written: bool


class SavedProse(TypedDict):
    """The fields of a message in `speech`. Its text is that of its entry, and then `ending`."""

    entry: str
    turn: str
    ending: NotRequired[str]
    text: NotRequired[str]  # whole, in what the first release saved
    shown_as: str | None
    written_as: str | None
    probe: str
    streaming: bool


class Progress(TypedDict, total=False):
    """How far an agent's conversation has been followed. Each part restores its own keys."""

    path: str  # of its transcript
    offset: int
    live_since: float
    subagents: list[str]
    speech: list[SavedProse]
    turns: list[SavedTurn]
    reading: str | None
    counted: str
    scheduled: int
    unwritten: list[str]
    told: list[str]
    riding: dict[str, str]


class CountedUpTo(TypedDict):
    """A place in a subagent's transcript, with the last reply before it and that reply's tokens."""

    offset: int
    reply: str
    tokens: int


class SubagentTokens(TypedDict):
    """How far the tokens of one conversation's subagents have been counted."""

    session: str
    since: float  # rows before this are history
    files: dict[str, CountedUpTo]  # by name


# Each of these is kept for one agent: `PROGRESS.of(agent.key)`.
PROGRESS = Note[Progress]("claude")
COST = Note[float]("claude-cost")  # the CLI's own last figure
SUBAGENT_TOKENS = Note[SubagentTokens]("claude-subagent-tokens")
WINDOWS = Note[list[Window]]("claude-windows")  # as its status line last gave them
HAS_TOOLS = Note[bool]("claude-tools")  # whether its process has listed our tools, once that is known
HOME = Note[str]("claude-home")  # the folder that a wrapper script gave the CLI
TRANSCRIPT = Note[str]("claude-transcript")  # the last one of a team's member, which outlives its process
# Our reply to one hook. It shares the prefix of clients' calls, with an empty caller, to expire as they do.
HOOK_REPLY = Note[str]("call:")
