"""Operations that ask the user, and that answer."""

from collections.abc import Awaitable, Sequence
from dataclasses import dataclass

from controlroom.api.decisions import (
    AnswerDecision,
    Asked,
    Decide,
    ListDecisions,
    OpenDecision,
    RequestDecision,
)
from controlroom.drivers.base import Answer
from controlroom.errors import Refused
from controlroom.hub.callers import Caller
from controlroom.hub.decisions.grants import Grants
from controlroom.hub.decisions.queue import DecisionQueue
from controlroom.hub.mail.user_questions import WROTE_AT, UserQuestions
from controlroom.hub.refusals import RefusedWithQuote
from controlroom.hub.storage.store import Store
from controlroom.model.notes import Note
from controlroom.model.records import USER, Decision, name_of
from controlroom.model.reviews import VERDICTS
from controlroom.model.text import one_line
from controlroom.rules import choices

OPTIONS_LIMIT = 9  # each has a digit key
OPEN_LIMIT = 500
_RELAYED = Note[str]("relayed")  # by the user's message: the decision that main first took it to answer


@dataclass
class DecisionOperations:
    store: Store
    questions: UserQuestions
    decisions: DecisionQueue
    grants: Grants

    @RequestDecision.handler
    def request_decision(self, caller: Caller, request: RequestDecision) -> Asked:
        options = [option.strip() for option in request.options or []]
        if not request.summary.strip() or not all(options):
            raise Refused("A decision needs a summary, and words for each option")
        different = len({option.casefold() for option in options})
        if options and not 2 <= different == len(options) <= OPTIONS_LIMIT:
            raise Refused(f"Give 2 to {OPTIONS_LIMIT} different options, or none for an open question")
        if not options and (request.default or request.deadline is not None):
            raise Refused("An open question has no default or deadline. Leave them out, or give options")
        if request.deadline is not None and request.deadline <= 0:
            raise Refused("`deadline` is a number of seconds from now, above zero")
        if len(self.store.room.decisions) >= OPEN_LIMIT:
            raise Refused(f"{OPEN_LIMIT} decisions are already open. Wait for some answers")
        line = one_line(request.summary, 300)
        cut_short = request.summary if line != request.summary.strip() else ""
        decision = Decision(
            kind="choice",
            agent=caller.key,
            summary=line,
            details="\n\n".join(filter(None, [cut_short, request.details])),
            options=options,
            default=_pick(options, request.default or "", "The default") if options else None,
            blocks=[self.store.room.find_task(id).key for id in dict.fromkeys(request.blocks or [])],
            deadline=request.deadline,
        )
        return {"id": self.decisions.ask_choice(decision).id, "note": "The answer will come as a message"}

    @AnswerDecision.handler
    def answer_decision(self, caller: Caller, request: AnswerDecision) -> dict[str, str]:
        decision = self.decisions.find(request.id)
        if decision.kind != "choice" or decision.cause:
            raise Refused(f"Only the user can answer decision {request.id}, on the screen or in the pane")
        if (self.store.recall(WROTE_AT.of(caller.key)) or 0) <= decision.time:
            raise Refused(
                f"The user has not written to you since decision {request.id} was asked. Leave it to them"
            )
        message = self.questions.being_answered(caller.key)
        if not decision.takes_words:
            option = _pick(decision.options, request.option, "The answer")
        elif message:
            option = message.text  # the answer goes by the user's channel, so main may not reword it
        else:
            raise Refused(f"Decision {request.id} needs the user's own words. Ask them, or leave it to them")
        # One message answers one choice, and none that it left in doubt when it was first relayed.
        unused = message is not None and self.store.once(_RELAYED.of(message.id), decision.id)
        if message and unused and choices.plainly_answers(self.store.room, message, decision, option):
            self.decisions.choose(decision, option, by=caller.key, how="relayed")
            return {"id": decision.id, "answer": option}
        self.store.update(decision, proposed=option)
        note = "It is not answered yet. Tell the user that one key confirms it, under Decisions"
        return {"id": decision.id, "proposed": option, "note": note}

    @ListDecisions.handler
    def list_decisions(self, caller: Caller, request: ListDecisions) -> list[OpenDecision]:
        return [
            {
                "id": decision.id,
                "kind": decision.kind,
                "agent": name_of(decision.agent),
                "summary": decision.summary,
                "options": decision.options,
                "blocks": [name_of(key) for key in decision.blocks],
            }
            for decision in self.store.room.decisions.values()
        ]

    @Decide.handler
    def decide(self, caller: Caller, request: Decide) -> Awaitable[None] | None:
        answers = request.answers
        decision = self.decisions.find(request.id)
        rules = self._rules_to_grant(decision, request)
        denied = request.option == "deny" and "deny" not in [o.casefold() for o in decision.options]
        if decision.kind == "review":
            verdict = "revise" if denied else _pick(VERDICTS, request.option or "", "The answer")
            self.decisions.answer_review(decision, verdict, how=request.how, note=request.reason.strip())
            return None
        if decision.takes_words and not denied:
            words = answers[0][0] if answers and answers[0] else request.option or ""
            self.decisions.answer_in_words(decision, words, how=request.how, note=request.reason)
            return None
        if decision.kind == "choice":
            picked = (
                "deny"
                if denied
                else _pick(decision.options, request.option or decision.default or "", "The answer")
            )
            self.decisions.choose(decision, picked, by=USER, how=request.how, reason=request.reason)
            return None
        if denied:
            answer = Answer(allow=False, reason=request.reason)
        elif decision.kind == "question":
            answers = answers or ([[request.option]] if request.option else [])
            if len(answers) != len(decision.questions) or not all(any(map(str.strip, a)) for a in answers):
                raise Refused(f"Decision {request.id} has {len(decision.questions)} question(s); answer each")
            answer = Answer(allow=True, answers=answers, reason=request.reason)
        elif decision.kind == "dialog" or not decision.answerable:
            raise Refused(f"Decision {request.id} can only be answered in the pane of {decision.agent}")
        else:
            answer = Answer(
                allow=_pick(["allow", "deny"], request.option or "", "The answer") == "allow",
                reason=request.reason,
            )
        return self.decisions.answer_prompt(
            decision, answer, how=request.how, always=request.always, rules=rules
        )

    def _rules_to_grant(self, decision: Decision, request: Decide) -> list[str]:
        """Refuses a grant of any kind that does not fit the decision or the answer."""
        kinds = [request.always, request.similar, request.rules is not None]
        if not any(kinds):
            return []
        if not (decision.kind == "permission" and decision.fingerprint and request.option == "allow"):
            raise Refused("Only a permission can be allowed always")
        if sum(kinds) > 1:
            raise Refused("Grant one thing: this exact call, the suggested rule, or rules of your own")
        if request.always:
            return []
        rules = next(iter(decision.similar), []) if request.similar else request.rules or []
        self.grants.check_rules(decision, rules)
        return rules


def _pick[Option: str](options: Sequence[Option], given: str, what: str) -> Option:
    for option in options:
        if option.casefold() == given.strip().casefold():
            return option
    raise RefusedWithQuote(f"{what} must be one of", " | ".join(options))
