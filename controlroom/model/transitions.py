"""Which status of a task may follow which, who may ask for it, and what the others are told."""

from dataclasses import dataclass
from enum import Enum, auto

from controlroom.errors import Refused
from controlroom.model.records import Task
from controlroom.model.states import TaskStatus


class Standing(Enum):
    """What a caller is to one task."""

    MANAGER = auto()  # the user, its creator, or an agent above its creator or owner
    FORMER_OWNER = auto()  # it manages the task, but was given it and handed it on
    OWNER = auto()
    OUTSIDER = auto()


class Move(Enum):
    """What the hub does about a status that was asked for."""

    STAY = auto()
    START = auto()
    RETRY = auto()
    COMPLETE = auto()  # once it is verified
    FAIL = auto()
    CANCEL = auto()


@dataclass(frozen=True, slots=True)
class Permission:
    standings: frozenset[Standing]
    refusal: str = ""  # for all others, with {id} and {status}


@dataclass(frozen=True, slots=True)
class Transition:
    move: Move
    permission: Permission
    takes_edits: bool = True  # whether other fields may change in the same call


_ANYONE = Permission(frozenset({Standing.MANAGER, Standing.FORMER_OWNER, Standing.OWNER}))
_MAY_CANCEL = Permission(
    frozenset({Standing.MANAGER}),
    'Task {id} was given to you; only whoever set it can cancel it. Ask, or use "failed"',
)
_MAY_REOPEN = Permission(
    frozenset({Standing.MANAGER, Standing.FORMER_OWNER}),
    "Task {id} is {status}, and only whoever set it can open it again",
)

# From one status to another. A pair that is not here is refused to everyone.
TRANSITIONS: dict[tuple[TaskStatus, TaskStatus], Transition] = {
    ("pending", "pending"): Transition(Move.STAY, _ANYONE),
    ("pending", "in_progress"): Transition(Move.START, _ANYONE),
    ("pending", "completed"): Transition(Move.COMPLETE, _ANYONE),
    ("pending", "failed"): Transition(Move.FAIL, _ANYONE),
    ("pending", "cancelled"): Transition(Move.CANCEL, _MAY_CANCEL),
    ("in_progress", "pending"): Transition(Move.RETRY, _ANYONE),
    ("in_progress", "in_progress"): Transition(Move.STAY, _ANYONE),
    ("in_progress", "completed"): Transition(Move.COMPLETE, _ANYONE),
    ("in_progress", "failed"): Transition(Move.FAIL, _ANYONE),
    ("in_progress", "cancelled"): Transition(Move.CANCEL, _MAY_CANCEL),
    ("completed", "pending"): Transition(Move.RETRY, _MAY_REOPEN),
    ("completed", "completed"): Transition(Move.STAY, _ANYONE, takes_edits=False),
    ("failed", "pending"): Transition(Move.RETRY, _ANYONE),
    ("failed", "failed"): Transition(Move.STAY, _ANYONE, takes_edits=False),
    ("failed", "cancelled"): Transition(Move.CANCEL, _MAY_CANCEL, takes_edits=False),
    ("cancelled", "pending"): Transition(Move.RETRY, _MAY_REOPEN),
    ("cancelled", "cancelled"): Transition(Move.STAY, _ANYONE, takes_edits=False),
}


def require_standing(task: Task, standing: Standing) -> None:
    if standing is Standing.OUTSIDER:
        whose = f"It is {task.owner}'s" if task.owner else "Take it with claim_task first"
        raise Refused(f"You can change only your own tasks and those below you, not task {task.id}. {whose}")


def require_open(task: Task) -> None:
    if not task.open or task.archived:
        raise Refused(f"Task {task.id} is already {'gone from its list' if task.open else task.status}")


def require_claimable(task: Task, agent: str) -> None:
    require_open(task)
    if task.owner not in (None, agent) and not task.unassigned:
        raise Refused(f"Task {task.id} is already {task.owner}'s")


def require_releasable(task: Task, hint: str) -> None:
    if task.status != "completed":
        raise Refused(
            f"Only a completed task can be released, and task {task.id} is {task.status}.{hint} "
            'To give a task up, use update_task with owner=""'
        )


def decide(before: Task, edited: Task, status: TaskStatus | None, standing: Standing) -> Move:
    """The move that a change of a task amounts to, unless it is refused. With no status it keeps its own."""
    require_standing(before, standing)
    transition = TRANSITIONS.get((before.status, status or before.status))
    if transition and standing not in transition.permission.standings:
        raise Refused(transition.permission.refusal.format(id=before.id, status=before.status))
    easing = _easing(before, edited)
    if easing and standing is not Standing.MANAGER:
        raise Refused(
            f'Task {before.id} was given to you; only whoever set it can {easing}. Ask, or use "failed"'
        )
    if transition is None or (edited != before and not transition.takes_edits):
        raise Refused(f'Task {before.id} is already {before.status}. To open it again, use status="pending"')
    return transition.move


def _easing(before: Task, after: Task) -> str | None:
    """The first way in which a change asks less of a task's owner."""
    if not set(before.outputs) <= set(after.outputs):
        return "drop its outputs"
    if not set(before.blocked_by) <= set(after.blocked_by):
        return "drop its blockers"
    if before.check and after.check != before.check:
        return "change its check"
    return "change its on_done" if after.on_done != before.on_done else None
