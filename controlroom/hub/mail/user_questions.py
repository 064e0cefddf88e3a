"""Following what the user wrote to an agent until they see its answer, or are told that none came."""

import time
from dataclasses import dataclass

from controlroom.api.fixes import fix
from controlroom.api.mail import Say
from controlroom.hub.alerts import Alerts
from controlroom.hub.storage.store import Store
from controlroom.model.notes import Note
from controlroom.model.records import USER, Agent, Alert, Entry, Message
from controlroom.model.text import one_line, plain
from controlroom.model.views import chat_target

WROTE_AT = Note[float]("user_wrote")  # when the user wrote the last of their messages that an agent read
_ANSWERING = Note[str]("answering")  # the id of that message, until the agent's turn ends
_CUT_OFF = "reply_cut_off"


@dataclass
class UserQuestions:
    store: Store
    alerts: Alerts

    def being_answered(self, agent: str) -> Message | None:
        id = self.store.recall(_ANSWERING.of(agent))
        message = self.store.get("message", id) if id else None
        return message if isinstance(message, Message) else None

    def was_read(self, question: Message) -> None:
        self.store.remember(WROTE_AT.of(question.to), question.time)
        self.store.remember(_ANSWERING.of(question.to), question.id)
        self.alerts.clear(_CUT_OFF, question.to)

    def forget(self, agent: str) -> None:
        self.store.remember(_ANSWERING.of(agent), None)

    def said(self, entry: Entry) -> None:
        """Shows an agent's first words after a direct message, as the end of its turn may be far off."""
        question = self._direct_message(entry.agent)
        if question and entry.time >= question.time and not self._first_answer(question):
            self.show(entry.agent, f"{question.id}:first", entry.text, reply_to=question.id)

    def turn_ended(self, agent: Agent, last_words: str) -> None:
        if not last_words and (agent.stopping or agent.error):
            return
        if question := self._direct_message(agent.key):
            first = self._first_answer(question)
            if first is None or first.text.strip() != last_words.strip():
                self.show(agent.key, f"{question.id}:last", last_words, reply_to=question.id)
        self.forget(agent.key)

    def stopped(self, agent: Agent) -> None:
        """Tells the user if an agent was in the middle of its answer. `agent` is as it was just before."""
        question = self.being_answered(agent.key)
        self.forget(agent.key)
        # A message such as `/clear` is read without a turn, and so is never seen to be answered.
        at_rest = agent.status == "idle" and not (agent.error or agent.interrupted)
        if question is None or at_rest or not agent.is_supervised:
            return
        text = (
            f"{agent.name} stopped before it had answered you ({one_line(question.text, 60)}). "
            "Tell it to go on once it is running"
        )
        words = (
            "You were stopped before you had answered my last message. Check what is done, then answer it."
        )
        go_on = fix(f"Tell {agent.name} to go on", Say(to=agent.key, text=words))
        self.alerts.add(Alert(code=_CUT_OFF, agent=agent.key, message=text, fixes=[go_on]))

    def show(
        self, agent: str, id: str, text: str, *, at: float | None = None, reply_to: str | None = None
    ) -> None:
        """Puts what an agent said to the user in the Inbox. The same id replaces it."""
        if not plain(text).strip():
            return
        before = self.store.get("message", id)
        self.store.put(
            Message(
                id=id,
                team=self.store.room.agents[agent].team,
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

    def _direct_message(self, agent: str) -> Message | None:
        """What it is answering, unless the user sees that answer in the chat or in their own pane."""
        question = self.being_answered(agent)
        return question if question and question.routed and agent != chat_target(self.store.room) else None

    def _first_answer(self, question: Message) -> Message | None:
        answer = self.store.get("message", f"{question.id}:first")
        return answer if isinstance(answer, Message) else None
