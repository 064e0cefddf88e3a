"""Checking that a task is as complete as its owner says."""

import time

from controlroom.errors import Refused
from controlroom.host import paths, shell
from controlroom.host.processes import Process
from controlroom.hub import handoff, slow, taskfiles
from controlroom.model.notes import Note
from controlroom.model.records import HUB, USER, Task
from controlroom.model.text import plain
from controlroom.rules import wording
from controlroom.rules.authority import lead_of
from controlroom.rules.choices import TRIES
lazy from controlroom.hub.core import Hub

OUTPUTS_VARIABLE = "CONTROLROOM_OUTPUTS"
OUTPUT_SHOWN = 2_500  # characters, from the end of what a check printed
_CHECK_PROCESS = Note[tuple[int, float]]("check")  # of a task: the id and start time of its running check


def require_check(hub: Hub, name: str) -> str:
    checks = hub.session.config.checks
    if name not in checks:
        raise Refused(
            f"There is no check {name!r} in {paths.CONFIG_NAME}, as read at `up`. "
            f"A check goes by its name: {', '.join(checks) or 'none is defined'}"
        )
    return checks[name]


def claim_done(hub: Hub, task: Task, by: str) -> str | None:
    """Why a task is not complete. With None its outputs count, and its check is under way if it has one."""
    if faults := taskfiles.faults(hub, task):
        return _refuse(hub, task, "; ".join(faults), by)
    if task.check:
        start_check(hub, task, by)
    return None


def start_check(hub: Hub, task: Task, by: str) -> None:
    """The rules run the check of every task that is marked so."""
    if by == USER:  # an agent that is caught by `down` keeps its claim, for after the next `up`
        hub.session.require_up()
    require_check(hub, task.check or "")
    # Asking again does not start it over, unless what it is judging has changed.
    state = taskfiles.state_of_outputs(hub, task)
    if not task.checking or state != task.marked_state:
        hub.store.update(task, marked_at=time.time(), marked_state=state)
    hub.store.update(task, checking=True, marked_by=by, waiting="")


def running(check: str, by: str) -> str:
    """What to tell whoever set a check off."""
    how = "If it fails, you get an alert" if by == USER else "End your turn: its verdict comes as a message"
    return f"The check `{check}` is running. {how}"


async def gate_native(hub: Hub, task: str, outputs: list[str], check: str | None) -> str | None:
    """Why a native task may not be marked complete yet. After a check that passes, the hub marks it."""

    def step() -> str | None:
        if task not in hub.room.tasks:
            return None
        with hub.store.atomic():
            found = hub.store.update(hub.room.tasks[task], outputs=outputs, check=check)
            if refusal := claim_done(hub, found, found.owner or HUB):
                return refusal
            if check:
                return f"{running(check, HUB)}, and if it passes the task is marked completed for you"
            hub.store.update(found, verified=bool(outputs))
            return None

    try:
        return await slow.finish(step)
    except Refused as error:
        return str(error)


async def complete_native(hub: Hub, task: Task, *, verified: bool) -> None:
    for source in hub.sources:
        if await source.complete_task(task):
            if task.key in hub.room.tasks:
                hub.store.update(task, verified=verified, checking=False)
            return
    raise Refused(f"The task list of {task.team} is gone")


async def run_check(hub: Hub, task: Task) -> None:
    """Runs a task's check and acts on the verdict. Until then `checking` is set, for a new hub to see."""
    try:
        trouble = await _run(hub, task)
    except (Refused, OSError) as error:
        trouble = f"the check `{task.check}` could not be run: {error}"
    trouble = trouble or "; ".join(await slow.finish(lambda: taskfiles.faults(hub, task)))
    latest = hub.room.tasks.get(task.key)
    if latest is None or _terms(latest) != _terms(task):
        return
    if not hub.room.info.up:  # `down` may have ended it. It is run again after `up`
        return
    task = latest
    if task.team and not trouble:
        try:
            await complete_native(hub, task, verified=bool(task.outputs))
        except Refused as error:
            trouble = f"its check passed, but it could not be marked: {error}"
    with hub.store.atomic():
        hub.remember(_CHECK_PROCESS.of(task.key), None)
        if trouble:
            _failed(hub, hub.store.update(task, checking=False, refusal=trouble))
        else:
            _passed(hub, task)


def _concerned(hub: Hub, task: Task) -> list[str]:
    """The agents that hear a verdict: whoever asked for it, and an owner that has had the task."""
    owner = task.owner if task.team or task.status == "in_progress" else None
    return [key for key in dict.fromkeys([owner, task.marked_by]) if key and key in hub.room.agents]


def _failed(hub: Hub, task: Task) -> None:
    verdict, concerned = _refuse(hub, task, task.refusal, task.marked_by or HUB), _concerned(hub, task)
    for key in concerned:
        also = f" {task.owner} has been told the same." if key != concerned[0] else ""
        handoff.remind(hub, task, key, verdict + also)
    if not concerned and task.marked_by != USER and (lead := lead_of(hub.room, task)):
        handoff.remind(hub, task, lead, verdict)


def _passed(hub: Hub, task: Task) -> None:
    room = hub.room
    if not task.team:
        handoff.finish(hub, task, "completed", by=HUB, verified=bool(task.outputs))
    verdict = f"The check `{task.check}` passed, so task {wording.named(task)} is completed."
    for key in _concerned(hub, task):
        wake = key in room.ties.owing and key not in room.ties.woken
        if wake or task.team or key != lead_of(room, task):  # a lead has had the outcome
            hub.post.send(HUB, key, "notice" if wake else "fyi", verdict, task=task.key)


def _terms(task: Task) -> object:
    """A verdict holds only while these are what they were when the check began."""
    return task.checking, task.open, task.attempt, task.marked_at, task.check, task.outputs


async def _run(hub: Hub, task: Task) -> str | None:
    note, limit = _CHECK_PROCESS.of(task.key), hub.session.config.room.check_timeout
    if left_running := hub.recall(note):
        await Process(*left_running).end(grace=1)

    def started(pid: int) -> None:
        if process := Process.find(pid):
            hub.remember(note, (process.pid, process.started))
            hub.store.commit()

    env = hub.env | {
        OUTPUTS_VARIABLE: "\n".join(taskfiles.outputs(hub, task)),
        paths.PROJECT_VARIABLE: str(hub.project),
        paths.TOKEN_VARIABLE: "",  # it runs agents' code, which must not pass for the user
    }
    command, root = require_check(hub, task.check or ""), taskfiles.root_of(hub, task)
    code, output = await shell.run(command, cwd=root, env=env, timeout=limit, started=started)
    if code == 0:
        return None
    how = f"took over {limit:g} seconds" if code is None else f"failed with status {code}"
    return f"the check `{task.check}` {how}.\n{plain(output).strip()[-OUTPUT_SHOWN:]}".strip()


def _refuse(hub: Hub, task: Task, trouble: str, by: str) -> str:
    text = f"Task {task.id} is not complete: {trouble}"
    if by == USER:
        return text
    task = hub.store.update(task, tries=task.tries + 1, refusal=trouble, marked_by=by)
    advice = "The user is being asked what to do" if task.tries >= TRIES else "Put that right and try again"
    return text + ("\n" if "\n" in text or text.endswith(".") else ". ") + f"It stays open. {advice}."
