"""Handing ready tasks to their owners, and letting requests through, as far as the limits allow."""

import heapq
from collections.abc import Iterator, Sequence
from operator import itemgetter

from controlroom.api.agents import StopDone
from controlroom.api.fixes import fix
from controlroom.api.tasks import UpdateTask
from controlroom.model.records import USER, Agent, Message, Task
from controlroom.model.room import Room
from controlroom.model.states import Fix
from controlroom.rules import budget, delivery, routing, usage_limits, waiting, wording
from controlroom.rules.actions import Action, Dispatch, Look, Set, Stop
from controlroom.rules.alerts import AlertCause, resume_fixes
from controlroom.rules.clock import Clock
from controlroom.rules.limits import Slots, is_limited, may_be_delayed

Found = Iterator[Action | AlertCause]
# Only the first in a line says what it waits for, so that a change of cause rewrites one task and not all.
BEHIND = "another task with no owner goes first"
INPUTS_WATCHED = 20  # tasks with a missing input that have an alert at one time


def hand_out(room: Room, clock: Clock) -> Found:
    """Tasks go first, so that an owner who needs a new conversation is not resumed for its mail."""
    delayed: dict[str, str] = {}
    dispatch = _DispatchPass(room, clock, delayed)
    if room.info.up:
        yield from dispatch.run()
    yield from budget.offer_to_go_on(room, clock, dispatch.holding)
    yield from delivery.deliver(room, clock, delayed)


def not_started(task: Task, after: float, why: str, fixes: Sequence[Fix] = ()) -> AlertCause:
    """A ready task that is going nowhere. One that has blockers is a step of a chain."""
    code = "chain_stalled" if task.blocked_by else "task_not_started"
    text = f"Task {wording.named(task)} is ready, but has not started: {why}"
    return AlertCause(code, after, text, task.owner, task.key, fixes=fixes)


def owner_gone(room: Room, clock: Clock, task: Task, why: str) -> AlertCause:
    """A task whose owner will not get to it."""
    owner = room.agents.get(task.owner or "")
    fixes = resume_fixes(owner)
    step = "Ask the team's lead to reassign it"
    if not task.team:
        step = f"{'Resume it, or give' if fixes else 'Give'} the task to another agent"
        fixes.append(fix("Give it to another agent", UpdateTask(id=task.key, owner="")))
    text = f"Nobody is on task {wording.named(task)}: {why}. {step}"
    after = clock.patience if owner and owner.stopped_by == "lead" else clock.soon  # it may be reassigning it
    return AlertCause("owner_died", after, text, task.owner, task.key, fixes=fixes)


def why_gone(room: Room, key: str) -> str | None:
    """Why the owner of one of the room's tasks will not get to it by itself."""
    owner = room.agents.get(key)
    if owner is None or not owner.is_member:
        return f"{key} is no longer in the team"
    return routing.why_down(room, owner)


class _DispatchPass:
    """One pass over the ready tasks and the waiting requests, which get the free slots in their order."""

    def __init__(self, room: Room, clock: Clock, delayed: dict[str, str]) -> None:
        self.room, self.clock, self.delayed = room, clock, delayed
        self.slots = Slots(room, clock)
        self.given: set[str] = set()  # workers that get a task in this pass
        self.missing_input: list[Task] = []
        self.held_up: set[str] = set()  # creators of a task for which no owner was found
        self.overruns = budget.overruns(room, clock.now)
        self.holding: dict[str, budget.Overrun] = {}  # those that hold a task back

    def run(self) -> Found:
        room = self.room
        queue: list[tuple[float, Task | Message]] = []
        unowned: list[Task] = []
        for key, ready in room.task_index.ready.items():
            tasks = [task for task in ready if task.team is None and not task.missing]
            if len(tasks) < len(ready):
                self.missing_input += [task for task in ready if task.missing]
            if not tasks:
                continue
            if key is None:
                unowned = tasks
            elif why := why_gone(room, key):
                yield from _explain(tasks, why)
                yield owner_gone(room, self.clock, tasks[0], why)
            elif why := self._hold(room.agents[key]):
                yield from _explain(tasks, why)
            elif not is_limited(room.agents[key]) and not room.agents[key].worktree:
                yield from (Dispatch(task, key) for task in tasks)
            else:
                if why := self._why_busy(room.agents[key]):
                    yield from _explain(tasks[:1], why)
                else:
                    queue.append((tasks[0].place, tasks[0]))
                yield from _explain(tasks[1:], f"{key} has another task")
        for key, mail in room.mail_index.woken.items():
            agent = room.agents.get(key)
            if agent is None or key in self.slots.admitted or usage_limits.is_held(room, agent):
                continue
            if not routing.why_down(room, agent):
                queue += [(message.time, message) for message in mail if may_be_delayed(agent, message)]
        queue.sort(key=itemgetter(0))
        unowned_queue = [(task.place, task) for task in unowned]
        for _, work in heapq.merge(queue, unowned_queue, key=itemgetter(0)):
            if isinstance(work, Message):
                self._admit(work)
            elif work.owner is not None:
                yield from self._offer(work, room.agents[work.owner])
            elif work.creator not in self.held_up:
                yield from self._find_owner(work)
            else:
                yield from _explain([work], BEHIND)
        yield from _explain(room.task_index.stale_waiting, "")
        yield from self._watch_inputs()
        if self.slots.kept_down:
            names = ", ".join(sorted({agent.name for agent in self.slots.kept_down}))
            text = f"Memory is short, so {names} cannot start yet. Shut idle agents down, or free some"
            yield AlertCause("memory_short", 0, text, fixes=[fix("Shut down all that are done", StopDone())])

    def _admit(self, request: Message) -> None:
        """Lets a request through if its recipient has or gets a slot."""
        if request.to in self.slots.admitted:
            return
        if why := self.slots.ask(self.room.agents[request.to]):
            self.delayed[request.id] = why

    def _is_held(self, agent: Agent) -> bool:
        return usage_limits.is_held(self.room, agent) or bool(budget.overrun_for(self.overruns, agent.cli))

    def _hold(self, agent: Agent) -> str | None:
        """Says why a usage limit or the budget keeps a task from this agent, and notes that it does."""
        if why := usage_limits.why_held(self.room, agent, self.clock.now):
            return why
        overrun = budget.overrun_for(self.overruns, agent.cli)
        if overrun is None:
            return None
        self.holding[overrun.about] = overrun
        return overrun.why(self.clock.now)

    def _why_busy(self, worker: Agent) -> str | None:
        """A worker has one task at a time, unless it has gone idle on those that it has."""
        room, key = self.room, worker.name
        if worker.stopping:
            return f"{key} is stopping"
        resting = worker.status == "idle" and key not in room.mail_index.woken
        if key in self.given:
            return f"{key} has another task"
        under_way = room.task_index.under_way.get(key, ())
        if tasks := [task for task in under_way if task.team or not task.unassigned]:
            free = resting and not (worker.fresh or worker.error or worker.interrupted)
            stopped_by_lead = worker.stopped_by == "lead" and not worker.fresh
            left_idle = free and not any(t.checking or (t.told_at or 0) > worker.since for t in tasks)
            # A worktree is on one task's branch at a time.
            if worker.worktree or not (stopped_by_lead or left_idle):
                return f"{key} has another task"
        if _needs_renewal(worker) and (not resting or waiting.expects_news(room, worker)):
            return f"{key} starts a new conversation for it once it is free"
        return None

    def _offer(self, task: Task, worker: Agent) -> Found:
        why = self._why_busy(worker) if worker.name in self.given else self.slots.ask(worker)
        if why:
            yield from _explain([task], why)
            if task.owner is None:
                self.held_up.add(task.creator)
            return
        self.given.add(worker.name)
        if worker.status == "starting" and worker.pid is None:  # its worktree, and so the paths, come first
            yield from _explain([task], f"{worker.name} is starting")
            return
        if _needs_renewal(worker):
            yield from _explain([task], f"{worker.name} starts a new conversation for it once it is free")
            yield Stop(worker.name, to_renew=True)
            why = f"{worker.name} needs a new conversation for it. Send or clear the draft in its pane"
            self.clock.wake_in(1)
        else:
            yield Dispatch(task, worker.name)
            why = f"it cannot be handed to {worker.name}. See the other alerts, or give it to another agent"
            if worker.worktree and task.waiting:
                why = task.waiting
        yield not_started(task, self.clock.patience, why)

    def _find_owner(self, task: Task) -> Found:
        """Offers a task to a free worker from a template. With no such workers, the coordinator gets it."""
        room = self.room
        pool = [
            agent
            for agent in room.agents.values()
            if agent.template
            and not agent.specialist
            and (agent.live or (agent.status == "stopped" and agent.stopped_by in ("idle", None)))
            and (task.creator == USER or task.creator in room.chain(agent.name)[1:])
        ]
        free = [agent for agent in pool if self._is_free(agent, task)]
        if free:
            readiest = min(free, key=lambda agent: (not agent.live, agent.status != "idle"))
            yield from self._offer(task, readiest)
            return
        coordinator, creator = room.with_role("coordinator"), room.agents.get(task.creator)
        able = [agent for agent in pool if not self._is_held(agent)]
        if any(waiting.is_busy(room, agent) or agent.name in self.given for agent in able):
            why = "it waits for an idle worker"
        elif hold := next(filter(None, map(self._hold, pool)), None):
            why = hold
        elif creator and creator.status in ("working", "waiting"):
            why = "it has no owner yet"
        elif coordinator and (hold := self._hold(coordinator)):
            why = hold
        elif coordinator and not routing.why_down(room, coordinator):
            yield Dispatch(task, coordinator.name)
            return
        else:
            why = "it has no owner, and no coordinator is running"
            step = "Give it an owner, or resume the coordinator"
            yield not_started(task, self.clock.soon, f"{why}. {step}", fixes=resume_fixes(coordinator))
        self.held_up.add(task.creator)
        yield from _explain([task], why)

    def _is_free(self, worker: Agent, offered: Task) -> bool:
        """A worker's own ready tasks come before any other, except one that the user put first."""
        room, key = self.room, worker.name
        if own := [task for task in room.task_index.ready.get(key, ()) if not task.missing]:
            overtakes = offered.put_first_at is not None and offered.place < own[0].place
            return overtakes and not self._why_busy(worker)
        return (
            worker.status in ("idle", "starting", "stopped")
            and not (worker.error or worker.interrupted or worker.background)
            and key not in room.task_index.under_way
            and key not in room.mail_index.woken
            and not self._why_busy(worker)
            and not self._is_held(worker)
        )

    def _watch_inputs(self) -> Found:
        if self.missing_input:
            self.clock.wake_in(1)
        for number, task in enumerate(self.missing_input):
            why = f"its input {task.missing[0].removeprefix(f'{self.room.info.project}/')} is missing"
            yield from _explain([task], why)
            yield Look(task)
            if number < INPUTS_WATCHED:
                yield not_started(task, self.clock.soon, f"{why}. It starts once that is there")


def _needs_renewal(worker: Agent) -> bool:
    return worker.fresh and worker.spent and worker.live and worker.is_supervised


def _explain(tasks: Sequence[Task], why: str) -> list[Set]:
    return [Set(task, waiting=why) for task in tasks if task.waiting != why]
