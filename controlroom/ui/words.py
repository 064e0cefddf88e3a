"""How records are put into words and marks. No state is told by colour alone."""

from controlroom.model.records import HUB, USER, Agent, Decision, Message, Task, name_of
from controlroom.model.room import Room
from controlroom.ui.toolkit.lines import Span, brief

CONTEXT_WARNING = 0.8

STATUS_MARKS = {
    "working": ("●", "good"),
    "waiting": ("◆", "warn"),
    "idle": ("○", "muted"),
    "starting": ("◌", "accent"),
    "stopped": ("□", "muted"),
    "dead": ("✗", "bad"),
    "unknown": ("?", "muted"),
}
TASK_MARKS = {
    "done": ("✓", "good"),
    "checking": ("◐", "accent"),
    "working": ("●", "accent"),
    "ready": ("◇", "accent"),
    "blocked": ("○", "muted"),
    "failed": ("✗", "bad"),
    "cancelled": ("–", "muted"),
    "gone": ("–", "muted"),
}
_MERGE_STATES = {
    "queued": ("merging", "accent"),
    "merged": ("merged", "good"),
    "dropped": ("dropped", "muted"),
}
_RECEIPTS = {
    "held": ("· for its next turn", "muted"),
    "queued": ("… waiting", "muted"),
    "delivered": ("› delivered", "muted"),
    "read": ("✓ read", "good"),
    "answered": ("✓ answered", "good"),
    "failed": ("✗ failed", "bad"),
}


def who(room: Room, key: str | None) -> str:
    """An agent's name, with its team where another has the same."""
    if key in (None, USER, HUB):
        return {USER: "you", HUB: "controlroom"}.get(key or "", "-")
    name = name_of(key or "")
    shared = any(agent.name == name and agent.key != key for agent in room.agents.values())
    return brief(key or "" if shared else name, 60)


def agent_of(decision: Decision) -> str:
    """Whom a decision is from. The hub asks for a review on behalf of the change's owner."""
    return decision.change["owner"] if decision.change else decision.agent


def asker(room: Room, decision: Decision) -> str:
    return who(room, agent_of(decision) or HUB) + (f" › {brief(decision.via, 30)}" if decision.via else "")


def receipt(message: Message) -> Span:
    return _RECEIPTS[message.state]


def context(agent: Agent) -> Span:
    if (used := agent.context_used) is None:
        return (thousands(agent.context_tokens) if agent.context_tokens else "", "muted")
    return (f"!{used:.0%}", "bold+bad") if used >= CONTEXT_WARNING else (f"{used:.0%}", "muted")


def thousands(number: int) -> str:
    if number >= 1_000_000:
        return f"{number / 1e6:.1f}M"
    return f"{number // 1000}k" if number >= 1000 else str(number)


def task_state(room: Room, task: Task) -> str:
    """One of TASK_MARKS."""
    if not task.open:
        return "done" if task.status == "completed" else task.status
    if task.archived:
        return "gone"
    if task.status == "in_progress":
        return "checking" if task.checking else "working"
    return "blocked" if room.blocked(task) else "ready"


def waits_for(room: Room, task: Task) -> str:
    """What a blocked task is waiting for."""
    holders = [holder.key for holder in room.holders(task)]
    return f"waits for {task_ids(holders, most=2) if holders else 'you'}"


def merge_state(room: Room, task: Task) -> Span | None:
    """How far its change has come, if it has handed one in."""
    if task.merge == "review":
        is_the_users = any(d.kind == "review" and d.task == task.key for d in room.decisions.values())
        return ("review it", "warn") if is_the_users else ("in review", "other")
    if task.merge == "queued" and task.hold:
        return ("sent", "other") if task.hold in ("sending", "sent") else ("merge held", "bad")
    return _MERGE_STATES[task.merge] if task.merge else None


def task_ids(keys: list[str], most: int = 4) -> str:
    ids = " ".join(f"#{brief(name_of(key), 12)}" for key in keys[:most])
    return f"{ids} +{len(keys) - most}" if len(keys) > most else ids


def outcome(room: Room, decision: Decision) -> str:
    """How a closed decision ended."""
    if decision.how == "withdrawn":
        return "withdrawn"
    how = {
        "key": "on the screen",
        "command": "by command",
        "pane": "in the pane",
        "deadline": "by default, at its deadline",
        "relayed": "relayed",
        "always": "always allowed",
        "cli": "by the CLI itself",
    }.get(decision.how, decision.how)
    by = who(room, decision.answered_by) if decision.answered_by else ""
    return " · ".join(filter(None, (brief(decision.answer or "answered"), by, how)))


def state_of(agent: Agent | None) -> list[Span]:
    """An agent's status and context, for a title."""
    if agent is None:
        return []
    used, role = context(agent)
    return [(agent.status, STATUS_MARKS[agent.status][1]), (f"context {used}" if used else "", role)]


def tool_call(line: str, folder: str) -> str:
    """A call in one line. A path starts at the agent's folder, whose own path would fill the row."""
    tool, space, subject = line.partition(" ")
    return tool + space + subject.removeprefix(f"{folder}/") if folder else line
