"""The decision queue: what enters it, and where each answer goes."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from controlroom.drivers.base import Answer, Driver
from controlroom.errors import Refused
from controlroom.hub.changes.verdicts import Verdicts
from controlroom.hub.decisions.grants import Grants
from controlroom.hub.driver_table import DriverTable
from controlroom.hub.mail.outbox import Outbox
from controlroom.hub.mail.reach import require_reachable
from controlroom.hub.refusals import RefusedWithQuote
from controlroom.hub.scheduler import Scheduler
from controlroom.hub.storage.store import Store
from controlroom.hub.tasks.choices import TaskChoices
from controlroom.model.records import HUB, USER, Decision, name_of
from controlroom.model.reviews import Verdict
from controlroom.model.states import ClosedHow
from controlroom.model.text import plain
from controlroom.rules import reviews


@dataclass
class DecisionQueue:
    store: Store
    scheduler: Scheduler
    drivers: DriverTable
    outbox: Outbox
    choices: TaskChoices
    verdicts: Verdicts
    grants: Grants
    _answering: set[str] = field(default_factory=set, init=False)

    def forget_standing_approvals(self) -> None:
        self.grants.forget_exact_calls()

    def find(self, id: str) -> Decision:
        """The open decision with that id."""
        decision = self.store.record("decision", id.removeprefix("#"))
        assert isinstance(decision, Decision)
        if not decision.open:
            outcome = f"{decision.answer or 'no answer'} ({decision.how})"
            raise RefusedWithQuote(f"Decision {id} is already closed", outcome)
        if decision.id in self._answering:
            raise Refused(f"Decision {id} is already being answered")
        return decision

    def ask_choice(self, decision: Decision) -> Decision:
        decision = self._add(decision)
        text = f"{name_of(decision.agent)} asked the user decision {decision.id}: {decision.summary}"
        options = " | ".join(f"{number}. {option}" for number, option in enumerate(decision.options, start=1))
        self._tell_main(f"{text}\nOptions: {options}" if options else f"{text}\nIt is an open question.")
        return decision

    def choose(self, decision: Decision, option: str, *, by: str, how: ClosedHow, reason: str = "") -> None:
        """Answers a choice. An option that is not on the list turns all of them down."""
        reason = reason.strip()
        self._close(decision, _with_note(option, reason), by, how)
        if decision.cause:
            self.choices.settle(decision, option, reason)
            return
        if decision.agent not in self.store.room.agents:
            return
        listed = option in decision.options
        outcome = (
            f"Decision {decision.id} ({decision.summary}): {option if listed else 'none of the options'}"
        )
        if by == USER:
            # The option's words are an agent's, so only its number goes by the user's own channel.
            self.outbox.tell(decision.agent, outcome, wake=False)
            picked = f"option {decision.options.index(option) + 1}" if listed else "none of the options"
            line = f"I chose {picked} of decision {decision.id}"
            if decision.takes_words:
                line = f"I am not answering decision {decision.id}"
            self._say(decision, line, reason)
        else:
            source = "This is the default, as the deadline passed" if by == HUB else f"Relayed by {by}"
            self.outbox.tell(decision.agent, f"{outcome}\n{source}.")

    def answer_in_words(self, decision: Decision, words: str, *, how: ClosedHow, note: str = "") -> None:
        """Answers an open question."""
        words, note = words.strip(), note.strip()
        if not plain(words).strip():
            raise Refused(f"Decision {decision.id} is an open question; answer it in words")
        self._close(decision, _with_note(words, note), USER, how)
        if decision.agent in self.store.room.agents:
            self.outbox.tell(decision.agent, f"Decision {decision.id} was: {decision.summary}", wake=False)
            self._say(decision, f"My answer to decision {decision.id}: {words}", note)

    def _say(self, decision: Decision, line: str, note: str) -> None:
        """Sends the asker a line by the user's own channel. No agent's text may be in it."""
        self.outbox.send(USER, decision.agent, "answer", f"{line}\nMy note: {note}" if note else line)

    def ask_review(self, decision: Decision) -> None:
        """Shows the card of a change. One that is open for the same round is brought up to date."""
        task = self.store.room.tasks[decision.task or ""]
        shown = next(
            (each for each in self.store.room.decisions.values() if reviews.is_about(each, task)), None
        )
        if shown:
            self.store.update(
                shown, summary=decision.summary, details=decision.details, change=decision.change
            )
        else:
            self._add(decision)

    def answer_review(self, decision: Decision, verdict: Verdict, *, how: ClosedHow, note: str) -> None:
        task = self.verdicts.task_of(decision)
        self._close(decision, _with_note(verdict, note), USER, how)
        self.verdicts.give(task, verdict, note, by=USER)

    def ask_prompt(self, agent: str, decision: Decision) -> Decision:
        for other in self.store.room.decisions.values():
            if decision.ref is not None and (other.agent, other.ref) == (agent, decision.ref):
                return other
        worktree = self.store.room.agents[agent].worktree
        if worktree and decision.syntax == "diff":  # the diff still names each file in full
            decision = replace(decision, summary=decision.summary.replace(f" {worktree}/", " "))
        decision = self._add(replace(decision, agent=agent))
        self._allow_if_granted(decision)
        return decision

    def _allow_if_granted(self, decision: Decision) -> None:
        if not decision.answerable or decision.id in self._answering:
            return
        if self.grants.allows_exactly(decision) or self._a_rule_allows(decision):
            self._close(decision, "allow", USER, "always")
            self.scheduler.spawn(self._allow_again(decision))

    def _a_rule_allows(self, decision: Decision) -> bool:
        driver = self.drivers.get(decision.agent)
        if driver is None or not decision.takes_rules:
            return False
        return driver.allows(decision, self.grants.rules_for(self.store.room.agents[decision.agent]))

    async def _pass_on(
        self, driver: Driver, decision: Decision, answer: Answer, new_rules: Sequence[str] = ()
    ) -> None:
        """A running CLI can be given rules only with an answer that allows, so each of those carries them."""
        agent = self.store.room.agents[decision.agent]
        if not answer.allow:
            await driver.answer(decision, answer)
            return
        rules = self.grants.to_hand(agent, adding=new_rules)
        await driver.answer(decision, replace(answer, reason="", rules=rules))
        self.grants.allow_rules(agent, new_rules)
        self.grants.note_held(agent, [*self.grants.held_by(agent), *rules])

    async def _allow_again(self, decision: Decision) -> None:
        try:
            if driver := self.drivers.get(decision.agent):
                await self._pass_on(driver, decision, Answer(allow=True))
        except Refused:
            self.store.put(decision)

    async def answer_prompt(
        self, decision: Decision, answer: Answer, *, how: ClosedHow, always: bool, rules: Sequence[str] = ()
    ) -> None:
        """With `always` it grants that exact call, and it grants any `rules`."""
        driver = self.drivers.get(decision.agent)
        if driver is None or not decision.answerable:
            raise Refused(f"Decision {decision.id} can only be answered in the pane of {decision.agent}")
        self.find(decision.id)
        # A CLI takes words only with a refusal, so those that go with any other answer follow by mail.
        note = answer.reason.strip() if answer.allow else ""
        if note:
            require_reachable(self.store.room, self.store.room.agents.get(decision.agent))
        self._answering.add(decision.id)
        try:
            await self._pass_on(driver, decision, answer, rules)
        finally:
            self._answering.discard(decision.id)
        words = "; ".join(", ".join(picked) for picked in answer.answers) or "allow"
        self._close(decision, _with_note(words if answer.allow else "deny", answer.reason), USER, how)
        if note and decision.agent in self.store.room.agents:
            done = {"question": "answered your question", "plan": "approved your plan"}
            self._say(decision, f"I {done.get(decision.kind, 'allowed your last request')}.", note)
        if always:
            self.grants.allow_exactly(decision)
        if rules:
            for waiting in list(self.store.room.decisions.values()):
                self._allow_if_granted(waiting)

    def withdraw(self, id: str, how: ClosedHow, answer: str | None) -> None:
        if decision := self.store.room.decisions.get(id):
            self._close(decision, answer, USER if how == "pane" else None, how)

    def _add(self, decision: Decision) -> Decision:
        if decision.kind in ("permission", "plan") and not decision.options:
            decision = replace(decision, options=["allow", "deny"])
        decision = replace(decision, id=self.store.next_id("decision"), time=decision.time or time.time())
        self.store.put(decision)
        return decision

    def _close(self, decision: Decision, answer: str | None, by: str | None, how: ClosedHow) -> None:
        self.store.update(decision, answer=answer, answered_by=by, how=how, answered_at=time.time())
        if decision.kind == "choice" and how != "relayed":
            outcome = f"was answered: {answer}" if answer else "was withdrawn"
            outcome += " (the default, as its deadline passed)" if how == "deadline" else ""
            self._tell_main(f"Decision {decision.id} ({decision.summary}) {outcome}")

    def _tell_main(self, text: str) -> None:
        if main := self.store.room.with_role("main"):
            self.outbox.tell(main.key, text, wake=False)


def _with_note(answer: str, note: str) -> str:
    return f"{answer}: {note}" if note else answer
