"""Tells the room what happens in the agent's own thread."""

import time

from controlroom.drivers.codex import mail, prompts
from controlroom.drivers.codex.wire import Item, Turn
from controlroom.drivers.ports import Feed
from controlroom.model.records import Message
from controlroom.model.text import one_line

OPEN_QUESTION = "question:"  # begins the ref of a question that the turn does not wait for


class Conversation:
    """A step that is `missed` happened while no hub listened. The room may have heard of it before."""

    def __init__(self, feed: Feed) -> None:
        self._feed = feed
        self._streams: dict[str, str] = {}
        self._reviewing = False  # the prompt of a review is Codex's own, though the user asked for it

    def begun(self, item: Item, *, missed: bool = False) -> None:
        feed, at = self._feed, _time(item) if missed else None
        if item.type == "enteredReviewMode":
            self._reviewing = True
            feed.turn_started(for_user=True)
        elif item.type == "userMessage":
            self._read(item, at)
        elif item.type == "agentMessage" and not item.is_message_to_user:
            self._streams[item.id] = item.text
        elif action := item.action:
            feed.ran(item.id, action, at=at, talk=item.only_talks)

    def delta(self, id: str, text: str) -> None:
        if id in self._streams:
            self._streams[id] += text
            self._feed.said(id, self._streams[id], streaming=True)

    def finished(self, item: Item, *, missed: bool = False) -> None:
        feed, at = self._feed, _time(item) if missed else None
        self._streams.pop(item.id, None)
        if item.is_message_to_user and item.text.strip():
            feed.said_to_user(item.id, item.text, at=at)
        elif item.type in ("agentMessage", "plan") and item.text.strip():
            feed.said(item.id, item.text, at=at)
            if item.questions:
                feed.ask(prompts.open_question(item, OPEN_QUESTION + item.id))
        elif item.type == "contextCompaction":
            feed.note(item.id, "Context compacted", at=at)
        elif item.status == "failed":
            feed.failed(item.id)

    def ended(self, turn: Turn, *, missed: bool = False) -> None:
        self.cut_off()
        self._reviewing = False
        at = turn.completed_at + 1 if missed and turn.completed_at else None
        replies = [item for item in turn.items if item.type == "agentMessage" and not item.is_message_to_user]
        last_words = replies[-1].text if replies else ""
        if turn.status == "interrupted":
            self._feed.note(turn.id, "Interrupted", at=at)
            self._feed.update(interrupted=True)
        elif turn.error:
            self._feed.note(turn.id, f"API error: {one_line(turn.error.message, 400)}", at=at)
        error = turn.error.code if turn.error and turn.status == "failed" else None
        self._feed.turn_ended(last_words if turn.status == "completed" else "", error=error)
        if error == "usage_limit":
            self._feed.limit_reached(at=turn.completed_at if missed else None)

    def cut_off(self) -> None:
        """Closes prose that Codex will not finish."""
        for id, text in self._streams.items():
            if text:
                self._feed.said(id, text)
        self._streams.clear()

    def _read(self, item: Item, at: float | None) -> None:
        feed, ids = self._feed, mail.ids_of(item.client_id)
        self.cut_off()
        messages = [feed.port.get("message", id) for id in ids]
        senders = [message.sender for message in messages if isinstance(message, Message)]
        typed = not (item.client_id or "").startswith(mail.OURS)
        feed.turn_started(for_user=typed or not ids or "user" in senders)
        feed.receipt(ids, "read")
        if typed and not self._reviewing:
            feed.user_typed(item.id, item.prompt, at=at)
            for decision in feed.prompts():
                if (decision.ref or "").startswith(OPEN_QUESTION):
                    feed.withdraw(decision.id, answer=one_line(item.prompt))


def _time(item: Item) -> float:
    return item.started_at_ms / 1000 if item.started_at_ms else time.time()
