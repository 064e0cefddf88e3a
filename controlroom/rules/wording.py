"""What the hub tells agents about tasks."""

from collections.abc import Iterable, Sequence

from controlroom.model.records import Task, name_of
from controlroom.model.text import one_line
from controlroom.rules import change_wording


def named(task: Task) -> str:
    return f"{task.id} ({one_line(task.subject, 60)})"


def sentence(text: str) -> str:
    line = one_line(text, 200)
    return line if line.endswith((".", "!", "?", "…", "。")) else f"{line}."


def listed(tasks: Sequence[Task]) -> str:
    """`task 1`, or `tasks 1, 2`."""
    more = f" and {len(tasks) - 10} more" if len(tasks) > 10 else ""
    noun = "tasks" if len(tasks) > 1 else "task"
    return f"{noun} {', '.join(task.id for task in tasks[:10])}{more}"


def brief(
    task: Task,
    blockers: Sequence[Task],
    inputs: Sequence[str],
    outputs: Sequence[str],
    check_command: str = "",
    revision: str = "",
) -> str:
    """All that an owner needs, even in a new conversation. The paths are in full."""
    runs = f" It runs: {check_command}" if check_command else ""
    parts = [f"Task {task.id}: {task.subject}", task.description.strip()]
    if task.unassigned:
        parts.append(
            "It had no owner. Take it with claim_task and do it, or hand it to a worker with update_task."
        )
    parts += [
        task.handover,
        revision,
        "The user has added a note, which comes in a message of their own." if task.users_note else "",
        _bullets("It comes after:", (_result(blocker, task) for blocker in blockers)),
        "First read CLAUDE.md and AGENTS.md in your directory, where they exist.",
        _bullets("Read these inputs:", inputs),
        _bullets("Write these outputs, at exactly these paths:", outputs),
        f"It must pass the check `{task.check}`.{runs}" if task.check else "",
        change_wording.on_branch(task) if task.into else "",
        f'When it is done, call update_task with id="{task.id}", status="completed" and the result as '
        'reason. Stopping is allowed: if you cannot finish, use status="failed" and say why.',
    ]
    return "\n\n".join(filter(None, parts))


def outcome(task: Task, outputs: Sequence[str], dependents: Sequence[Task], lead: str | None) -> str:
    """How a task ended, for whoever asked for it."""
    how = {"completed": "is completed and verified" if task.verified else "is completed", "failed": "failed"}
    by = f", by {name_of(task.owner)}" if task.owner and task.status == "completed" else ""
    parts = [f"Task {named(task)} {how.get(task.status, 'was cancelled')}{by}.", task.reason]
    if task.status == "completed":
        parts.append(_bullets("Outputs:", outputs))
        parts.append(change_wording.state(task))
    return "\n".join(filter(None, [*parts, next_step(task, dependents, lead)]))


def next_step(task: Task, dependents: Sequence[Task], lead: str | None) -> str:
    """What becomes of the open tasks that come after one that has ended."""
    if not dependents:
        return ""
    if task.status != "completed":
        return f'It holds up {listed(dependents)} until it is retried (status="pending") or they are changed.'
    if task.released:
        return f"It no longer holds up {listed(dependents)}."
    if task.awaits_merge and task.on_done != "notify":
        return f"It holds up {listed(dependents)} until it has landed."
    return (
        f'It holds up {listed(dependents)} until {lead or "the user"} calls release_task with id="{task.id}".'
    )


def nudge(task: Task, *, to_owner: bool) -> str:
    finish = "mark it completed with TaskUpdate" if task.team else 'call update_task with status="completed"'
    give_up = "tell your lead why" if task.team else 'use status="failed" and say why'
    if task.status == "pending":
        who = "Start it now" if to_owner else "No teammate has it: assign it, or do it yourself"
        return f"Task {named(task)} is ready, and nobody has started it. {who}."
    if not to_owner:
        return f"Task {named(task)} is still open, and no teammate is on it. Finish it, or assign it."
    state = "is still open"
    if task.outputs:
        state += ", though its outputs are there" if task.written else ", and its outputs are not all there"
    return f"Task {named(task)} {state}. Once it is done, {finish}. If you cannot finish it, {give_up}."


def resume(tasks: Sequence[Task]) -> str:
    work = listed(tasks) if len(tasks) > 1 else f"task {named(tasks[0])}"
    return (
        f"Your work on {work} was interrupted. "
        "Check what is already done, then continue (list_tasks has the details)."
    )


def _result(blocker: Task, task: Task) -> str:
    parts = [
        f"Task {named(blocker)}.",
        change_wording.for_dependent(blocker, task),
        one_line(blocker.reason, 500),
    ]
    return " ".join(filter(None, parts))


def _bullets(title: str, lines: Iterable[str]) -> str:
    items = [f"- {line}" for line in lines]
    return "\n".join([title, *items]) if items else ""
