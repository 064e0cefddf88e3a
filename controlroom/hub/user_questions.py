"""Following what the user wrote to an agent until they see its answer, or are told that none came."""

import time

from controlroom.model.notes import Note
from controlroom.model.records import USER, Agent, Alert, Entry, Message
from controlroom.model.text import one_line, plain
from controlroom.model.views import chat_target
from controlroom.rules.alerts import fix
lazy from controlroom.hub.core import Hub

WROTE_AT = Note[float]("user_wrote")  # when the user wrote the last of their messages that an agent read
_ANSWERING = Note[str]("answering")  # the id of that message, until the agent's turn ends
_CUT_OFF = "reply_cut_off"


def being_answered(hub: Hub, agent: str) -> Message | None:
    id = hub.recall(_ANSWERING.of(agent))
    message = hub.get("message", id) if id else None
    return message if isinstance(message, Message) else None


def was_read(hub: Hub, question: Message) -> None:
    hub.remember(WROTE_AT.of(question.to), question.time)
    hub.remember(_ANSWERING.of(question.to), question.id)
    hub.clear(_CUT_OFF, question.to)


def forget(hub: Hub, agent: str) -> None:
    hub.remember(_ANSWERING.of(agent), None)


def said(hub: Hub, entry: Entry) -> None:
    """Shows an agent's first words after a direct message, as the end of its turn may be far off."""
    question = _direct_message(hub, entry.agent)
    if question and entry.time >= question.time and not _first_answer(hub, question):
        show(hub, entry.agent, f"{question.id}:first", entry.text, reply_to=question.id)


def turn_ended(hub: Hub, agent: Agent, last_words: str) -> None:
    if not last_words and (agent.stopping or agent.error):
        return
    if question := _direct_message(hub, agent.key):
        first = _first_answer(hub, question)
        if first is None or first.text.strip() != last_words.strip():
            show(hub, agent.key, f"{question.id}:last", last_words, reply_to=question.id)
    forget(hub, agent.key)


def stopped(hub: Hub, agent: Agent) -> None:
    """Tells the user if an agent was in the middle of its answer. `agent` is as it was just before."""
    question = being_answered(hub, agent.key)
    forget(hub, agent.key)
    # A message such as `/clear` is read without a turn, and so is never seen to be answered.
    at_rest = agent.status == "idle" and not (agent.error or agent.interrupted)
    if question is None or at_rest or agent.origin != "own":
        return
    text = (
        f"{agent.name} stopped before it had answered you ({one_line(question.text, 60)}). "
        "Tell it to go on once it is running"
    )
    words = "You were stopped before you had answered my last message. Check what is done, then answer it."
    go_on = fix(f"Tell {agent.name} to go on", "say", to=agent.key, text=words)
    hub.alert(Alert(code=_CUT_OFF, agent=agent.key, message=text, fixes=[go_on]))


def show(
    hub: Hub, agent: str, id: str, text: str, *, at: float | None = None, reply_to: str | None = None
) -> None:
    """Puts what an agent said to the user in the Inbox. The same id replaces it."""
    if not plain(text).strip():
        return
    before = hub.get("message", id)
    hub.put(
        Message(
            id=id,
            team=hub.room.agents[agent].team,
            time=before.time if isinstance(before, Message) else at or time.time(),
            sender=agent,
            to=USER,
            kind="reply" if reply_to else "text",
            summary=one_line(text, 200),
            text=text,
            state="delivered",
            reply_to=reply_to,
        )
    )


def _direct_message(hub: Hub, agent: str) -> Message | None:
    """What it is answering, if the user would see that answer in neither the chat nor a pane of their own."""
    question = being_answered(hub, agent)
    return question if question and question.routed and agent != chat_target(hub.room) else None


def _first_answer(hub: Hub, question: Message) -> Message | None:
    answer = hub.get("message", f"{question.id}:first")
    return answer if isinstance(answer, Message) else None
