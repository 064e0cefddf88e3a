"""The choices that the hub itself puts to the user, and the defaults of those that agents put."""

from collections.abc import Iterator

from controlroom.model.records import HUB, Decision, Task, name_of
from controlroom.model.room import Room
from controlroom.rules import wording
from controlroom.rules.actions import Action, ApplyDefault, Ask, Withdraw
from controlroom.rules.clock import Clock

TRIES = 3  # refused completions after which the user is asked
START, CANCEL = "Start", "Cancel the rest"
AGAIN, ACCEPT, FAIL = "Try again", "Accept it as it is", "Fail it"


def choices(room: Room, clock: Clock) -> Iterator[Action]:
    """A choice of ours is open while its cause lasts. Its `ref` is `confirm:TASK` or `tries:TASK`."""
    wanted = {f"confirm:{task.key}": task for task in room.board.unconfirmed}
    wanted |= {f"tries:{task.key}": task for task in room.board.refused if task.tries >= TRIES}
    for decision in room.decisions.values():
        if decision.kind != "choice":
            continue
        if decision.ref and wanted.pop(decision.ref, None) is None:
            yield Withdraw(decision)
        elif decision.default and decision.deadline and clock.past(decision.time, decision.deadline):
            yield ApplyDefault(decision, decision.default)
    for ref, task in wanted.items():
        if room.info.up:
            yield Ask(_confirm(room, task, ref) if ref.startswith("confirm:") else _tries(task, ref))


def _confirm(room: Room, task: Task, ref: str) -> Decision:
    before = [wording.outcome(blocker, blocker.outputs, [], None) for blocker in room.blockers(task)]
    return Decision(
        kind="choice",
        agent=HUB,
        summary=f"Start task {wording.named(task)} with {task.owner or 'any worker'}?",
        details="\n\n".join([task.description or task.subject, *before]),
        options=[START, CANCEL],
        default=START,
        blocks=[task.key],
        ref=ref,
    )


def _tries(task: Task, ref: str) -> Decision:
    who = name_of(task.owner or "Its owner")
    return Decision(
        kind="choice",
        agent=HUB,
        summary=f"{who} could not complete task {wording.named(task)} in {TRIES} tries. What now?",
        details=f"The last time, {task.refusal}",
        options=[AGAIN, ACCEPT] if task.team else [AGAIN, ACCEPT, FAIL],
        default=AGAIN,
        blocks=[task.key],
        ref=ref,
    )
