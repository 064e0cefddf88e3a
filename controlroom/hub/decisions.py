"""The decision queue: what enters it, and where each answer goes."""

import time
from dataclasses import replace

from controlroom.drivers.base import Answer
from controlroom.errors import Refused
from controlroom.hub import actions
from controlroom.model.notes import Note
from controlroom.model.records import HUB, USER, Decision, name_of
lazy from controlroom.hub.core import Hub

_ALWAYS = Note[list[list[str | None]]]("always")  # each is [agent, fingerprint]


class Decisions:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._answering: set[str] = set()

    def find(self, id: str) -> Decision:
        """The open decision with that id."""
        decision = self._hub.record("decision", id.removeprefix("#"))
        assert isinstance(decision, Decision)
        if not decision.open:
            raise Refused(
                f"Decision {id} is already closed: {decision.answer or 'no answer'} ({decision.how})"
            )
        if decision.id in self._answering:
            raise Refused(f"Decision {id} is already being answered")
        return decision

    def ask_choice(self, decision: Decision) -> Decision:
        decision = self._add(decision)
        text = f"{name_of(decision.agent)} asked the user decision {decision.id}: {decision.summary}"
        options = " | ".join(f"{number}. {option}" for number, option in enumerate(decision.options, start=1))
        self._tell_main(f"{text}\nOptions: {options}")
        return decision

    def choose(self, decision: Decision, option: str, *, by: str, how: str, reason: str = "") -> None:
        """Answers a choice. An option that is not on the list turns all of them down."""
        hub = self._hub
        turned_down = reason and option not in decision.options
        self._close(decision, f"{option}: {reason}" if turned_down else option, by, how)
        if decision.cause:
            actions.settle_choice(hub, decision, option, reason)
            return
        if decision.agent not in hub.room.agents:
            return
        listed = option in decision.options
        outcome = (
            f"Decision {decision.id} ({decision.summary}): {option if listed else 'none of the options'}"
        )
        outcome += f"\nThe user added: {reason}" if reason else ""
        if by == USER:
            # The option's words are an agent's, so only its number goes by the user's own channel.
            hub.tell(decision.agent, outcome, wake=False)
            picked = f"option {decision.options.index(option) + 1}" if listed else "none of the options"
            hub.post.send(USER, decision.agent, "answer", f"I chose {picked} of decision {decision.id}")
        else:
            source = "This is the default, as the deadline passed" if by == HUB else f"Relayed by {by}"
            hub.tell(decision.agent, f"{outcome}\n{source}.")

    def ask_prompt(self, agent: str, decision: Decision) -> Decision:
        hub = self._hub
        for other in hub.room.decisions.values():
            if decision.ref is not None and (other.agent, other.ref) == (agent, decision.ref):
                return other
        decision = self._add(replace(decision, agent=agent))
        if decision.answerable and [agent, decision.fingerprint] in (hub.recall(_ALWAYS) or []):
            self._close(decision, "allow", USER, "always")
            hub.spawn(self._allow_again(decision))
        return decision

    async def _allow_again(self, decision: Decision) -> None:
        try:
            if driver := self._hub.driver(decision.agent):
                await driver.answer(decision, Answer(allow=True))
        except Refused:
            self._hub.put(decision)

    async def answer_prompt(self, decision: Decision, answer: Answer, *, how: str, always: bool) -> None:
        hub = self._hub
        driver = hub.driver(decision.agent)
        if driver is None or not decision.answerable:
            raise Refused(f"Decision {decision.id} can only be answered in the pane of {decision.agent}")
        self.find(decision.id)
        self._answering.add(decision.id)
        try:
            await driver.answer(decision, answer)
        finally:
            self._answering.discard(decision.id)
        words = "; ".join(", ".join(picked) for picked in answer.answers) or "allow"
        self._close(
            decision, words if answer.allow else f"deny: {answer.reason}".removesuffix(": "), USER, how
        )
        if always:
            hub.remember(_ALWAYS, [*(hub.recall(_ALWAYS) or []), [decision.agent, decision.fingerprint]])

    def withdraw(self, id: str, how: str, answer: str | None) -> None:
        if decision := self._hub.room.decisions.get(id):
            self._close(decision, answer, USER if how == "pane" else None, how)

    def _add(self, decision: Decision) -> Decision:
        if decision.kind in ("permission", "plan") and not decision.options:
            decision = replace(decision, options=["allow", "deny"])
        decision = replace(
            decision, id=self._hub.store.next_id("decision"), time=decision.time or time.time()
        )
        self._hub.put(decision)
        return decision

    def _close(self, decision: Decision, answer: str | None, by: str | None, how: str) -> None:
        self._hub.store.update(decision, answer=answer, answered_by=by, how=how, answered_at=time.time())
        if decision.kind == "choice" and how != "relayed":
            outcome = f"was answered: {answer}" if answer else "was withdrawn"
            outcome += " (the default, as its deadline passed)" if how == "deadline" else ""
            self._tell_main(f"Decision {decision.id} ({decision.summary}) {outcome}")

    def _tell_main(self, text: str) -> None:
        if main := self._hub.room.with_role("main"):
            self._hub.tell(main.key, text, wake=False)
