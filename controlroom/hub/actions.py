"""Carrying out what the rules decide."""

import asyncio
import time
from collections.abc import Coroutine
from dataclasses import dataclass, field, replace
from functools import partial

from controlroom.drivers.base import NotNow
from controlroom.errors import Refused
from controlroom.hub import handoff, slow, taskfiles, verify
from controlroom.model.notes import Note
from controlroom.model.records import HUB, USER, Decision, Task
from controlroom.rules import actions as do
from controlroom.rules import choices, reaping, wording
from controlroom.rules.engine import Engine
lazy from controlroom.hub.core import Hub

RETRY_SECONDS = 5  # after an action failed
LOOK_SECONDS = 0.9  # between two looks at the same files or pane
LOOK_SHARE = 0.02  # of the hub's time that one large folder may take

# Each marks something that is done only once.
_DISPATCHED = Note[None]("dispatch")
_CONTINUED = Note[None]("continue")
_ASKED_TO_STOP = Note[None]("stop")

type Name = tuple[type[do.Action], str]  # an action's kind, and the key of what it acts on


@dataclass(slots=True)
class _Reading:
    """The slow work that was done for an action, which is carried out if the rules then still ask for it."""

    results: slow.Results = field(default_factory=dict)
    seconds: float = 0.0


class Conductor:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self.engine = Engine(hub.room, time.time(), hub.fault)
        self._work: dict[Name, asyncio.Task[None]] = {}  # checks, shutdowns and slow reading under way
        self._read: dict[Name, _Reading] = {}  # good for the next pass of the rules only
        self._resting: dict[Name, float] = {}  # actions that are not tried before then

    def run(self, now: float) -> None:
        hub = self._hub
        for (kind, key), work in self._work.items():
            task = hub.room.tasks.get(key)
            wanted = task and task.checking and hub.room.info.up
            if kind is do.Check and not wanted and not work.cancelling():
                work.cancel()
        read, self._read = self._read, {}
        if not (actions := self.engine.decide(now)):
            return
        moment = time.monotonic()
        self._resting = {name: until for name, until in self._resting.items() if until > moment}
        for action in actions:
            name = _name(action)
            if name in self._resting:
                self.engine.clock.wake_in(1)
            elif name not in self._work:
                self._attempt(action, name, read.get(name) or _Reading())

    def _attempt(self, action: do.Action, name: Name, reading: _Reading) -> None:
        began = time.monotonic()
        try:
            slow.attempt(partial(self._apply, action), reading.results)
        except slow.Needed as needed:
            self._read_for(name, reading, needed.job)
        except Exception as error:
            self._rest(name, RETRY_SECONDS)
            self._hub.fault(error)
        else:
            if isinstance(action, do.Look):
                seconds = reading.seconds + time.monotonic() - began
                self._rest(name, max(LOOK_SECONDS, seconds / LOOK_SHARE))

    def _read_for(self, name: Name, reading: _Reading, job: slow.Job) -> None:
        async def read() -> None:
            began = time.monotonic()
            reading.results[job] = await job.run()
            reading.seconds += time.monotonic() - began

        def ended(_: asyncio.Task[None]) -> None:
            self._read[name] = reading
            self._hub.wake()

        self._in_background(name, read()).add_done_callback(ended)

    def _rest(self, name: Name, seconds: float) -> None:
        self._resting[name] = time.monotonic() + seconds
        self.engine.clock.wake_in(seconds)

    def _apply(self, action: do.Action) -> None:
        hub = self._hub
        match action:
            case do.Deliver(agent, batches):
                hub.courier.deliver(agent, batches)
            case do.Set(record, fields):
                if latest := hub.room.get(record.TABLE, record.key):
                    hub.put(replace(latest, **fields))
            case do.Raise(alert):
                hub.alert(alert)
            case do.Start(agent):
                if not hub.room.agents[agent].live:
                    hub.crew.start_soon(agent)
            case do.Stop():
                self._in_background(_name(action), self._stop(action))
            case do.Check(task):
                self._in_background(_name(action), verify.run_check(hub, task))
            case do.Look(task):
                if task.status == "pending":
                    hub.store.update(task, missing=taskfiles.missing_inputs(hub, task))
                else:
                    hub.store.update(task, written=not taskfiles.faults(hub, task))
            case do.Dispatch(task, owner):
                self._dispatch(hub.room.tasks[task.key], owner)
            case _:
                with hub.store.atomic():
                    self._apply_once(action)

    def _apply_once(self, action: do.Action) -> None:
        hub = self._hub
        match action:
            case do.NoteOutputs(task):
                hub.put(taskfiles.note_outputs(hub, hub.room.tasks[task.key], late=True))
            case do.Nudge(task, agent):
                handoff.nudge(hub, task, agent)
            case do.Continue(agent, tasks, after_error):
                # Mail about a task that it has yet to read does the same job.
                coming = {message.task for message in hub.room.ties.woken.get(agent, ())}
                untold = [task for task in tasks if task.key not in coming]
                if untold and hub.store.once(_CONTINUED.of(f"{_run_of(untold[0])}:{untold[0].told_at}")):
                    handoff.remind(hub, untold[0], agent, wording.resume(untold))
                told_at = max(time.time(), hub.room.agents[agent].launched_at)
                for task in tasks:
                    hub.store.update(task, told_at=told_at, retries=task.retries + after_error)
            case do.Ask(decision):
                hub.decisions.ask_choice(decision)
            case do.Withdraw(decision):
                hub.decisions.withdraw(decision.id, "withdrawn", None)
            case do.ApplyDefault(decision, option):
                hub.decisions.choose(decision, option, by=HUB, how="deadline")

    def _dispatch(self, task: Task, owner: str) -> None:
        hub, agent = self._hub, self._hub.room.agents[owner]
        if missing := taskfiles.missing_inputs(hub, task, owner):
            hub.store.update(task, missing=missing)
        elif not agent.live:
            if agent.fresh:
                hub.store.update(agent, session=None, spent=False)
            hub.crew.start_soon(owner, fresh=agent.fresh)
        elif agent.pid or agent.status != "starting":
            with hub.store.atomic():
                task = handoff.begin(
                    hub, task, owner, unassigned=task.owner is None and agent.role != "worker"
                )
                if hub.store.once(_DISPATCHED.of(_run_of(task))):
                    handoff.send_brief(hub, task)

    async def _stop(self, action: do.Stop) -> None:
        hub, key = self._hub, action.agent
        before, driver = hub.room.agents[key], hub.driver(key)
        try:
            draft = driver is not None and await driver.has_draft()
        except NotNow, Refused:
            draft = True
        agent = hub.room.agents.get(key)
        if agent is None or draft or (agent.status, agent.since) != ("idle", before.since):
            self.engine.clock.restart(reaping.countdown(before))
            self._rest(_name(action), LOOK_SECONDS)
        elif key not in hub.room.ties.woken and (
            action.to_renew or (hub.room.done(agent) and not agent.pinned)
        ):
            await self._shut_down(action)

    async def _shut_down(self, action: do.Stop) -> None:
        hub, agent = self._hub, self._hub.room.agents[action.agent]
        # A teammate is stopped through its lead, at the cost of a turn, so that is asked for only once.
        if agent.team and not hub.store.once(_ASKED_TO_STOP.of(f"{agent.key}:{agent.since}")):
            self._rest(_name(action), RETRY_SECONDS)
            return
        try:
            await hub.crew.stop(agent.key, "idle")
        except Refused:
            if not agent.team:  # a teammate's driver raises an alert of its own
                raise

    def _in_background(self, name: Name, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        def ended(task: asyncio.Task[None]) -> None:
            del self._work[name]
            if not task.cancelled() and task.exception():
                self._rest(name, RETRY_SECONDS)
            self.engine.clock.wake_in(0)

        self._work[name] = task = self._hub.spawn(work)
        task.add_done_callback(ended)
        return task


def _name(action: do.Action) -> Name:
    target = next(iter(vars(action).values()))
    if isinstance(target, str):
        return type(action), target
    return type(action), target.key or str(getattr(target, "blocks", None) or getattr(target, "subject", ""))


def _run_of(task: Task) -> str:
    """Tells apart each time that a task was handed out. A native list uses its ids again."""
    return f"{task.key}:{task.created_at}:{task.attempt}"


def settle_choice(hub: Hub, decision: Decision, option: str, reason: str = "") -> None:
    """Acts on the answer to a choice that a rule raised. Turning all options down ends the task."""
    task = hub.room.tasks.get(decision.blocks[0])
    if task is None or not task.open:
        return
    outcome = choices.outcome(decision, option)
    added = f"\nThe user added: {reason}" if reason else ""
    if decision.cause == "confirm":
        if outcome == "start":
            hub.store.update(task, confirm=False)
        else:
            why = "The user did not let it start" + (f": {reason}" if reason else "")
            handoff.cancel_chain(hub, hub.store.update(task, reason=why), by=USER)
        return
    task = hub.store.update(task, tries=0, nudged_at=None)
    if outcome == "again" and task.owner in hub.room.agents:
        text = f"The user wants you to try task {wording.named(task)} again. The last time, {task.refusal}"
        handoff.remind(hub, task, task.owner, text + added)
    elif outcome == "accept" and task.team:
        hub.spawn(verify.complete_native(hub, task, verified=False))
    elif outcome == "accept":
        handoff.finish(
            hub, hub.store.update(task, reason="The user accepted it unverified"), "completed", by=USER
        )
    elif outcome == "fail" and not task.team:
        handoff.finish(hub, hub.store.update(task, reason=task.refusal + added), "failed", by=USER)
