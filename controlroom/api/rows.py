"""The shapes of the JSON that scripts rely on. Keys may be added, and are never renamed."""

from collections.abc import Mapping, Sequence
from typing import NotRequired, TypedDict

from controlroom.model.reviews import MergeState
from controlroom.model.states import DecisionKind, MessageState, Role, Status, TaskStatus


class AgentRow(TypedDict):
    name: str
    team: str | None
    role: Role
    cli: str
    status: Status
    why: str
    trouble: str  # a stall or a loop, in a line
    evidence: str
    activity: str
    reports_to: str | None
    description: str
    origin: str
    cwd: str
    pane: str | None
    pid: int | None
    branch: str | None
    context_tokens: int | None
    context_window: int | None
    tokens_used: int | None
    cost: float | None
    memory_mb: int | None


class TaskRow(TypedDict):
    id: str
    team: str | None
    subject: str
    status: TaskStatus
    owner: str | None
    blocked_by: list[str]
    blocked: bool
    verified: bool
    reason: str
    waiting: str
    outputs: list[str]
    check: str | None
    checking: bool
    released: bool
    branch: str | None
    commit: str | None
    merge: MergeState | None
    merge_note: str
    tokens_used: int | None
    cost: float | None
    note: NotRequired[str]  # what happens next
    brief: NotRequired[str]  # for its owner
    description: NotRequired[str]  # of a task that was asked for by id


class DecisionRow(TypedDict):
    id: str
    kind: DecisionKind
    agent: str
    summary: str
    details: str
    options: list[str]
    default: str | None
    proposed: str | None
    questions: Sequence[Mapping[str, object]]
    blocks: list[str]
    answerable: bool
    similar: list[list[str]]
    task: str | None


class AlertRow(TypedDict):
    id: str
    code: str
    agent: str | None
    task: str | None
    message: str


MessageRow = TypedDict(
    "MessageRow",
    {
        "id": str,
        "team": str | None,
        "time": str,
        "from": str,
        "to": str,
        "kind": str,
        "summary": str,
        "text": str,
        "state": MessageState,
        "why": str,
        "reply_to": str | None,
        "automatic": bool,
        "file": str | None,
    },
)


class WindowRow(TypedDict):
    cli: str
    window: str
    used_percent: float
    resets_at: float


class RoomStatus(TypedDict):
    project: str
    up: bool
    chat: str | None
    agents: list[AgentRow]
    tasks: list[TaskRow]
    decisions: list[DecisionRow]
    alerts: list[AlertRow]
    config_changed: bool
    left_out: NotRequired[tuple[int, int]]  # how many old agents and tasks, where those were not asked for
    usage: list[WindowRow]
