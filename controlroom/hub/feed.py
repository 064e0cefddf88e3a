"""Turning what a driver saw into changes of the room."""

import time
from collections.abc import Iterable
from typing import Any, Literal

from controlroom.drivers.ports import Port
from controlroom.hub import user_questions, verify
from controlroom.model.mail import Parcel
from controlroom.model.records import Agent, Decision, Entry, MessageState, Status
from controlroom.model.views import chat_target
from controlroom.rules import routing
lazy from controlroom.hub.core import Hub


class AgentFeed:
    """The hub's side of `drivers.ports.Feed`, which says what each method means."""

    def __init__(self, hub: Hub, key: str) -> None:
        self._hub = hub
        self._key = key

    @property
    def agent(self) -> Agent:
        return self._hub.room.agents[self._key]

    @property
    def port(self) -> Port:
        return self._hub

    def update(self, **fields: Any) -> None:
        had_background = self.agent.background
        agent = self._hub.store.update(self.agent, **fields)
        if had_background and not agent.background and agent.live:
            self._hub.post.background_ended(agent.key)

    def detail(self, label: str, text: str | None) -> None:
        details = {**self.agent.details, label: text}
        self.update(details={label: text for label, text in details.items() if text is not None})

    def status(
        self, status: Status, evidence: str, why: str = "", *, at: float | None = None, retrying: bool = False
    ) -> None:
        agent = self.agent
        self.update(why=why, evidence=evidence, retrying=retrying)
        if status == agent.status:
            return
        activity = agent.activity if status in ("working", "waiting") else ""
        self.update(status=status, since=at or time.time(), activity=activity)
        if agent.status == "starting":  # it has grown since it was first weighed
            self.update(memory_mb=None)
        self._hub.courier.retry_now(self._key)
        if not self.agent.live:
            user_questions.stopped(self._hub, agent)
            self.update(background=0, stopping=False, stops_at=None, memory_mb=None)
            self._hub.courier.requeue(self._key)
            for prompt in self.prompts():
                self.withdraw(prompt.id, "withdrawn")

    def turn_started(self, *, for_user: bool) -> None:
        self._hub.post.turn_started(self._key)
        if self.agent.status == "idle" and not for_user:
            user_questions.forget(self._hub, self._key)
        self.update(for_user=for_user or self.agent.role == "main", error=None, interrupted=False, spent=True)

    def turn_ended(self, last_words: str = "", *, error: str | None = None) -> None:
        self.update(error=error, activity="")
        last_words = "" if error else last_words
        user_questions.turn_ended(self._hub, self.agent, last_words)
        self._hub.post.turn_ended(self._key, last_words)
        self._hub.courier.retry_now(self._key)
        self._hub.crew.refresh_worktree(self.agent)
        if self.agent.background:
            self._hub.spawn(self._hub.crew.note_commands(self.agent))

    def said(
        self,
        id: str,
        text: str,
        *,
        streaming: bool = False,
        at: float | None = None,
        for_user: bool | None = None,
    ) -> None:
        entry = self._entry(id, "said", text, at, for_user=for_user, streaming=streaming)
        if not streaming:
            user_questions.said(self._hub, entry)

    def said_to_user(self, id: str, text: str, *, at: float | None = None) -> None:
        if self._key == chat_target(self._hub.room):
            self.said(id, text, at=at, for_user=True)
        else:
            user_questions.show(self._hub, self._key, f"{self._key}:{id}", text, at=at)

    def ran(self, id: str, text: str, *, at: float | None = None, talk: bool = False) -> None:
        self._entry(id, "ran", text, at, talk=talk)

    def note(self, id: str, text: str, *, at: float | None = None) -> None:
        self._entry(id, "note", text, at)

    def _entry(
        self,
        id: str,
        kind: Literal["said", "ran", "note"],
        text: str,
        at: float | None,
        *,
        for_user: bool | None = None,
        streaming: bool = False,
        talk: bool = False,
    ) -> Entry:
        id = f"{self._key}:{id}"
        if self.agent.role == "main":  # whoever woke it
            for_user = True
        if isinstance(before := self._hub.get("entry", id), Entry):
            for_user = before.for_user if for_user is None else for_user
            if (before.text, before.streaming, before.for_user) == (text, streaming, for_user):
                return before
            return self._hub.store.update(before, text=text, streaming=streaming, for_user=for_user)
        if for_user is None:
            for_user = self.agent.for_user
        when = at or time.time()
        entry = Entry(
            id=id,
            time=when,
            agent=self._key,
            kind=kind,
            text=text,
            for_user=for_user,
            streaming=streaming,
            talk=talk,
        )
        self._hub.put(entry)
        return entry

    def user_typed(self, id: str, text: str, *, at: float | None = None, live: bool = False) -> None:
        self._hub.post.note_typed(self.agent, f"{self._key}:{id}", text, at, live or at is None)

    def receipt(
        self, ids: Iterable[str], state: MessageState, why: str = "", *, to_fetch: bool = False
    ) -> None:
        self._hub.courier.receipt(self._key, ids, state, why, to_fetch=to_fetch)

    def in_flight(self) -> list[Parcel]:
        return self._hub.courier.in_flight(self._key)

    def take_held(self) -> Parcel | None:
        return self._hub.courier.take_held(self._key)

    def ask(self, decision: Decision) -> Decision:
        return self._hub.decisions.ask_prompt(self._key, decision)

    def prompts(self) -> list[Decision]:
        return [d for d in self._hub.room.decisions.values() if d.agent == self._key and d.kind != "choice"]

    def withdraw(self, decision: str, how: str = "pane", answer: str | None = None) -> None:
        self._hub.decisions.withdraw(decision, how, answer)

    def refuse_message(self, to: str) -> str:
        room = self._hub.room
        name = to.removeprefix(f"{room.info.name}-")
        advice = routing.refusal(room, self.agent, name) or f"Use to={name!r}"
        return f"In this team, messages go through the controlroom tool send_message. {advice}"

    async def may_complete(self, task: str, outputs: list[str], check: str | None) -> str | None:
        return await verify.gate_native(self._hub, task, outputs, check)
