"""Operations that send and read mail."""

from typing import Any, Literal

from controlroom.api import public
from controlroom.errors import Refused
from controlroom.hub.callers import Caller
from controlroom.hub.ops import EVERY_ROLE, op
from controlroom.model.mail import frame
from controlroom.model.records import USER, Message
from controlroom.model.views import chat_target
from controlroom.rules import routing
lazy from controlroom.hub.core import Hub


@op("user")
def say(hub: Hub, caller: Caller, *, text: str, to: str | None = None) -> dict[str, Any]:
    """The user's words, for the agent in the chat or the one named."""
    if to is None:
        if (target := chat_target(hub.room)) is None:
            live = [a.key for a in hub.room.agents.values() if a.live and a.parent is None]
            raise Refused(
                f"Choose whom to talk to: {', '.join(live)}"
                if live
                else "There is nobody to talk to. Start the room with `controlroom up`"
            )
        hub.store.update(hub.room.info, chat=target)
        agent = hub.room.agents[target]
    else:
        agent = hub.room.find_agent(to)
    if agent.origin == "watched" and not (agent.live and "deliver" in agent.can):
        raise Refused(f"{agent.name} cannot be reached from here" if agent.live else f"{agent.name} is gone")
    return public.message(hub.post.send(USER, agent.key, "text", text))


@op("user")
def choose_chat(hub: Hub, caller: Caller, *, agent: str) -> None:
    hub.store.update(hub.room.info, chat=(hub.room.find_agent(agent)).key)


@op("agent", tool_for=EVERY_ROLE)
def send_message(
    hub: Hub,
    caller: Caller,
    *,
    to: str,
    text: str,
    kind: Literal["request", "reply", "fyi"] = "request",
    summary: str | None = None,
    reply_to: str | None = None,
) -> dict[str, Any]:
    """Write to your lead, one of your workers or a peer. A request expects an answer; an fyi wakes nobody."""
    to = to.strip().removeprefix("@")
    if refusal := routing.refusal(hub.room, hub.room.agents[caller.key], to):
        raise Refused(refusal)
    if reply_to:
        original = hub.get("message", reply_to)
        if not isinstance(original, Message) or original.to != caller.key:
            raise Refused(
                f"You were sent no message {reply_to!r}. Leave reply_to out, or give the header's id"
            )
        kind = "reply"
    sent = hub.post.send(caller.key, to, kind, text, summary=summary or "", reply_to=reply_to or None)
    result: dict[str, Any] = {"id": sent.id, "to": to, "state": sent.state}
    if sent.state == "held":
        result["note"] = f"This does not wake {to}, who sees it with their next turn"
    elif why := routing.why_down(hub.room, hub.room.agents[to]):
        result["note"] = f"It waits: {why}"
    return result


@op("agent", tool_for=EVERY_ROLE)
def read_messages(hub: Hub, caller: Caller, *, id: str | None = None) -> str:
    """Fetch your unread mail or, by id, the whole text of a long message."""
    if id is None:
        texts = [frame(m) for m in take_mail(hub, caller.key)]
        if any(m.to == caller.key and m.unread and m.sender != USER for m in hub.room.messages.values()):
            texts.append("Mail is on its way to you, and comes by itself.")
        return "\n\n".join(texts) or "No unread mail."
    message = hub.get("message", id)
    if not isinstance(message, Message) or caller.key not in (message.sender, message.to):
        raise Refused(f"You have no message {id!r}")
    hub.courier.receipt(caller.key, [id], "read")
    return frame(message, whole=True)


def take_mail(hub: Hub, agent: str) -> list[Message]:
    """Marks as read, and returns, the mail that is not on its way by another channel."""
    fetches_all, driver = "deliver" not in hub.room.agents[agent].can, hub.driver(agent)
    mail = [m for m in hub.room.messages.values() if m.to == agent and m.unread]
    mail = [m for m in mail if fetches_all or not (m.sender == USER or (driver and driver.carries(m.id)))]
    hub.courier.receipt(agent, [m.id for m in mail], "read")
    return mail
