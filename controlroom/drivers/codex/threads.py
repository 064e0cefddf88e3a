"""The threads in one app-server: the agent's own conversation, and the sub-agents beneath it."""

import time
from dataclasses import dataclass, field, replace

from controlroom.drivers import specialists
from controlroom.drivers.codex.wire import Item, Thread, ThreadStatus, UsageFields
from controlroom.drivers.ports import Feed
from controlroom.model.records import Agent, Alert
from controlroom.model.states import Status
from controlroom.model.summary import counted

EVIDENCE = "Codex's app-server"


@dataclass(slots=True)
class ThreadState:
    """What is known of one thread."""

    thread: Thread
    status: ThreadStatus
    turn: str | None = None
    turns: int = 0  # how many it is known to have begun
    expected: bool = False  # a sub-agent that is about to begin its first turn
    steps: dict[str, Item] = field(default_factory=dict)  # begun and not finished
    commands: set[str] = field(default_factory=set)  # still running after their turn
    usage: UsageFields = field(default_factory=UsageFields)
    retry: str = ""  # the failed request that it is trying again

    @property
    def is_subagent(self) -> bool:
        return bool(self.thread.parent_thread_id)

    @property
    def in_turn(self) -> bool:
        return self.status.active or self.turn is not None

    @property
    def busy(self) -> bool:
        return self.in_turn or self.expected or bool(self.commands)

    @property
    def label(self) -> str:
        thread = self.thread
        return (thread.agent_path or "").rpartition("/")[2] or thread.agent_nickname or thread.id[-4:]

    @property
    def activity(self) -> str:
        return next((action for item in reversed(self.steps.values()) if (action := item.action)), "")

    def meaning(self) -> tuple[Status, str]:
        """Its status in the room's terms, and why."""
        status, why = self.status.meaning()
        if status == "working" and self.retry:
            return status, f"API error: {self.retry}"
        if status == "idle" and self.busy:
            return "working", ""
        return status, why


def publish(feed: Feed, own: ThreadState, others: list[ThreadState]) -> None:
    """Shows the agent's status, and a row for each of its sub-agents that is at work."""
    busy = [track for track in others if track.busy]
    status, why = own.meaning()
    if not own.in_turn and (busy or own.commands):
        waits = [reason for state, reason in map(ThreadState.meaning, busy) if state == "waiting"]
        counts = {"sub-agent": len(busy), "background command": len(own.commands)}
        running = ", ".join(counted(n, noun) for noun, n in counts.items() if n)
        status, why = ("waiting", waits[0]) if waits else ("working", running)
    shown = replace(feed.agent, background=len(busy) + len(own.commands), activity=own.activity, **own.usage)
    if shown != feed.agent:
        feed.update(background=shown.background, activity=shown.activity, **own.usage)
    if (feed.agent.status, feed.agent.why) != (status, why):
        retrying = status == "working" and own.in_turn and bool(own.retry)
        feed.status(status, EVIDENCE, why, retrying=retrying)
    show_subagents(feed, [track for track in busy if track.is_subagent])


def show_subagents(feed: Feed, tracks: list[ThreadState]) -> None:
    lead, port = feed.agent, feed.port
    before = {row.session: row for row in port.room.children(lead.key) if row.role == "subagent"}
    for track in tracks:
        row = before.pop(track.thread.id, None) or _row(feed, track)
        status, why = track.meaning()
        since = row.since if row.status == status else time.time()
        row = replace(row, status=status, why=why, since=since, activity=track.activity, **track.usage)
        if row != port.room.agents.get(row.key):
            port.put(row)
    for row in before.values():
        port.drop(row)


def _row(feed: Feed, track: ThreadState) -> Agent:
    lead = feed.agent
    if specialist := specialists.named(feed.port.room, [track.label]):
        message = f"{lead.name} started a sub-agent named {specialist.name}, which is not that specialist"
        feed.port.alert(Alert(code=specialists.CODE, agent=lead.key, about=track.label, message=message))
    name = f"{lead.name}.{track.label}"
    return Agent(
        name=f"{name}-{track.thread.id[-4:]}" if name in feed.port.room.agents else name,
        role="subagent",
        cli="codex",
        origin="watched",
        parent=lead.key,
        evidence=EVIDENCE,
        cwd=track.thread.cwd,
        session=track.thread.id,
        model=track.thread.model,
    )
