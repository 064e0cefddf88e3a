"""Operations that ask the user, and that answer."""

from collections.abc import Awaitable
from typing import Any, Literal

from controlroom.drivers.base import Answer
from controlroom.errors import Refused
from controlroom.hub import user_questions
from controlroom.hub.callers import Caller
from controlroom.hub.ops import NOT_MAIN, op
from controlroom.model.notes import Note
from controlroom.model.records import USER, Decision
from controlroom.model.text import one_line
from controlroom.rules import choices
lazy from controlroom.hub.core import Hub

OPTIONS_LIMIT = 9  # each has a digit key
OPEN_LIMIT = 500
_RELAYED = Note[str]("relayed")  # by the user's message: the decision that main first took it to answer


@op("agent", tool_for=NOT_MAIN)
def request_decision(
    hub: Hub,
    caller: Caller,
    *,
    summary: str,
    options: list[str],
    default: str,
    blocks: list[str] | None = None,
    details: str | None = None,
    deadline: float | None = None,
) -> dict[str, Any]:
    """Ask the user to choose, in one line. `blocks` are the ids of tasks that must wait for the answer. The
    default applies only if you set a `deadline` in seconds. Returns at once; the answer comes later."""
    options = [option.strip() for option in options]
    if not summary.strip() or not all(options):
        raise Refused("A decision needs a summary, and words for each option")
    if not 2 <= len({option.casefold() for option in options}) == len(options) <= OPTIONS_LIMIT:
        raise Refused(f"Give 2 to {OPTIONS_LIMIT} different options")
    if deadline is not None and deadline <= 0:
        raise Refused("`deadline` is a number of seconds from now, above zero")
    if len(hub.room.decisions) >= OPEN_LIMIT:
        raise Refused(f"{OPEN_LIMIT} decisions are already open. Wait for some answers")
    line = one_line(summary, 300)
    decision = Decision(
        kind="choice",
        agent=caller.key,
        summary=line,
        details="\n\n".join(part for part in (summary if line != summary.strip() else "", details) if part),
        options=options,
        default=_pick(options, default, "The default"),
        blocks=[hub.room.find_task(id).key for id in dict.fromkeys(blocks or [])],
        deadline=deadline,
    )
    return {"id": hub.decisions.ask_choice(decision).id, "note": "The answer will come as a message"}


@op("agent", tool_for=("main",))
def answer_decision(hub: Hub, caller: Caller, *, id: str, option: str) -> dict[str, Any]:
    """Relay the answer that the user gave you to an open choice. Unless their whole message was that option's
    label or number, it is only proposed, and they confirm it on their screen."""
    decision = hub.decisions.find(id)
    if decision.kind != "choice" or decision.cause:
        raise Refused(f"Only the user can answer decision {id}, on the screen or in the pane")
    if (hub.recall(user_questions.WROTE_AT.of(caller.key)) or 0) <= decision.time:
        raise Refused(f"The user has not written to you since decision {id} was asked. Leave it to them")
    option = _pick(decision.options, option, "The answer")
    message = user_questions.being_answered(hub, caller.key)
    # One message answers one choice, and none that it left in doubt when it was first relayed.
    unused = message is not None and hub.once(_RELAYED.of(message.id), decision.id)
    if message and unused and choices.plainly_answers(hub.room, message, decision, option):
        hub.decisions.choose(decision, option, by=caller.key, how="relayed")
        return {"id": decision.id, "answer": option}
    hub.store.update(decision, proposed=option)
    note = "It is not answered yet. Tell the user that one key confirms it, under Decisions"
    return {"id": decision.id, "proposed": option, "note": note}


@op("user")
def decide(
    hub: Hub,
    caller: Caller,
    *,
    id: str,
    option: str | None = None,
    answers: list[list[str]] | None = None,
    reason: str = "",
    always: bool = False,
    how: Literal["key", "command"] = "command",
) -> Awaitable[None] | None:
    """Answers a decision. `deny` turns down any kind; a question takes `answers`, or one as `option`."""
    decision = hub.decisions.find(id)
    if always and not (decision.kind == "permission" and decision.fingerprint and option == "allow"):
        raise Refused("Only a permission can be allowed always")
    denied = option == "deny" and "deny" not in [o.casefold() for o in decision.options]
    if decision.kind == "choice":
        picked = "deny" if denied else _pick(decision.options, option or decision.default or "", "The answer")
        hub.decisions.choose(decision, picked, by=USER, how=how, reason=reason)
        return None
    if denied:
        answer = Answer(allow=False, reason=reason)
    elif decision.kind == "question":
        answers = answers or ([[option]] if option else [])
        if len(answers) != len(decision.questions) or not all(any(map(str.strip, a)) for a in answers):
            raise Refused(f"Decision {id} has {len(decision.questions)} question(s); answer each")
        answer = Answer(allow=True, answers=answers)
    elif decision.kind == "dialog" or not decision.answerable:
        raise Refused(f"Decision {id} can only be answered in the pane of {decision.agent}")
    else:
        answer = Answer(allow=_pick(["allow", "deny"], option or "", "The answer") == "allow", reason=reason)
    return hub.decisions.answer_prompt(decision, answer, how=how, always=always)


def _pick(options: list[str], given: str, what: str) -> str:
    for option in options:
        if option.casefold() == given.strip().casefold():
            return option
    raise Refused(f"{what} must be one of: {' | '.join(options)}")
