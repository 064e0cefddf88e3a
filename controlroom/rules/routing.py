"""Who may write to whom, what wakes whom, and what answers a request."""

from collections.abc import Iterable, Sequence

from controlroom.model.mail import frame
from controlroom.model.records import USER, Agent, Message
from controlroom.model.room import Room
from controlroom.model.states import MessageState
from controlroom.rules.waiting import may_put_off

RETIRED_NAMED = 5
BATCH_CHARACTERS = 9_000  # Claude Code cuts what a hook adds to a turn at 10,000


def contacts(room: Room, agent: Agent) -> list[Agent]:
    """Its lead, its workers and its peers."""
    return [
        other
        for other in room.agents.values()
        if other.is_member
        and other.key != agent.key
        and (
            other.key == agent.parent
            or other.parent == agent.key
            or other.key in agent.peers
            or agent.key in other.peers
        )
    ]


def worth_naming(room: Room, agents: Sequence[Agent]) -> list[Agent]:
    """Those agents, less all but the latest few workers from templates that have stopped and have no task."""
    owners = room.task_index.owners
    retired = [a for a in agents if a.template and not a.live and a.key not in owners]
    left_out = {a.key for a in sorted(retired, key=lambda a: a.since)[:-RETIRED_NAMED]}
    return [agent for agent in agents if agent.key not in left_out]


def refusal(room: Room, sender: Agent, to: str) -> str | None:
    """Why an agent may not write to a name, with whom to ask instead."""
    reachable = contacts(room, sender)
    if any(other.key == to for other in reachable):
        return None
    listed = f"You can write to: {', '.join(a.key for a in worth_naming(room, reachable)) or 'nobody'}"
    if to == USER:
        way = "Just say it" if sender.key == room.info.chat else "To ask them, use request_decision"
        return f"The user has no mailbox. {way}. {listed}"
    if to not in room.agents or to == sender.key or not room.agents[to].is_member:
        if to in room.info.templates:
            return f"{to} is a template: start a worker from it with start_agent. {listed}"
        return f"There is no other agent {to!r} in this team. {listed}"
    chain = room.chain(to)
    go_between = chain[chain.index(sender.key) - 1] if sender.key in chain else sender.parent
    return f"You cannot write to {to} directly. " + (f"Ask {go_between} instead" if go_between else listed)


def resting_state(recipient: Agent, sender: str, kind: str) -> MessageState:
    """`queued` for mail that wakes its recipient, `held` for mail that waits for their next turn."""
    if recipient.role == "main":
        return "queued" if sender == USER or kind == "request" else "held"
    return "held" if kind == "fyi" else "queued"


def why_down(room: Room, agent: Agent) -> str | None:
    """Why mail does not start an agent that is not running. None if it runs, or will be started."""
    if agent.live:
        return None
    if not agent.is_supervised:
        return f"{agent.name} is gone"
    if not room.info.up:
        return "the room is down"
    if agent.status == "dead":
        return f"{agent.name} is dead, until it is resumed"
    return f"the user stopped {agent.name}" if agent.stopped_by == "user" else None


def stays_dead(room: Room, agent: Agent) -> bool:
    """Whether `up` leaves it to the user to resume a dead worker.

    The team went on without one that died alone, so what its mail asks for may no longer be wanted.
    """
    if (
        agent.role != "worker"
        or agent.key not in room.mail_index.woken
        or agent.key in room.task_index.under_way
    ):
        return False
    head = room.agents[room.chain(agent.key)[-1]]
    return head.status != "dead" or head.since - agent.since > room.info.alert_after


def answered_by(room: Room, message: Message) -> list[Message]:
    """The requests that a reply answers: the one that it names, or else all that its sender has read.

    Last words answer all of those too, since nothing more is to come.
    """
    if message.kind != "reply":
        return []
    requests = [
        m
        for m in room.messages.values()
        if m.kind == "request" and m.to == message.sender and m.sender == message.to
    ]
    if message.reply_to and not message.automatic:
        return [m for m in requests if m.id == message.reply_to]
    return [m for m in requests if m.state == "read"]


def owed_now(room: Room, agent: Agent) -> dict[str, Message]:
    """By asker, the latest request that an agent's last words should answer as its turn ends."""
    if agent.role == "main":  # its words are for the user
        return {}
    owed = {m.sender: m for m in room.messages.values() if m.to == agent.key and m.state == "read"}
    return {
        asker: request
        for asker, request in owed.items()
        if asker in room.agents and not may_put_off(room, agent, asker)
    }


def one_batch(messages: Iterable[Message]) -> list[Message]:
    """As many of the first messages as fit in one delivery."""
    batch: list[Message] = []
    size = 0
    for message in messages:
        size += len(frame(message)) + 2
        if batch and size > BATCH_CHARACTERS:
            break
        batch.append(message)
    return batch
