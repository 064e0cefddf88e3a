"""The choices that the hub itself puts to the user, and when others are answered without a key."""

import unicodedata
from collections.abc import Iterator
from typing import Literal

from controlroom.model.records import HUB, Decision, Message, Task, name_of
from controlroom.model.room import Room
from controlroom.model.states import ChoiceCause
from controlroom.rules import wording
from controlroom.rules.actions import Action, ApplyDefault, Ask, Withdraw
from controlroom.rules.clock import Clock

TRIES = 3  # refused completions after which the user is asked
START, CANCEL = "Start", "Cancel the rest"
AGAIN, ACCEPT, FAIL = "Try again", "Accept it as it is", "Fail it"

Outcome = Literal["start", "cancel", "again", "accept", "fail"]
# What each option does, in the order in which they are offered. Denying the choice does the last.
_OUTCOMES: dict[ChoiceCause, list[Outcome]] = {
    "confirm": ["start", "cancel"],
    "tries": ["again", "accept", "fail"],
}


def choices(room: Room, clock: Clock) -> Iterator[Action]:
    """Keeps the hub's own choices open for as long as their causes last, and applies due defaults."""
    wanted = {("confirm", task.key): task for task in room.task_index.unconfirmed}
    wanted |= {("tries", task.key): task for task in room.task_index.refused if task.tries >= TRIES}
    for decision in room.decisions.values():
        if decision.kind != "choice" or decision.cause == "budget":
            continue
        if decision.cause and wanted.pop((decision.cause, decision.blocks[0]), None) is None:
            yield Withdraw(decision)
        elif decision.default and decision.deadline and clock.past(decision.time, decision.deadline):
            yield ApplyDefault(decision, decision.default)
    for (cause, _), task in wanted.items():
        if room.info.up:
            yield Ask(_confirm(room, task) if cause == "confirm" else _tries(task))


def outcome(decision: Decision, option: str) -> Outcome:
    """What an answer to a choice of ours means."""
    assert decision.cause
    outcomes = _OUTCOMES[decision.cause]
    return outcomes[decision.options.index(option)] if option in decision.options else outcomes[-1]


def option_named(decision: Decision, text: str) -> str | None:
    """The one option of which a whole text is the label or the number."""
    named = [
        option
        for number, option in enumerate(decision.options, start=1)
        if _folded(text) in (_folded(option), str(number))
    ]
    return named[0] if len(named) == 1 else None


def plainly_answers(room: Room, message: Message, decision: Decision, option: str) -> bool:
    """Whether the user's message can only mean this option of this choice."""
    meant = [
        other.id
        for other in room.decisions.values()
        if other.kind == "choice" and other.time < message.time and option_named(other, message.text)
    ]
    return meant == [decision.id] and option_named(decision, message.text) == option


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().casefold()


def _confirm(room: Room, task: Task) -> Decision:
    before = [wording.outcome(blocker, blocker.outputs, [], None) for blocker in room.blockers(task)]
    return Decision(
        kind="choice",
        agent=HUB,
        summary=f"Start task {wording.named(task)} with {task.owner or 'any worker'}?",
        details="\n\n".join([task.description or task.subject, *before]),
        options=[START, CANCEL],
        default=START,
        blocks=[task.key],
        cause="confirm",
        ref=f"confirm:{task.key}",
    )


def _tries(task: Task) -> Decision:
    who = name_of(task.owner or "Its owner")
    return Decision(
        kind="choice",
        agent=HUB,
        summary=f"{who} could not complete task {wording.named(task)} in {TRIES} tries. What now?",
        details=f"The last time, {task.refusal}",
        options=[AGAIN, ACCEPT] if task.team else [AGAIN, ACCEPT, FAIL],
        default=AGAIN,
        blocks=[task.key],
        cause="tries",
        ref=f"tries:{task.key}",
    )
