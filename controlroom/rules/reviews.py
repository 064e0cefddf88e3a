"""The changes that wait: whose card stays, which lands next, and what holds the others up."""

from collections.abc import Iterator

from controlroom.api.fixes import fix
from controlroom.api.reviews import RetryMerge
from controlroom.model.records import HUB, Decision, Task
from controlroom.model.reviews import VERDICTS, ChangeCard, MergeHold
from controlroom.model.room import Room
from controlroom.rules import change_wording, waiting, wording
from controlroom.rules.actions import Action, Land, Set, Withdraw
from controlroom.rules.alerts import AlertCause
from controlroom.rules.clock import Clock

UNTIL_THE_TARGET_MOVES: tuple[MergeHold, ...] = ("target_fails", "by_hand", "trouble")
_KEEPS_ITS_TURN: tuple[MergeHold | None, ...] = (None, "in_the_way", "sending")
BRIEF_OBSTACLE = 1.0  # seconds for which somebody's git may hold a lock with no alert


def review_and_land(room: Room, clock: Clock) -> Iterator[Action | AlertCause]:
    for card in room.decisions.values():
        if card.kind == "review" and not is_about(card, room.tasks.get(card.task or "")):
            yield Withdraw(card)
    for task in room.task_index.changes:
        if task.merge == "review" and task.reviewer and _is_neglected(room, clock, task):
            yield Set(task, reviewer=None)
    queued = [task for task in room.task_index.changes if task.merge == "queued"]
    landing: Task | None = None
    for task in sorted(queued, key=lambda task: task.approved_at or 0):
        yield from _alerts(clock, task)
        if task.hold not in _KEEPS_ITS_TURN:
            continue
        ahead = landing_first(room, task) or ([landing] if landing else [])
        if not ahead and room.info.up:
            landing = task
            yield Land(task)
        elif task.hold is None:
            note = f"it lands after {wording.listed(ahead)}" if ahead else "it lands once the room is up"
            if task.merge_note != note:
                yield Set(task, merge_note=note)


def is_about(card: Decision, task: Task | None) -> bool:
    """Whether answering this decision would answer for the change that the task has in review now."""
    if task is None or card.change is None or card.task != task.key:
        return False
    return task.merge == "review" and card.change["round"] == task.round


def landing_first(room: Room, task: Task) -> list[Task]:
    """The changes that it is built on, and that may yet land. Of two that hold each other, neither waits."""
    beneath = [room.tasks[id] for id in task.built_on if id in room.tasks]
    return [
        other
        for other in beneath
        if (other.open or other.awaits_merge) and not (other.merge == "queued" and task.id in other.built_on)
    ]


def decision(task: Task, card: ChangeCard) -> Decision:
    return Decision(
        kind="review",
        agent=HUB,
        summary=f"Merge task {wording.named(task)} by {card['owner']} into {card['into']}?",
        details=change_wording.card_text(card, task.merge_note),
        options=list(VERDICTS),
        task=task.key,
        change=card,
    )


def _is_neglected(room: Room, clock: Clock, task: Task) -> bool:
    """The user gets a review on which its reviewer rests, or that it cannot do."""
    reviewer = room.agents.get(task.reviewer or "")
    if reviewer is None:
        return True
    if not room.info.up or waiting.is_busy(room, reviewer):
        return False
    return clock.lasted(("unreviewed", task.key, task.round), clock.patience)


def _alerts(clock: Clock, task: Task) -> Iterator[AlertCause]:
    start = f"Task {wording.named(task)} cannot land on {task.into}: {task.merge_note.removesuffix('.')}."
    again = fix("Try again", RetryMerge(id=task.key))
    review = fix("Review it again", RetryMerge(id=task.key, review=True))
    match task.hold:
        case "in_the_way":
            text = f"{start} Nothing else is needed: it lands once the way is clear"
            after = clock.patience if task.reviewer else BRIEF_OBSTACLE
            yield AlertCause("merge_blocked", after, text, task=task.key, fixes=[review])
        case "by_hand":
            text = f"{start} Merge {task.branch} by hand, and fetch the submodule from {task.worktree}"
            yield AlertCause("merge_blocked", 0, text, task=task.key, fixes=[review])
        case "target_fails":
            text = f"{start} It is tried again when {task.into} moves"
            yield AlertCause("target_fails", 0, text, task=task.key, fixes=[again, review])
        case "trouble" | "not_sent":
            text = f"{start} Put that right, then try again"
            yield AlertCause("merge_failed", 0, text, task=task.key, fixes=[again, review])
