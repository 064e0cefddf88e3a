"""When mail goes out, what it says while it waits, and when it has waited too long."""

from collections.abc import Iterator, Mapping

from controlroom.model.mail import is_users
from controlroom.model.records import Agent, Message, name_of
from controlroom.model.room import Room
from controlroom.model.summary import counted
from controlroom.model.text import span
from controlroom.rules import routing
from controlroom.rules.actions import Action, Deliver, Set, Start
from controlroom.rules.alerts import Concern, revive
from controlroom.rules.clock import Clock
from controlroom.rules.limits import may_be_delayed

LONG_TURN = 30  # times the patience: a busy agent reads only between tool calls, or after its turn
_UNFETCHED = "{} has not fetched it yet"


def deliver(room: Room, clock: Clock, delayed: Mapping[str, str]) -> Iterator[Action | Concern]:
    """`delayed` has the requests that a limit holds back, with why."""
    ties = room.ties
    for key, mail in ties.unread.items():
        agent = room.agents.get(key)
        if agent is None or (agent.origin != "own" and not agent.live):
            yield from (Set(message, {"state": "failed", "why": f"{key} is gone"}) for message in mail)
            continue
        woken = ties.woken.get(key, ())
        yield from (
            Set(m, {"why": delayed[m.id]}) for m in woken if m.id in delayed and m.why != delayed[m.id]
        )
        if due := [m for m in woken if m.id not in delayed]:
            if waking := [m for m in due if m.state == "queued" and m.attempted_at is None]:
                yield from _deliver_to(room, agent, mail, waking)
            yield from _overdue(room, clock, agent, due)


def may_start(room: Room, agent: str) -> bool:
    """Whether an agent that fetches its own mail has some that should start a turn."""
    return any(
        m.state == "queued"
        and (not may_be_delayed(room.agents[agent], m) or m.why == _UNFETCHED.format(name_of(agent)))
        for m in room.ties.woken.get(agent, ())
    )


def _deliver_to(room: Room, agent: Agent, mail: list[Message], waking: list[Message]) -> Iterator[Action]:
    why = routing.why_down(room, agent)
    if why is None and not agent.live:
        yield Start(agent.key)
    if why is None and (not agent.live or agent.status == "starting" or agent.stopping):
        why = f"{agent.name} is {'stopping' if agent.stopping else 'starting'}"
    if why is None and "deliver" not in agent.can:
        why = _UNFETCHED.format(agent.name)
    if why is not None:
        yield from (Set(message, {"why": why}) for message in waking if message.why != why)
        return
    if any(m.state == "queued" and m.attempted_at is not None for m in mail):
        return
    batches = [[message] for message in waking if is_users(message)][:1]
    # A CLI drops part of a burst, so the next batch waits until the last has been read.
    if not all(map(is_users, waking)) and not any(m.state == "delivered" and not is_users(m) for m in mail):
        batches.append(routing.one_batch(m for m in mail if not is_users(m)))
    if batches:
        yield Deliver(agent.key, batches)


def _overdue(room: Room, clock: Clock, agent: Agent, mail: list[Message]) -> Iterator[Concern]:
    first = mail[0]
    what = f"{counted(len(mail), 'message')} for {agent.name}"
    if not agent.live:
        if room.info.up and (why := routing.why_down(room, agent)):
            text = f"{what} cannot be delivered: {why}. Resume it, and it gets its mail"
            yield Concern("mail_waiting", clock.soon, text, agent.key, fixes=revive(agent))
        return
    # Its start or its prompt is what holds the mail up, and each of those is shown already.
    if agent.status == "starting" or (agent.status == "waiting" and agent.key in room.board.asking):
        return
    after = clock.patience * (LONG_TURN if agent.status == "working" else 1)
    why = first.why or f"{agent.name} is {agent.status}"
    text = f"{what} went unread for over {span(after)}: {why}. Open its pane to see what holds it up"
    yield Concern("unread", after, text, agent.key, about=f"{first.id} {agent.status}")
