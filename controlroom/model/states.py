"""The fixed values and small shapes that records' fields take. Quick to import."""

from typing import Literal, TypedDict

Table = Literal["agent", "task", "message", "entry", "decision", "alert", "info"]
Role = Literal["main", "coordinator", "worker", "lead", "teammate", "subagent", "agent"]
Status = Literal["starting", "working", "waiting", "idle", "stopped", "dead", "unknown"]
Ability = Literal["deliver", "interrupt", "compact", "stop", "resume"]
Trouble = Literal["death", "stall", "no_model", "tool_loop", "message_loop"]  # what a lead may mend
TaskStatus = Literal["pending", "in_progress", "completed", "failed", "cancelled"]
OnDone = Literal["chain", "notify"]
MessageState = Literal["held", "queued", "delivered", "read", "answered", "failed"]
# The kinds of mail that the hub carries. A native team's mail may have any kind.
RoutedKind = Literal["request", "reply", "fyi", "text", "answer", "task", "notice"]
DecisionKind = Literal["choice", "permission", "question", "plan", "dialog", "review"]
ChoiceCause = Literal["confirm", "tries"]  # a task needs a go-ahead, or was refused too often
# How a decision was closed. It is empty while the decision is open.
ClosedHow = Literal["", "key", "command", "pane", "deadline", "relayed", "always", "cli", "withdrawn"]


class Question(TypedDict):
    """One of the questions that a decision asks."""

    question: str
    options: list[str]
    multiple: bool  # more than one option may be picked


class Fix(TypedDict):
    """Something that the user can do from an alert: a request as it goes on the wire, with a label."""

    label: str
    op: str
    args: dict[str, object]
