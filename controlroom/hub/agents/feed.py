"""Turning what a driver saw into changes of the room."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, Unpack

from controlroom.drivers.ports import Observed, Port
from controlroom.hub.agents.leftovers import Leftovers
from controlroom.hub.agents.recent import WORDS_LIMIT
from controlroom.hub.decisions.queue import DecisionQueue
from controlroom.hub.details import with_details
from controlroom.hub.mail.delivery import MailDelivery
from controlroom.hub.mail.outbox import Outbox
from controlroom.hub.mail.user_questions import UserQuestions
from controlroom.hub.scheduler import Scheduler
from controlroom.hub.storage.store import Store
from controlroom.hub.tasks.verifier import Verifier
from controlroom.hub.usage import accounts
from controlroom.hub.usage.meter import UsageMeter
from controlroom.hub.worktrees.pool import WorktreePool
from controlroom.model.mail import Parcel
from controlroom.model.records import Agent, Decision, Entry
from controlroom.model.states import ClosedHow, Failure, MessageState, Status, Window
from controlroom.model.text import ending
from controlroom.model.views import chat_target
from controlroom.rules import routing
from controlroom.rules.followup import AT_ONCE


@dataclass
class AgentFeed:
    store: Store
    scheduler: Scheduler
    outbox: Outbox
    delivery: MailDelivery
    questions: UserQuestions
    verifier: Verifier
    decisions: DecisionQueue
    worktrees: WorktreePool
    leftovers: Leftovers
    meter: UsageMeter
    port: Port
    key: str

    @property
    def agent(self) -> Agent:
        return self.store.room.agents[self.key]

    def update(self, **fields: Unpack[Observed]) -> None:
        had_background = self.agent.background
        agent = self.store.update(self.agent, **fields)
        if had_background and not agent.background and agent.live:
            self.outbox.background_ended(agent.key)

    def detail(self, label: str, text: str | None) -> None:
        self.store.put(with_details(self.agent, {label: text}))

    def status(
        self, status: Status, evidence: str, why: str = "", *, at: float | None = None, retrying: bool = False
    ) -> None:
        agent = self.agent
        self.store.update(agent, why=why, evidence=evidence, retrying=retrying)
        if status == agent.status:
            return
        activity = agent.activity if status in ("working", "waiting") else ""
        self.store.update(agent, status=status, since=at or time.time(), activity=activity)
        if agent.status == "starting":  # it has grown since it was first weighed
            self.store.update(agent, memory_mb=None)
        self.delivery.retry_now(self.key)
        if not self.agent.live:
            self.questions.stopped(agent)
            self.update(background=0)
            self.store.update(agent, stopping=False, stops_at=None, memory_mb=None, limit_dialog=False)
            self.delivery.requeue(self.key)
            for prompt in self.prompts():
                self.withdraw(prompt.id, "withdrawn")

    def turn_started(self, *, for_user: bool) -> None:
        self.outbox.turn_started(self.key)
        self.meter.turn_started(self.agent)
        if self.agent.status == "idle" and not for_user:
            self.questions.forget(self.key)
        self.store.update(
            self.agent,
            for_user=for_user or self.agent.role == "main",
            error=None,
            interrupted=False,
            spent=True,
        )

    def turn_ended(self, last_words: str = "", *, error: Failure | None = None) -> None:
        self.store.update(self.agent, error=error, activity="", retries=self.agent.retries if error else 0)
        last_words = "" if error else last_words
        if last_words:
            self.meter.turn_answered(self.agent)
        self._keep_for_open_tasks(last_words)
        self.questions.turn_ended(self.agent, last_words)
        self.outbox.turn_ended(self.key, last_words)
        self.delivery.retry_now(self.key)
        self.worktrees.refresh_soon(self.agent)
        if self.agent.background:
            self.scheduler.spawn(self.leftovers.note_commands(self.agent))

    def _keep_for_open_tasks(self, last_words: str) -> None:
        """A turn that ends with a task open often ends on a question, which nobody else would read."""
        if words := ending(last_words, WORDS_LIMIT):
            for task in self.store.room.task_index.under_way.get(self.key, [])[:AT_ONCE]:
                if task.team is None and not task.checking:
                    self.store.update(task, owner_said=[*task.owner_said[-1:], words])

    def used(self, *, tokens: int = 0, cost: float | None = None) -> None:
        self.meter.add(self.agent, tokens, cost)

    def windows(self, windows: Sequence[Window]) -> None:
        if windows:
            accounts.note_windows(self.store, self.agent.cli, windows)

    def limit_reached(self, resets_at: float | None = None, *, at: float | None = None) -> None:
        if self.agent.error == "rate_limit":  # the CLI has only now said which kind it was
            self.store.update(self.agent, error="usage_limit")
        accounts.note_limit(self.store, self.agent.cli, resets_at, at)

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
            self.questions.said(entry)

    def said_to_user(self, id: str, text: str, *, at: float | None = None) -> None:
        if self.key == chat_target(self.store.room):
            self.said(id, text, at=at, for_user=True)
        else:
            self.questions.show(self.key, f"{self.key}:{id}", text, at=at)

    def ran(self, id: str, text: str, *, at: float | None = None, talk: bool = False) -> None:
        self._entry(id, "ran", text, at, talk=talk)

    def failed(self, id: str) -> None:
        if isinstance(call := self.store.get("entry", f"{self.key}:{id}"), Entry):
            self.store.update(call, failed=True)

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
        id = f"{self.key}:{id}"
        if self.agent.role == "main":  # whoever woke it
            for_user = True
        if isinstance(before := self.store.get("entry", id), Entry):
            for_user = before.for_user if for_user is None else for_user
            if (before.text, before.streaming, before.for_user) == (text, streaming, for_user):
                return before
            return self.store.update(before, text=text, streaming=streaming, for_user=for_user)
        if for_user is None:
            for_user = self.agent.for_user
        when = at or time.time()
        entry = Entry(
            id=id,
            time=when,
            agent=self.key,
            kind=kind,
            text=text,
            for_user=for_user,
            streaming=streaming,
            talk=talk,
        )
        self.store.put(entry)
        return entry

    def user_typed(self, id: str, text: str, *, at: float | None = None, live: bool = False) -> None:
        self.outbox.note_typed(self.agent, f"{self.key}:{id}", text, at, live or at is None)

    def receipt(
        self, ids: Iterable[str], state: MessageState, why: str = "", *, to_fetch: bool = False
    ) -> None:
        self.delivery.receipt(self.key, ids, state, why, to_fetch=to_fetch)

    def in_flight(self) -> list[Parcel]:
        return self.delivery.in_flight(self.key)

    def take_held(self) -> Parcel | None:
        return self.delivery.take_held(self.key)

    def ask(self, decision: Decision) -> Decision:
        return self.decisions.ask_prompt(self.key, decision)

    def prompts(self) -> list[Decision]:
        return [d for d in self.store.room.decisions.values() if d.agent == self.key and d.kind != "choice"]

    def withdraw(self, decision: str, how: ClosedHow = "pane", answer: str | None = None) -> None:
        self.decisions.withdraw(decision, how, answer)

    def refuse_message(self, to: str) -> str:
        room = self.store.room
        name = to.removeprefix(f"{room.info.name}-")
        advice = routing.refusal(room, self.agent, name) or f"Use to={name!r}"
        return f"In this team, messages go through the controlroom tool send_message. {advice}"

    async def may_complete(self, task: str, outputs: list[str], check: str | None) -> str | None:
        return await self.verifier.gate_native(task, outputs, check)
