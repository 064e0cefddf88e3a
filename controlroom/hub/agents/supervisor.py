"""Starting and stopping the room's own agents, and noticing when one ends."""

import asyncio
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from controlroom.drivers.base import Driver
from controlroom.drivers.vendors import VENDORS
from controlroom.errors import Refused
from controlroom.host import tmux
from controlroom.hub.agents.launches import Launches
from controlroom.hub.agents.leftovers import Leftovers
from controlroom.hub.agents.port import DriverPort
from controlroom.hub.agents.roster import running_members
from controlroom.hub.agents.tokens import Tokens
from controlroom.hub.agents.trust import TrustQuestions
from controlroom.hub.alerts import Alerts
from controlroom.hub.driver_table import DriverTable
from controlroom.hub.project import Project
from controlroom.hub.scheduler import Scheduler
from controlroom.hub.storage.store import Store
from controlroom.hub.worktrees.pool import WorktreePool
from controlroom.rules.supervision import LAUNCH

Stopper = Literal["user", "lead", "idle", "down"]


@dataclass
class Supervisor:
    store: Store
    project: Project
    alerts: Alerts
    scheduler: Scheduler
    drivers: DriverTable
    worktrees: WorktreePool
    tokens: Tokens
    leftovers: Leftovers
    port: DriverPort
    launches: Launches
    trust: TrustQuestions
    # One start or stop at a time, for each agent.
    _turns: defaultdict[str, asyncio.Lock] = field(
        default_factory=lambda: defaultdict(asyncio.Lock), init=False
    )

    def start_soon(self, key: str, *, fresh: bool = False) -> None:
        """Starts an agent in the background. A failure leaves it dead, which the rules report."""

        async def start() -> None:
            with suppress(Refused):
                await self.start(key, fresh=fresh)

        if not self.store.room.agents[key].live:
            self._mark_starting(key)
        self.scheduler.spawn(start())

    async def start(self, key: str, *, fresh: bool = False) -> None:
        """Starts or resumes an agent, unless it is running. `fresh` drops its conversation."""
        async with self._turns[key]:
            if self.drivers.get(key) and self.store.room.agents[key].live:
                return
            self._mark_starting(key)
            if asker := self.trust.hold(key):
                self.port.feed(key).status("starting", "launch", f"it waits for your answer to {asker}")
                self.scheduler.spawn(self._start_after(key, asker, fresh))
                return
            try:
                await self._launch(key, fresh)
            except Exception as error:
                if driver := self.drivers.get(key):
                    await driver.find(self.tokens.of(key))  # tmux can fail after it has opened the pane
                    with suppress(Refused):
                        await driver.stop()
                self.drivers.bind(key, None)
                if not self.store.room.info.up or self.store.room.agents[key].stopping:
                    self._mark_stopped(key, self.store.room.agents[key].stopped_by or "down")
                elif not self.store.flush():  # the rules start it again once there is room
                    self._mark_stopped(key, None)
                else:
                    why = str(error) if isinstance(error, Refused | OSError) else self.alerts.fault(error)
                    self._mark_dead(key, why, failed_start=True)
                raise Refused(str(error)) from error

    async def _start_after(self, key: str, asker: str, fresh: bool) -> None:
        """If the user did not trust the folder, this agent stays down too."""
        trusted = await self.trust.answered(key, asker)
        agent = self.store.room.agents.get(key)
        if agent is None or agent.status != "starting" or self.drivers.get(key):
            return
        if trusted:
            self.port.feed(key).status("starting", "launch")
            self.start_soon(key, fresh=fresh)
        else:
            self._mark_stopped(key, "user")

    async def _launch(self, key: str, fresh: bool) -> None:
        launch = await self.launches.prepare(key, fresh=fresh)
        feed = self.port.feed(key)
        driver = VENDORS[feed.agent.cli].driver(feed)
        self.drivers.bind(key, driver)
        self.store.commit()  # a hub that dies from here on must be able to find the process by its token
        await driver.launch(launch)
        self.scheduler.spawn(self._await_end(key, driver))

    def _mark_starting(self, key: str) -> None:
        feed = self.port.feed(key)
        if feed.agent.status == "starting":
            return
        feed.status("starting", LAUNCH)
        self.store.update(
            feed.agent,
            stopped_by=None,
            # What a usage limit cut short is still to be continued at the reset.
            error="usage_limit" if feed.agent.error == "usage_limit" else None,
            pid=None,
            pid_started=None,
            pane=None,
            last_output=[],
            launched_at=time.time(),
        )
        self.leftovers.forget(key)
        self.alerts.clear("agent_died", key)

    def stop_soon(self, key: str, by: Stopper) -> None:
        """Stops an agent in the background. If this hub does not get to it, the next one does."""
        self.store.update(self.store.room.agents[key], stopping=True, stopped_by=by)
        self.scheduler.spawn(self.stop(key, by))

    def leave_down(self, key: str) -> None:
        """Takes a dead agent for one that its lead has stopped."""
        self._mark_stopped(key, "lead")

    async def stop(self, key: str, by: Stopper) -> None:
        """Returns once the agent is seen to be gone."""
        if self.store.room.agents[key].status == "starting":  # a long preparation gives up when it sees this
            self.store.update(self.store.room.agents[key], stopping=True, stopped_by=by)
        async with self._turns[key]:
            feed, driver = self.port.feed(key), self.drivers.get(key)
            if not feed.agent.live:
                return
            if driver is None and not feed.agent.is_supervised:
                raise Refused(f"{key} can only be stopped in its own terminal")
            self.store.update(feed.agent, stopping=True, stopped_by=by)
            self.store.flush()  # or a hub that dies now would take the stop for a death
            try:
                if driver is not None:
                    await driver.stop()
            except BaseException:
                if key in self.store.room.agents:
                    self.store.update(feed.agent, stopping=False, stopped_by=None)
                raise
            if key in self.store.room.agents:
                self.drivers.bind(key, None)
                self._mark_stopped(key, by)

    async def find_again(self) -> None:
        """Attaches to the agents that an earlier hub left running."""
        self._take_over_last_outputs()
        # A launch that is slow to begin would run beside its replacement.
        tmux.cancel_launches(self.project.folder)
        for agent in [a for a in running_members(self.store.room) if a.is_supervised]:
            driver = VENDORS[agent.cli].driver(self.port.feed(agent.key))
            if not await driver.find(self.tokens.of(agent.key)):
                self._mark_stopped(agent.key, None)
                if agent.role != "worker" and self.store.room.info.up:
                    self.start_soon(agent.key)
                continue
            self.drivers.bind(agent.key, driver)
            if not driver.running():
                await self._note_end(agent.key, driver)
                continue
            try:
                await driver.attach()
            except Exception as error:
                driver.feed.status("unknown", "attach", self.alerts.fault(error))
            self.scheduler.spawn(self._await_end(agent.key, driver))
            if agent.stopping and agent.stopped_by:
                self.scheduler.spawn(self.stop(agent.key, agent.stopped_by))

    def _take_over_last_outputs(self) -> None:
        """Release 0.1.0 journalled a dead agent's last output among its details."""
        for agent in list(self.store.room.agents.values()):
            details = dict(agent.details)
            if output := details.pop("Last output", None):
                self.store.update(agent, details=details, last_output=output.split("\n"))

    async def _await_end(self, key: str, driver: Driver) -> None:
        await driver.await_end()
        await self._note_end(key, driver)

    async def _note_end(self, key: str, driver: Driver) -> None:
        async with self._turns[key]:
            if self.drivers.get(key) is not driver:
                return
            agent, token = driver.feed.agent, self.tokens.of(key)
            self.drivers.bind(key, None)
            ending, was_starting = await driver.ending(), agent.status == "starting"
            clean = agent.stopping or (ending.clean and not was_starting)
            if clean:
                await driver.close_pane()  # once it is marked, its pane is no longer known
                self._mark_stopped(key, agent.stopped_by or "user")
            else:
                self.store.update(driver.feed.agent, last_output=ending.output[-15:])
                self._mark_dead(key, ending.why, failed_start=was_starting)
            await driver.stop()
            await self.leftovers.end_commands(key)
            if token and not clean:
                await self.leftovers.end_run(token, agent.pane)

    def _mark_stopped(self, key: str, by: Stopper | None) -> None:
        feed = self.port.feed(key)
        why = {
            "user": "by you",
            "lead": "by its lead",
            "idle": "when idle",
            "down": "with the room",
            None: "",
        }
        self.tokens.revoke(feed.agent)
        feed.status("stopped", "process", why[by])
        self.store.update(feed.agent, stopped_by=by, pid=None, pid_started=None, pane=None)
        self.worktrees.refresh_soon(feed.agent)

    def _mark_dead(self, key: str, why: str, *, failed_start: bool) -> None:
        self.tokens.revoke(self.store.room.agents[key])
        self.port.feed(key).status("dead", LAUNCH if failed_start else "process", why)
