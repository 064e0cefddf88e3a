"""When mail goes out, what it says while it waits, and when it has waited too long."""

from collections.abc import Iterator, Mapping

from controlroom.model.mail import is_users
from controlroom.model.records import Agent, Message
from controlroom.model.room import Room
from controlroom.model.summary import counted
from controlroom.model.text import span
from controlroom.rules import routing, usage_limits
from controlroom.rules.actions import Action, Deliver, Set, Start
from controlroom.rules.alerts import AlertCause, resume_fixes
from controlroom.rules.authority import lead_of
from controlroom.rules.clock import Clock
from controlroom.rules.limits import may_be_delayed

LONG_TURN = 30  # times the patience: a busy agent reads only between tool calls, or after its turn


def deliver(room: Room, clock: Clock, delayed: Mapping[str, str]) -> Iterator[Action | AlertCause]:
    """Sends the mail that is due. `delayed` gives the reason for each request that a limit holds back."""
    for key, mail in room.mail_index.unread.items():
        agent = room.agents.get(key)
        if agent is None or (not agent.is_supervised and not agent.live):
            yield from (Set(message, state="failed", why=f"{key} is gone") for message in mail)
            continue
        woken = room.mail_index.woken.get(key, ())
        obsolete = [] if agent.live else [m for m in woken if _is_obsolete(room, m)]
        if obsolete:
            yield from map(_set_aside, obsolete)
            continue
        why = usage_limits.why_held(room, agent, clock.now)
        if why and not routing.why_down(room, agent):
            yield from _explain([m for m in woken if m.state == "queued" and m.attempted_at is None], why)
            continue
        if _may_have_met_a_limit(clock, agent):
            continue
        for message in woken:
            if message.id in delayed:
                yield from _explain([message], delayed[message.id])
        due = [m for m in woken if m.id not in delayed]
        unsent = [m for m in due if m.state == "queued" and m.attempted_at is None]
        if unsent:
            yield from _deliver_to(room, agent, mail, unsent)
        if due:
            yield from _overdue(room, clock, agent, due)


def may_start(room: Room, agent: str) -> bool:
    """Whether an agent that fetches its own mail has some that should start a turn."""
    if usage_limits.is_held(room, room.agents[agent]):
        return False
    return any(
        m.state == "queued" and (m.to_fetch or not may_be_delayed(room.agents[agent], m))
        for m in room.mail_index.woken.get(agent, ())
    )


def _may_have_met_a_limit(clock: Clock, agent: Agent) -> bool:
    """A CLI may say only a moment after a refused request that the plan's limit was the cause."""
    return agent.error == "rate_limit" and agent.status == "idle" and not clock.past(agent.since, clock.soon)


def _is_obsolete(room: Room, message: Message) -> bool:
    """Whether it is about one of the room's tasks that is no longer its recipient's business."""
    task, key = room.tasks.get(message.task or ""), message.to
    if task is None or task.team:
        return False
    if (
        message.kind == "notice" and key in room.mail_index.owing
    ):  # it may be the news that its reply waits for
        return False
    if task.status == "in_progress" and task.owner == key:
        return False
    return message.kind == "task" or not task.open or key not in (task.marked_by, lead_of(room, task))


def _set_aside(message: Message) -> Set:
    """A brief is dropped. News is kept for whenever the agent next has a turn."""
    if message.kind == "task":
        return Set(message, state="failed", attempts=0, why="its task was taken back first")
    return Set(message, state="held", kind="fyi", why="")


def _explain(mail: list[Message], why: str, *, to_fetch: bool = False) -> list[Set]:
    return [Set(m, why=why, to_fetch=to_fetch) for m in mail if (m.why, m.to_fetch) != (why, to_fetch)]


def _deliver_to(room: Room, agent: Agent, mail: list[Message], unsent: list[Message]) -> Iterator[Action]:
    why = routing.why_down(room, agent)
    if why is None and not agent.live:
        yield Start(agent.key)
    if why is None and (not agent.live or agent.status == "starting" or agent.stopping):
        why = f"{agent.name} is {'stopping' if agent.stopping else 'starting'}"
    if why is not None:
        yield from _explain(unsent, why)
        return
    if "deliver" not in agent.can:
        yield from _explain(unsent, f"{agent.name} has not fetched it yet", to_fetch=True)
        return
    if any(m.state == "queued" and m.attempted_at is not None for m in mail):
        return
    batches = [[message] for message in unsent if is_users(message)][:1]
    # A CLI drops part of a burst, so the next batch waits until the last has been read.
    last_batch_unread = any(m.state == "delivered" and not is_users(m) for m in mail)
    if not last_batch_unread and not all(map(is_users, unsent)):
        batches.append(routing.one_batch(m for m in mail if not is_users(m)))
    if batches:
        yield Deliver(agent.key, batches)


def _overdue(room: Room, clock: Clock, agent: Agent, mail: list[Message]) -> Iterator[AlertCause]:
    first = mail[0]
    what = f"{counted(len(mail), 'message')} for {agent.name}"
    if not agent.live:
        why = routing.why_down(room, agent)
        if room.info.up and why:
            text = f"{what} cannot be delivered: {why}. Resume it, and it gets its mail"
            yield AlertCause("mail_waiting", clock.soon, text, agent.key, fixes=resume_fixes(agent))
        return
    # Its start or its prompt is what holds the mail up, and each of those is shown already.
    if agent.status == "starting" or (agent.status == "waiting" and agent.key in room.task_index.asking):
        return
    after = clock.patience * (LONG_TURN if agent.status == "working" else 1)
    why = first.why or f"{agent.name} is {agent.status}"
    text = f"{what} went unread for over {span(after)}: {why}. Open its pane to see what holds it up"
    yield AlertCause("unread", after, text, agent.key, about=f"{first.id} {agent.status}")
