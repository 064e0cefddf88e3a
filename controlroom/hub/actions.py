"""Carrying out what the rules decide."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Hashable
from dataclasses import replace
from typing import Any

from controlroom.drivers.base import NotNow
from controlroom.errors import Refused
from controlroom.hub import handoff, taskfiles, verify
from controlroom.model.records import HUB, USER, Decision, Task
from controlroom.rules import actions as do
from controlroom.rules import choices, reaping, wording
from controlroom.rules.engine import Engine
lazy from controlroom.hub.core import Hub

RETRY_SECONDS = 5  # after an action failed
LOOK_SECONDS = 0.9  # between two looks at the same files or pane
LOOK_SHARE = 0.02  # of the hub's time that one large folder may take


class Conductor:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self.engine = Engine(hub.room, time.time(), hub.fault)
        self._work: dict[tuple[str, str], asyncio.Task[None]] = {}  # checks and shutdowns under way
        self._resting: dict[Hashable, float] = {}  # actions that are not tried before then

    def run(self, now: float) -> None:
        hub = self._hub
        for (kind, key), work in self._work.items():
            task = hub.room.tasks.get(key)
            if (
                kind == "check"
                and not (task and task.checking and hub.room.info.up)
                and not work.cancelling()
            ):
                work.cancel()
        if not (actions := self.engine.decide(now)):
            return
        moment = time.monotonic()
        self._resting = {name: until for name, until in self._resting.items() if until > moment}
        for action in actions:
            if (name := _name(action)) in self._resting:
                self.engine.clock.wake_in(1)
                continue
            try:
                self._apply(action)
            except Exception as error:
                self._rest(name, RETRY_SECONDS)
                hub.fault(error)

    def _rest(self, name: Hashable, seconds: float) -> None:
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
            case do.Stop(agent):
                self._in_background("stop", agent, lambda: self._stop(action))
            case do.Check(task):
                self._in_background("check", task.key, lambda: verify.run_check(hub, task))
            case do.Look(task):
                began = time.monotonic()
                if task.status == "pending":
                    hub.store.update(task, missing=taskfiles.missing_inputs(hub, task))
                else:
                    hub.store.update(task, written=not taskfiles.faults(hub, task))
                self._rest(_name(action), max(LOOK_SECONDS, (time.monotonic() - began) / LOOK_SHARE))
            case do.Dispatch(task, owner):
                self._dispatch(hub.room.tasks[task.key], owner)
            case _:
                with hub.store.atomic():
                    self._apply_once(action)

    def _apply_once(self, action: do.Action) -> None:
        hub = self._hub
        match action:
            case do.Nudge(task, agent):
                handoff.nudge(hub, task, agent)
            case do.Continue(agent, tasks, after_error):
                # Mail about a task that it has yet to read does the same job.
                coming = {message.task for message in hub.room.ties.woken.get(agent, ())}
                untold = [task for task in tasks if task.key not in coming]
                if untold and hub.store.once(f"continue:{_run_of(untold[0])}:{untold[0].told_at}"):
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
                if hub.store.once(f"dispatch:{_run_of(task)}"):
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
        if agent.team and not hub.store.once(f"stop:{agent.key}:{agent.since}"):
            self._rest(_name(action), RETRY_SECONDS)
            return
        try:
            await hub.crew.stop(agent.key, "idle")
        except Refused:
            if not agent.team:  # a teammate's driver raises an alert of its own
                raise

    def _in_background(self, kind: str, key: str, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        def ended(task: asyncio.Task[None]) -> None:
            del self._work[kind, key]
            if not task.cancelled() and task.exception():
                self._rest((kind.title(), key), RETRY_SECONDS)
            self.engine.clock.wake_in(0)

        if (kind, key) not in self._work:
            self._work[kind, key] = self._hub.spawn(work())
            self._work[kind, key].add_done_callback(ended)


def _name(action: do.Action) -> tuple[str, str]:
    """Its kind, and the key of what it acts on."""
    target = next(iter(vars(action).values()))
    if isinstance(target, str):
        return type(action).__name__, target
    return type(action).__name__, target.key or str(
        getattr(target, "ref", None) or getattr(target, "subject", "")
    )


def _run_of(task: Task) -> str:
    """Tells apart each time that a task was handed out. A native list uses its ids again."""
    return f"{task.key}:{task.created_at}:{task.attempt}"


def settle_choice(hub: Hub, decision: Decision, option: str, reason: str = "") -> None:
    """Acts on the answer to a choice that a rule raised. Turning all options down ends the task."""
    kind, _, key = (decision.ref or "").partition(":")
    if (task := hub.room.tasks.get(key)) is None or not task.open:
        return
    added = f"\nThe user added: {reason}" if reason else ""
    if kind == "confirm":
        if option == choices.START:
            hub.store.update(task, confirm=False)
        else:
            why = "The user did not let it start" + (f": {reason}" if reason else "")
            handoff.cancel_chain(hub, hub.store.update(task, reason=why), by=USER)
        return
    task = hub.store.update(task, tries=0, nudged_at=None)
    if option == choices.AGAIN and task.owner in hub.room.agents:
        text = f"The user wants you to try task {wording.named(task)} again. The last time, {task.refusal}"
        handoff.remind(hub, task, task.owner, text + added)
    elif option == choices.ACCEPT and task.team:
        hub.spawn(verify.complete_native(hub, task, verified=False))
    elif option == choices.ACCEPT:
        handoff.finish(
            hub, hub.store.update(task, reason="The user accepted it unverified"), "completed", by=USER
        )
    elif option != choices.AGAIN and not task.team:
        handoff.finish(hub, hub.store.update(task, reason=task.refusal + added), "failed", by=USER)
