"""Accepting mail: limits, long texts, and which requests it answers."""

import asyncio
import time
from collections import deque
from dataclasses import dataclass, field

from controlroom.errors import Refused
from controlroom.host.paths import private_dir, write_private
from controlroom.hub.mail.user_questions import UserQuestions
from controlroom.hub.project import Project
from controlroom.hub.storage.store import Store
from controlroom.model.notes import Note
from controlroom.model.records import HUB, USER, Agent, Message
from controlroom.model.states import RoutedKind
from controlroom.model.text import one_line, plain
from controlroom.rules import routing

LONG_TEXT = 4_000  # characters; a longer one is stored as a file
OPEN_LIMIT = 10_000
SENDS_A_MINUTE = 5_000
WAKE_SECONDS = 2
_LAST_WORDS = Note[str]("last_words")  # of an agent that ended its turn owing a reply


@dataclass
class Outbox:
    store: Store
    project: Project
    questions: UserQuestions
    _sent_at: dict[str, deque[float]] = field(default_factory=dict, init=False)

    def tell(self, agent: str, text: str, *, wake: bool = True) -> None:
        """Sends an agent a line from the hub: a notice, or a held FYI."""
        self.send(HUB, agent, "notice" if wake else "fyi", text)

    def send(
        self,
        sender: str,
        to: str,
        kind: RoutedKind,
        text: str,
        *,
        summary: str = "",
        reply_to: str | None = None,
        task: str | None = None,
        automatic: bool = False,
    ) -> Message:
        """Puts a message in the mail. Whether the sender may write to that agent is the caller's to check."""
        if not plain(text).strip():
            raise Refused("The message is empty")
        if sender != HUB and not automatic:
            self._check_limits(sender, to, kind)
        id, file = self.store.next_id("message", "m"), None
        summary = one_line(summary or text, 200)
        if len(text) > LONG_TEXT and sender != USER and kind != "task":
            try:
                file = private_dir(self.project.folder / "messages") / f"{id}.md"
                write_private(file, text)
            except OSError as error:
                if sender != HUB and not automatic:
                    raise Refused(f"Nothing was sent, because the text cannot be stored: {error}") from None
                file = None  # nobody would send it again, so it goes whole
        recipient = self.store.room.agents[to]
        message = Message(
            id=id,
            team=recipient.team,
            time=time.time(),
            sender=sender,
            to=to,
            kind=kind,
            summary=summary,
            text=text,
            state=routing.resting_state(recipient, sender, kind),
            routed=True,
            reply_to=reply_to,
            task=task,
            automatic=automatic,
            file=str(file) if file else None,
        )
        for request in routing.answered_by(self.store.room, message):
            self.store.update(request, state="answered")
        self.store.put(message)
        if sender == USER and kind == "text":
            self._tell_lead(recipient, text)
        return message

    def note_typed(self, agent: Agent, id: str, text: str, at: float | None, live: bool) -> None:
        """Records what the user typed straight into an agent's pane."""
        if self.store.get("message", id):
            return
        when = at or time.time()
        message = Message(
            id=id,
            team=agent.team,
            time=when,
            sender=USER,
            to=agent.key,
            kind="text",
            summary=one_line(text, 200),
            text=text,
            state="read",
            read_at=when,
        )
        self.store.put(message)
        if live:
            self.questions.was_read(message)
            self._tell_lead(agent, text)

    def turn_started(self, agent: str) -> None:
        self.store.remember(_LAST_WORDS.of(agent), None)

    def turn_ended(self, agent: str, last_words: str) -> None:
        owes = any(m.to == agent and m.kind == "request" for m in self.store.room.messages.values())
        self.store.remember(_LAST_WORDS.of(agent), last_words if owes else None)
        self._reply_automatically(agent)

    def background_ended(self, agent: str) -> None:
        """Some CLIs then take another turn. For the others, the last turn's words stand."""
        asyncio.get_running_loop().call_later(WAKE_SECONDS, self._reply_automatically, agent)

    def _reply_automatically(self, agent: str) -> None:
        room, words = self.store.room, self.store.recall(_LAST_WORDS.of(agent)) or ""
        if agent in room.agents and plain(words).strip():
            for asker, request in routing.owed_now(room, room.agents[agent]).items():
                self.send(agent, asker, "reply", words, reply_to=request.id, automatic=True)

    def _tell_lead(self, agent: Agent, text: str) -> None:
        lead = self.store.room.agents.get(agent.parent or "")
        if lead and lead.is_member and agent.key != self.store.room.info.chat:
            self.tell(lead.key, f"The user told {agent.name} directly, and that wins:\n{text}", wake=False)

    def _answers_a_request(self, sender: str, to: str, kind: RoutedKind) -> bool:
        """Such a reply is always taken, or a full room could never drain."""
        messages = self.store.room.messages.values()
        return kind == "reply" and any((m.kind, m.sender, m.to) == ("request", to, sender) for m in messages)

    def _check_limits(self, sender: str, to: str, kind: RoutedKind) -> None:
        full = sender != USER and len(self.store.room.messages) >= OPEN_LIMIT
        if full and not self._answers_a_request(sender, to, kind):
            raise Refused(f"{OPEN_LIMIT:,} messages are unread or unanswered. Send no more until some are")
        now, recent = time.monotonic(), self._sent_at.setdefault(sender, deque(maxlen=SENDS_A_MINUTE))
        if len(recent) == SENDS_A_MINUTE and now - recent[0] < 60:
            raise Refused(f"That is more than {SENDS_A_MINUTE:,} messages in a minute. Slow down")
        recent.append(now)
