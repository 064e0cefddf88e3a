"""The fixed values that records' fields take. Quick to import."""

from typing import Literal

Role = Literal["main", "coordinator", "worker", "lead", "teammate", "subagent", "agent"]
Status = Literal["starting", "working", "waiting", "idle", "stopped", "dead", "unknown"]
TaskStatus = Literal["pending", "in_progress", "completed", "failed", "cancelled"]
MessageState = Literal["held", "queued", "delivered", "read", "answered", "failed"]
DecisionKind = Literal["choice", "permission", "question", "plan", "dialog"]
OnDone = Literal["chain", "notify"]
