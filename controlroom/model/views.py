"""Which stream an item belongs to. The hub pages history by this, and screens sort changes by it."""

from typing import Literal

from controlroom.model.records import (
    HUB,
    USER,
    Account,
    Agent,
    Alert,
    Entry,
    Info,
    Message,
    Record,
    Schedule,
    StreamItem,
    Task,
)
from controlroom.model.room import Room

View = Literal["chat", "coordinator", "inbox"]


def chat_target(room: Room, team: str | None = None) -> str | None:
    """Whom the user chats with: a team's lead, or the one chosen, or the only live lead or agent."""
    if team is not None:
        return next((a.key for a in room.agents.values() if a.leads == team), None)
    if room.info.chat in room.agents:
        return room.info.chat
    heads = [a for a in room.agents.values() if a.live and a.parent is None and in_scope(room, None, a)]
    leads = [a for a in heads if room.children(a.key)]
    candidates = leads or heads
    return candidates[0].key if len(candidates) == 1 else None


def coordinator_of(room: Room, chat: str | None) -> str | None:
    """Whose traffic the Coordinator panel shows: with no coordinator, that of the agent in the chat."""
    coordinator = room.with_role("coordinator")
    watched = chat in room.agents and not room.agents[chat].is_member
    return coordinator.key if coordinator and not watched else chat


def outside_tmux(room: Room, agent: Agent | None) -> Agent | None:
    """The running agent, or the one in whose process it runs, if the user started that outside tmux."""
    if agent is None or not agent.live:
        return None
    inside = agent.role in ("teammate", "subagent")
    hosts = [room.agents[key] for key in room.chain(agent.key)] if inside else [agent]
    if any(host.pane for host in hosts):
        return None
    return next((host for host in reversed(hosts) if host.pid and not host.is_supervised), None)


def belongs(item: StreamItem, view: View, chat: str | None, coordinator: str | None) -> bool:
    if isinstance(item, Alert):
        return view == "inbox"
    if isinstance(item, Entry):
        in_chat = item.agent == chat and item.for_user and item.kind != "ran"
        if in_chat:
            return view == "chat"
        return view == "coordinator" and item.agent == coordinator
    if _is_chat(item, chat):
        return view == "chat"
    if item.to == USER:  # the Coordinator panel has these words as an entry
        return view == "inbox"
    return view == "inbox" or (view == "coordinator" and coordinator in (item.sender, item.to))


def is_plumbing(item: StreamItem) -> bool:
    """Whether it is a message in nobody's own words, whose news other panels have. A failure never is."""
    if not isinstance(item, Message) or item.state == "failed":
        return False
    return item.protocol or item.sender == HUB or (item.sender == USER and item.kind == "answer")


def _is_chat(message: Message, chat: str | None) -> bool:
    return message.sender == USER and message.to == chat and message.kind == "text"


def parties(item: StreamItem) -> tuple[str | None, str | None]:
    if isinstance(item, Message):
        return item.sender, item.to
    return item.agent, None


def in_team(room: Room, team: str | None, agent: str | None) -> bool:
    """Whether an agent's key is shown under `--team`. With no team asked for, all of this project are."""
    if team is None:
        return not any(in_team(room, other, agent) for other in room.info.visiting)
    if agent is None:
        return False
    return agent.startswith(f"{team}/") or (agent in room.agents and room.agents[agent].leads == team)


def in_scope(room: Room, team: str | None, record: Record) -> bool:
    """Whether a record is shown under `--team`."""
    if isinstance(record, Info | Account | Schedule):
        return True
    if isinstance(record, Alert) and record.team:
        return record.team == team if team else record.team not in room.info.visiting
    if team is None:
        about_the_room = isinstance(record, Alert) and not (record.agent or record.task)
        return about_the_room or not any(in_scope(room, other, record) for other in room.info.visiting)
    if isinstance(record, Agent):
        return team in (record.team, record.leads)
    if isinstance(record, Task):
        return record.team == team
    if isinstance(record, Message):
        return record.team == team or any(in_team(room, team, party) for party in parties(record))
    if isinstance(record, Alert) and record.agent is None:
        return record.task is None or record.task.startswith(f"{team}/")
    return in_team(room, team, record.agent)
