"""When mail goes out, and what it says while it waits."""

from collections.abc import Iterator

from controlroom.model.mail import is_users
from controlroom.model.records import Agent, Message
from controlroom.model.room import Room
from controlroom.rules import routing
from controlroom.rules.actions import Action, Deliver, Explain, Fail, Start


def deliver(room: Room) -> Iterator[Action]:
    boxes: dict[str, list[Message]] = {}
    for message in room.messages.values():
        if message.unread:
            boxes.setdefault(message.to, []).append(message)
    for key, mail in boxes.items():
        agent = room.agents.get(key)
        if agent is None or (agent.origin != "own" and not agent.live):
            yield from (Fail(message, f"{key} is gone") for message in mail)
        elif waking := [m for m in mail if m.state == "queued" and m.attempted_at is None]:
            yield from _deliver_to(room, agent, mail, waking)


def may_start(room: Room, agent: str) -> bool:
    """Whether an agent that fetches its own mail has some that should start a turn."""
    return any(m.to == agent and m.state == "queued" for m in room.messages.values())


def _deliver_to(room: Room, agent: Agent, mail: list[Message], waking: list[Message]) -> Iterator[Action]:
    why = routing.why_down(room, agent)
    if why is None and not agent.live:
        yield Start(agent.key)
    if why is None and (not agent.live or agent.status == "starting" or agent.stopping):
        why = f"{agent.name} is {'stopping' if agent.stopping else 'starting'}"
    if why is None and "deliver" not in agent.can:
        why = f"{agent.name} has not fetched it yet"
    if why is not None:
        yield from (Explain(message, why) for message in waking if message.why != why)
        return
    if any(m.state == "queued" and m.attempted_at is not None for m in mail):
        return
    batches = [[message] for message in waking if is_users(message)][:1]
    # A CLI drops part of a burst, so the next batch waits until the last has been read.
    if not all(map(is_users, waking)) and not any(m.state == "delivered" and not is_users(m) for m in mail):
        batches.append(routing.one_batch(m for m in mail if not is_users(m)))
    if batches:
        yield Deliver(agent.key, batches)
