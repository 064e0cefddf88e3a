"""Carrying out what the rules decide."""

import asyncio
import time
from collections.abc import Coroutine
from dataclasses import dataclass, field
from functools import partial

from controlroom.drivers.base import NotNow
from controlroom.errors import Refused
from controlroom.hub import log
from controlroom.hub.agents.supervisor import Supervisor
from controlroom.hub.alerts import Alerts
from controlroom.hub.changes.lander import Lander
from controlroom.hub.changes.survey import ChangeSurvey
from controlroom.hub.changes.task_branches import TaskBranches
from controlroom.hub.decisions.queue import DecisionQueue
from controlroom.hub.driver_table import DriverTable
from controlroom.hub.mail.delivery import MailDelivery
from controlroom.hub.scheduler import Scheduler
from controlroom.hub.storage import slow
from controlroom.hub.storage.store import Store, with_fields
from controlroom.hub.tasks.files import TaskFiles
from controlroom.hub.tasks.handoff import Handoff
from controlroom.hub.tasks.schedules import ScheduleRunner
from controlroom.hub.tasks.verifier import Verifier
from controlroom.hub.usage.limits import UsageLimits
from controlroom.model.notes import Note
from controlroom.model.records import HUB, Alert, Task
from controlroom.rules import actions as do
from controlroom.rules import idle_shutdown, wording
from controlroom.rules.engine import Engine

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


@dataclass
class ActionRunner:
    store: Store
    alerts: Alerts
    scheduler: Scheduler
    drivers: DriverTable
    delivery: MailDelivery
    files: TaskFiles
    handoff: Handoff
    verifier: Verifier
    decisions: DecisionQueue
    supervisor: Supervisor
    limits: UsageLimits
    branches: TaskBranches
    survey: ChangeSurvey
    lander: Lander
    schedules: ScheduleRunner
    _switching: set[str] = field(default_factory=set, init=False)  # agents whose worktree changes branch
    # Checks, shutdowns and slow reading under way.
    _work: dict[Name, asyncio.Task[None]] = field(default_factory=dict, init=False)
    # Good for the next pass of the rules only.
    _read: dict[Name, _Reading] = field(default_factory=dict, init=False)
    # Actions that are not tried before then.
    _resting: dict[Name, float] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        self.engine = Engine(self.store.room, time.time(), self.alerts.fault)

    def run(self, now: float) -> None:
        for (kind, key), work in self._work.items():
            if not self._is_wanted(kind, key) and not work.cancelling():
                work.cancel()
        self.survey.keep_up()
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

    def _is_wanted(self, kind: type[do.Action], key: str) -> bool:
        """Whether work in the background may go on."""
        room = self.store.room
        task = room.tasks.get(key)
        if kind is do.Check:
            return room.info.up and task is not None and task.checking
        if kind is do.Land:
            return room.info.up and task is not None and task.merge == "queued"
        return True

    def _attempt(self, action: do.Action, name: Name, reading: _Reading) -> None:
        began = time.monotonic()
        try:
            slow.attempt(partial(self._apply, action), reading.results)
        except slow.Needed as needed:
            self._read_for(name, reading, needed.job)
        except Exception as error:
            self._rest(name, RETRY_SECONDS)
            self.alerts.fault(error)
        else:
            log.action(action)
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
            self.scheduler.wake()

        self._in_background(name, read()).add_done_callback(ended)

    def _rest(self, name: Name, seconds: float) -> None:
        self._resting[name] = time.monotonic() + seconds
        self.engine.clock.wake_in(seconds)

    def _apply(self, action: do.Action) -> None:
        match action:
            case do.Deliver(agent, batches):
                self.delivery.deliver(agent, batches)
            case do.Set(record, fields):
                if latest := self.store.room.get(record.TABLE, record.key):
                    self.store.put(with_fields(latest, fields))
            case do.Raise(alert):
                self.alerts.add(alert)
            case do.Start(agent):
                if not self.store.room.agents[agent].live:
                    self.supervisor.start_soon(agent)
            case do.Stop():
                self._in_background(_name(action), self._stop(action))
            case do.Check(task):
                self._in_background(_name(action), self.verifier.run_check(task))
            case do.Land(task):
                self._in_background(_name(action), self.lander.land(task))
            case do.ScheduleDue(schedule):
                self.schedules.due(schedule)
            case do.Look(task):
                if task.status == "pending":
                    self.store.update(task, missing=self.files.missing_inputs(task))
                else:
                    self.store.update(task, written=not self.files.faults(task))
            case do.Dispatch(task, owner):
                self._dispatch(self.store.room.tasks[task.key], owner)
            case _:
                with self.store.atomic():
                    self._apply_once(action)

    def _apply_once(self, action: do.Action) -> None:
        match action:
            case do.NoteOutputs(task):
                self.store.put(self.files.note_outputs(self.store.room.tasks[task.key], late=True))
            case do.Nudge(task, agent):
                self.handoff.nudge(task, agent)
            case do.Continue(agent, tasks, after_error):
                # Mail about a task that it has yet to read does the same job.
                coming = {message.task for message in self.store.room.mail_index.woken.get(agent, ())}
                untold = [task for task in tasks if task.key not in coming]
                if untold and self.store.once(_CONTINUED.of(f"{_run_of(untold[0])}:{untold[0].told_at}")):
                    self.handoff.remind(untold[0], agent, wording.resume(untold))
                told_at = max(time.time(), self.store.room.agents[agent].launched_at)
                for task in tasks:
                    self.store.update(task, told_at=told_at, retries=task.retries + after_error)
            case do.GoOn(agent):
                self.limits.go_on(agent)
            case do.ReportTrouble(key, trouble, times, lead, text):
                troubled = self.store.room.agents[key]
                self.store.update(
                    troubled,
                    troubles=[*troubled.troubles, trouble],
                    troubled_at=troubled.troubled_at | {trouble: times},
                )
                if lead:
                    self.handoff.outbox.tell(lead, text)
            case do.Ask(decision):
                self.decisions.ask_choice(decision)
            case do.Withdraw(decision):
                self.decisions.withdraw(decision.id, "withdrawn", None)
            case do.ApplyDefault(decision, option):
                self.decisions.choose(decision, option, by=HUB, how="deadline")

    def _dispatch(self, task: Task, owner: str) -> None:
        agent = self.store.room.agents[owner]
        if missing := self.files.missing_inputs(task, owner):
            self.store.update(task, missing=missing)
        elif not agent.live:
            if agent.fresh:
                self.store.update(agent, session=None, spent=False)
            self.supervisor.start_soon(owner, fresh=agent.fresh)
        elif agent.pid or agent.status != "starting":
            unassigned = task.owner is None and agent.role != "worker"
            if unassigned or not agent.worktree:
                self._hand_over(task, owner, unassigned=unassigned)
            elif owner not in self._switching:
                self._switching.add(owner)
                work = self._in_background((do.Dispatch, task.key), self._hand_over_on_branch(task, owner))
                work.add_done_callback(lambda _: self._switching.discard(owner))

    def _hand_over(self, task: Task, owner: str, *, unassigned: bool = False) -> None:
        with self.store.atomic():
            task = self.handoff.begin(task, owner, unassigned=unassigned)
            if self.store.once(_DISPATCHED.of(_run_of(task))):
                self.handoff.send_brief(task)

    async def _hand_over_on_branch(self, task: Task, owner: str) -> None:
        room = self.store.room

        def unless_overtaken() -> None:
            latest = room.tasks[task.key]
            if not room.ready(latest) or latest.owner not in (None, owner) or owner not in room.agents:
                return
            if missing := self.files.missing_inputs(latest, owner):
                self.store.update(latest, missing=missing)
            else:
                self._hand_over(latest, owner)

        try:
            await self.branches.start(task, room.agents[owner])
        except Refused as error:
            self.store.update(task, waiting=str(error))
            self._rest((do.Dispatch, task.key), LOOK_SECONDS)
        else:
            await slow.finish(unless_overtaken)

    async def _stop(self, action: do.Stop) -> None:
        key = action.agent
        before, driver = self.store.room.agents[key], self.drivers.get(key)
        try:
            draft = driver is not None and await driver.has_draft()
        except NotNow, Refused:
            draft = True
        agent = self.store.room.agents.get(key)
        if agent is None or draft or (agent.status, agent.since) != ("idle", before.since):
            self.engine.clock.restart(idle_shutdown.countdown(before))
            self._rest(_name(action), LOOK_SECONDS)
        elif key not in self.store.room.mail_index.woken and (
            action.to_renew or (self.store.room.done(agent) and not agent.pinned)
        ):
            await self._shut_down(action)

    async def _shut_down(self, action: do.Stop) -> None:
        agent = self.store.room.agents[action.agent]
        # A teammate is stopped through its lead, at the cost of a turn, so that is asked for only once.
        if agent.team and not self.store.once(_ASKED_TO_STOP.of(f"{agent.key}:{agent.since}")):
            self._rest(_name(action), RETRY_SECONDS)
            return
        try:
            await self.supervisor.stop(agent.key, "idle")
        except Refused:
            if not agent.team:  # a teammate's driver raises an alert of its own
                raise
        if action.to_renew and agent.scheduled:
            text = (
                f"The jobs that {agent.name} had scheduled will not run, because it starts a new "
                "conversation for each task. Put them in `[schedules]`, or set `fresh = false`"
            )
            self.alerts.add(Alert(code="jobs_ended", message=text, agent=agent.key))

    def _in_background(self, name: Name, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        def ended(task: asyncio.Task[None]) -> None:
            del self._work[name]
            if not task.cancelled() and task.exception():
                self._rest(name, RETRY_SECONDS)
            self.engine.clock.wake_in(0)
            if name[0] is do.Land:  # the next in the queue
                self.scheduler.wake()

        self._work[name] = task = self.scheduler.spawn(work)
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
