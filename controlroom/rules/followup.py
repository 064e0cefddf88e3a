"""Tasks that were handed out and then went quiet: interrupted, unmarked, orphaned, failed or held."""

from collections.abc import Iterator

from controlroom.model.records import USER, Agent, Task, name_of
from controlroom.model.room import Room
from controlroom.model.text import one_line
from controlroom.rules import native, waiting, wording
from controlroom.rules.actions import Action, Check, Continue, Look, NoteOutputs, Nudge, Set, Start
from controlroom.rules.alerts import Concern, Fix, fix, retry
from controlroom.rules.authority import lead_of
from controlroom.rules.clock import Clock
from controlroom.rules.dispatch import owner_gone, why_gone

Found = Iterator[Action | Concern]
PASSING_ERRORS = ("rate_limit", "server_error", "overloaded")
LONGEST_BACK_OFF = 900  # seconds
AT_ONCE = 5  # tasks of one owner that are followed up; the next come as those are settled
ENDS_SHOWN = 20


def follow_up(room: Room, clock: Clock) -> Found:
    board = room.board
    if room.info.up:
        yield from (Check(task) for task in board.checking)
    leads = native.live_leads(room)
    for key, tasks in board.under_way.items():
        yield from (NoteOutputs(task) for task in tasks if task.noted != task.outputs)
        if room.info.up and key and (own := [t for t in tasks if t.team is None and not t.checking]):
            yield from _own(room, clock, key, own)
        for task in [t for t in tasks if t.team in leads and not t.checking][:AT_ONCE] if leads else ():
            lead = leads[task.team]
            if why := native.why_gone(room, task):
                # A lead may name an owner first, and spawn it afterwards.
                if key in room.agents or not waiting.is_busy(room, lead):
                    yield owner_gone(room, clock, task, why)
            else:
                agent = room.agents.get(key or "", lead)
                yield from _quiet(room, clock, agent, task, managed=native.is_managed(room, lead))


def back_off(clock: Clock, retries: int) -> float:
    return float(min(clock.patience / 2 * 2 ** min(retries, 20), LONGEST_BACK_OFF))


def _own(room: Room, clock: Clock, key: str, tasks: list[Task]) -> Found:
    why = why_gone(room, key)
    if why or ((agent := room.agents[key]).stopped_by == "lead" and not agent.live):
        yield from (owner_gone(room, clock, t, why or f"its lead stopped {key}") for t in tasks[:AT_ONCE])
    elif not agent.live:
        yield Start(key)
    elif agent.stopping:
        return
    elif cut := [task for task in tasks if (task.told_at or 0) < agent.launched_at]:
        yield Continue(key, cut)
    elif agent.status != "idle" or key in room.ties.woken:
        return
    elif agent.error is None:
        yield from (Set(task, {"retries": 0}) for task in tasks if task.retries)
        for task in tasks[:AT_ONCE]:
            yield from _quiet(room, clock, agent, task, managed=True)
    elif agent.error in PASSING_ERRORS:
        since = max(agent.since, tasks[0].told_at or 0)
        if clock.past(since, back_off(clock, tasks[0].retries)):
            yield Continue(key, tasks, after_error=True)


def _quiet(room: Room, clock: Clock, agent: Agent, task: Task, *, managed: bool) -> Found:
    """An idle owner is reminded once. If that changes nothing, or it is not ours to do, the user is told."""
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
    more = [] if managed else native.fixes(task, agent, f"Remind {agent.name}")
    if looks_done and not agent.interrupted:
        seen = "Its outputs are there" if task.outputs else "It has no outputs to go by"
        text = f"{start}. {seen}. Mark it complete if it is done"
        fixes = [fix("Mark it complete", "complete_task", id=task.key), *more]
        yield Concern("unmarked_done", after, text, agent.key, task.key, fixes=fixes)
    else:
        seen = "It was interrupted" if agent.interrupted else "Its outputs are not all there"
        fixes = [fix(f"Remind {agent.name}", "nudge_task", id=task.key)] if managed else more
        fixes.append(_accept(task))
        yield Concern(
            "task_stalled",
            after,
            f"{start}. {seen}. Remind it, or open its pane",
            agent.key,
            task.key,
            fixes=fixes,
        )


def _accept(task: Task) -> Fix:
    return fix("Accept it unverified", "complete_task", id=task.key, force=True)


def denials(room: Room, clock: Clock) -> Iterator[Concern]:
    """The user has no mailbox, so a check's verdict against them is an alert."""
    for task in room.board.denied[:ENDS_SHOWN]:
        verdict, _, output = task.refusal.partition("\n")
        last = one_line(output.rpartition("\n")[2])
        text = f"Task {wording.named(task)} is not complete: {wording.sentence(verdict)}"
        text += f" Its last line: {wording.sentence(last)}" if last else ""
        text += " Wait for its owner to put that right, or accept it unverified"
        yield Concern("check_failed", 0, text, task=task.key, fixes=[_accept(task)])


def ends(room: Room, clock: Clock) -> Iterator[Concern]:
    """Finished tasks that the user must know of, or that others wait behind with nobody doing anything."""
    stranded = room.board.stranded
    shown = [t for t in room.board.failed if t.pipeline or t.creator == USER or t.key in stranded]
    for task in shown[-ENDS_SHOWN:]:
        behind = stranded.get(task.key, [])
        text = f"Task {wording.named(task)} failed: {wording.sentence(task.reason)}"
        text += f" It holds up {wording.listed(behind)}." if behind else ""
        fixes = [retry(task), fix("Cancel it and what comes after", "cancel_chain", id=task.key)]
        yield Concern("task_failed", 0, f"{text} Retry or cancel it", task.owner, task.key, fixes=fixes)
    held = [room.tasks[key] for key in stranded if room.tasks[key].status != "failed" and room.info.up]
    for task in held[:ENDS_SHOWN]:
        behind = stranded[task.key]
        lead = room.agents.get(lead_of(room, task) or "")
        if lead and lead.live and (waiting.is_busy(room, lead) or waiting.expects_news(room, lead)):
            continue
        if task.status == "completed":
            why = f"{name_of(lead.key) if lead else 'nobody'} has not released it"
            step = (
                f"Merge {task.branch}, then release it" if task.branch else "Release it once you have seen it"
            )
            fixes = [fix(f"Release task {task.id}", "release_task", id=task.key)]
        else:
            why, step = "it was cancelled", "Retry it, or cancel what comes after"
            fixes = [retry(task), fix("Cancel what comes after", "cancel_chain", id=task.key)]
        text = f"Task {wording.named(task)} holds up {wording.listed(behind)}: {why}. {step}"
        yield Concern("chain_stalled", clock.patience, text, task=task.key, fixes=fixes)
