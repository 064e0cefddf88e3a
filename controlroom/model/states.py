"""The fixed values and small shapes that records' fields take. Quick to import."""

from typing import Literal, TypedDict

Table = Literal[
    "agent", "task", "message", "entry", "decision", "alert", "info", "account", "spending", "schedule"
]
RunResult = Literal["open", "completed", "failed", "cancelled", "not_started"]  # of a schedule
Role = Literal["main", "coordinator", "worker", "lead", "teammate", "subagent", "agent"]
Status = Literal["starting", "working", "waiting", "idle", "stopped", "dead", "unknown"]
Ability = Literal["deliver", "interrupt", "compact", "stop", "resume"]
Trouble = Literal["death", "stall", "no_model", "tool_loop", "message_loop"]  # what a lead may mend
# Why a turn failed, whatever the CLI.
Failure = Literal[
    "usage_limit",  # the plan's window is spent
    "rate_limit",  # too many requests just now
    "server_error",  # an overload, or another fault of the vendor's
    "billing_error",  # no credit
    "authentication_failed",
    "invalid_request",
    "model_not_found",
    "max_output_tokens",
    "unknown",
]
TaskStatus = Literal["pending", "in_progress", "completed", "failed", "cancelled"]
OnDone = Literal["chain", "notify"]
MessageState = Literal["held", "queued", "delivered", "read", "answered", "failed"]
# The kinds of mail that the hub carries. A native team's mail may have any kind.
RoutedKind = Literal["request", "reply", "fyi", "text", "answer", "task", "notice"]
DecisionKind = Literal["choice", "permission", "question", "plan", "dialog", "review"]
# A task needs a go-ahead, was refused too often, or waits for the budget.
ChoiceCause = Literal["confirm", "tries", "budget"]
# How a decision was closed. It is empty while the decision is open.
ClosedHow = Literal["", "key", "command", "pane", "deadline", "relayed", "always", "cli", "withdrawn"]


class Question(TypedDict):
    """One of the questions that a decision asks."""

    question: str
    options: list[str]
    multiple: bool  # more than one option may be picked


class Window(TypedDict):
    """How much of a plan's allowance for some hours or days is used."""

    name: str  # its length, such as 5h or 7d
    used_percent: float
    resets_at: float


class BudgetAnswer(TypedDict):
    """What the user said when a figure of the budget was passed."""

    go_on: bool
    until: float  # when that day or window ends


class Fix(TypedDict):
    """Something that the user can do from an alert: a request as it goes on the wire, with a label."""

    label: str
    op: str
    args: dict[str, object]
