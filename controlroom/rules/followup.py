"""Tasks that were handed out and then went quiet: interrupted, unmarked, orphaned, failed or held."""

from collections.abc import Iterator
from dataclasses import replace

from controlroom.api.fixes import fix
from controlroom.api.tasks import CancelChain, CompleteTask, NudgeTask, ReleaseTask
from controlroom.model import trouble
from controlroom.model.records import USER, Agent, Task, name_of
from controlroom.model.room import Room
from controlroom.model.states import Fix
from controlroom.model.text import one_line
from controlroom.model.tool_names import SEND_MESSAGE
from controlroom.rules import native, waiting, wording
from controlroom.rules.actions import Action, Check, Continue, Look, NoteOutputs, Nudge, Set, Start
from controlroom.rules.alerts import AlertCause, retry_fix
from controlroom.rules.authority import lead_of
from controlroom.rules.clock import Clock
from controlroom.rules.dispatch import owner_gone, why_gone
from controlroom.rules.overloads import TEMPORARY_ERRORS, back_off

Found = Iterator[Action | AlertCause]
AT_ONCE = 5  # tasks of one owner that are followed up; the next come as those are settled
ALERTS_SHOWN = 20  # of each kind


def follow_up(room: Room, clock: Clock) -> Found:
    if room.info.up:
        yield from (Check(task) for task in room.task_index.checking)
    yield from (NoteOutputs(task) for task in room.task_index.unnoted)  # it can be completed as it is
    leads = native.live_leads(room)
    for key, tasks in room.task_index.under_way.items():
        yield from (NoteOutputs(task) for task in tasks if task.noted != task.outputs)
        unchecked = [task for task in tasks if not task.checking]
        room_tasks = [task for task in unchecked if task.team is None]
        if room.info.up and key and room_tasks:
            yield from _follow_room_tasks(room, clock, key, room_tasks)
        team_tasks = [task for task in unchecked if task.team in leads]
        for task in team_tasks[:AT_ONCE]:
            yield from _follow_team_task(room, clock, task, leads[task.team])


def _follow_team_task(room: Room, clock: Clock, task: Task, lead: Agent) -> Found:
    why = native.why_gone(room, task)
    if why is None:
        agent = room.agents.get(task.owner or "", lead)
        yield from _idle_owner(room, clock, agent, task, managed=native.is_managed(room, lead))
    # A busy lead may name an owner first, and spawn it afterwards.
    elif task.owner in room.agents or not waiting.is_busy(room, lead):
        yield owner_gone(room, clock, task, why)


def _follow_room_tasks(room: Room, clock: Clock, key: str, tasks: list[Task]) -> Found:
    why = why_gone(room, key)
    if why is None and room.agents[key].stopped_by == "lead" and not room.agents[key].live:
        why = f"its lead stopped {key}"
    if why:
        yield from (owner_gone(room, clock, task, why) for task in tasks[:AT_ONCE])
        return
    agent = room.agents[key]
    cut_off = [task for task in tasks if (task.told_at or 0) < agent.launched_at]
    if not agent.live:
        yield Start(key)
    elif agent.stopping:
        return
    elif cut_off:
        yield Continue(key, cut_off)
    elif agent.status != "idle" or key in room.mail_index.woken:
        return
    elif agent.error is None:
        yield from (Set(task, retries=0) for task in tasks if task.retries)
        for task in tasks[:AT_ONCE]:
            yield from _idle_owner(room, clock, agent, task, managed=True)
    elif agent.error in TEMPORARY_ERRORS:
        since = max(agent.since, tasks[0].told_at or 0)
        if clock.past(since, back_off(clock, tasks[0].retries)):
            yield Continue(key, tasks, after_error=True)


def _idle_owner(room: Room, clock: Clock, agent: Agent, task: Task, *, managed: bool) -> Found:
    """An idle owner is reminded once. If that changes nothing, or it is not ours to do, it has stalled."""
    if agent.status != "idle" or agent.error or waiting.expects_news(room, agent) or room.blocked(task):
        return
    if task.outputs:
        clock.wake_in(1)
        yield Look(task)
    looks_done = task.written or not task.outputs
    # A nudge must not restart what the user stopped, nor talk over them.
    if managed and task.nudged_at is None and not agent.interrupted:
        chatting = agent.for_user and not task.written
        if clock.lasted(("quiet", task.key, agent.since), clock.patience if chatting else clock.soon):
            yield Nudge(task, agent.key)
        return
    after = clock.soon if task.nudged_at and not (agent.for_user or agent.interrupted) else clock.patience
    start = f"{agent.name} is idle, but task {wording.named(task)} is still open"
    if task.owner_said:
        start += f". It said {trouble.quoted(task)}"
    team_fixes = [] if managed else native.reminder_fixes(task, agent, f"Remind {agent.name}")
    if looks_done and not agent.interrupted:
        seen = "Its outputs are there" if task.outputs else "It has no outputs to go by"
        text = f"{start}. {seen}. Mark it complete if it is done"
        fixes = [fix("Mark it complete", CompleteTask(id=task.key)), *team_fixes]
        cause = AlertCause("unmarked_done", after, text, agent.key, task.key, fixes=fixes)
    else:
        seen = "It was interrupted" if agent.interrupted else "Its outputs are not all there"
        fixes = [fix(f"Remind {agent.name}", NudgeTask(id=task.key))] if managed else team_fixes
        fixes.append(_accept_fix(task))
        text = f"{start}. {seen}. Remind it, or open its pane"
        cause = AlertCause("task_stalled", after, text, agent.key, task.key, fixes=fixes)
    if task.team is None and not agent.interrupted:  # whoever interrupted it knows
        cause = replace(cause, trouble="stall", for_lead=_stall_for_lead(agent, task))
    yield cause


def _stall_for_lead(agent: Agent, task: Task) -> str:
    lines = [f"{agent.name} has stopped with task {wording.named(task)} open, and a reminder did not help."]
    openings = ("It said", "Then it said")
    lines += [f"{opening}: {words}" for opening, words in zip(openings, task.owner_said, strict=False)]
    lines.append(
        f"If that is a question, answer it with {SEND_MESSAGE}, or ask the user with request_decision "
        f'and blocks=["{task.id}"], and pass their answer on. Otherwise look with inspect_agent, then '
        "complete or reassign the task."
    )
    return "\n".join(lines)


def _accept_fix(task: Task) -> Fix:
    return fix("Accept it unverified", CompleteTask(id=task.key, force=True))


def failed_checks(room: Room, clock: Clock) -> Iterator[AlertCause]:
    """The user has no mailbox, so a check's verdict against them is an alert."""
    for task in room.task_index.denied[:ALERTS_SHOWN]:
        verdict, _, output = task.refusal.partition("\n")
        last = one_line(output.rpartition("\n")[2])
        text = f"Task {wording.named(task)} is not complete: {wording.sentence(verdict)}"
        if last:
            text += f" Its last line: {wording.sentence(last)}"
        text += " Wait for its owner to put that right, or accept it unverified"
        yield AlertCause("check_failed", 0, text, task=task.key, fixes=[_accept_fix(task)])


def ended_tasks(room: Room, clock: Clock) -> Iterator[AlertCause]:
    """Finished tasks that the user must know of, or that others wait behind with nobody doing anything."""
    stranded = room.task_index.stranded
    shown = [t for t in room.task_index.failed if t.pipeline or t.creator == USER or t.key in stranded]
    for task in shown[-ALERTS_SHOWN:]:
        behind = stranded.get(task.key, [])
        text = f"Task {wording.named(task)} failed: {wording.sentence(task.reason)}"
        if behind:
            text += f" It holds up {wording.listed(behind)}.{_later_runs_held(room, task)}"
        fixes = [retry_fix(task), fix("Cancel it and what comes after", CancelChain(id=task.key))]
        yield AlertCause("task_failed", 0, f"{text} Retry or cancel it", task.owner, task.key, fixes=fixes)
    if not room.info.up:
        return
    ended = [room.tasks[key] for key in stranded]
    held = [task for task in ended if task.status != "failed" and not task.awaits_merge]
    for task in held[:ALERTS_SHOWN]:
        behind = stranded[task.key]
        lead = room.agents.get(lead_of(room, task) or "")
        if lead and lead.live and (waiting.is_busy(room, lead) or waiting.expects_news(room, lead)):
            continue
        if task.status == "completed":
            why = f"{name_of(lead.key) if lead else 'nobody'} has not released it"
            step = "Release it once you have seen it"
            if task.merge == "dropped":
                why, step = (
                    "its change was dropped",
                    "Release it to go on without that, or cancel what comes after",
                )
            elif task.branch and not task.into:
                step = f"Merge {task.branch}, then release it"
            fixes = [fix(f"Release task {task.id}", ReleaseTask(id=task.key))]
            if task.merge == "dropped":
                fixes.append(fix("Cancel what comes after", CancelChain(id=task.key)))
        else:
            why, step = "it was cancelled", "Retry it, or cancel what comes after"
            fixes = [retry_fix(task), fix("Cancel what comes after", CancelChain(id=task.key))]
        text = f"Task {wording.named(task)} holds up {wording.listed(behind)}: {why}."
        text += f"{_later_runs_held(room, task)} {step}"
        yield AlertCause("chain_stalled", clock.patience, text, task=task.key, fixes=fixes)


def _later_runs_held(room: Room, step: Task) -> str:
    """Sentences on what else waits while the rest of a step's run stays open."""
    if not step.pipeline:
        return ""
    rest, queued = {step.id}, []
    for task in room.tasks.values():  # a step comes after the one that blocks it
        if task.open and task.team is None:
            if not rest.isdisjoint(task.blocked_by):
                rest.add(task.id)
            elif not rest.isdisjoint(task.queued_behind):
                queued.append(task)
    text = f" Queued behind this run: {wording.listed(queued)}." if queued else ""
    schedule = room.schedules.get(step.schedule or "")
    if schedule and step.id in schedule.tasks:
        text += f" The schedule {schedule.name} is skipped until this is settled."
    return text
