"""Keeping the room's agents in step with a team's members, and with what has become of their processes."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Literal

from controlroom.drivers import specialists
from controlroom.drivers.base import SourcePort, process_of
from controlroom.drivers.claude.notes import PROGRESS
from controlroom.drivers.claude.teams import files, marks, panes
from controlroom.drivers.claude.teams.inboxes import Inboxes
from controlroom.drivers.claude.teams.reading import Timers
from controlroom.drivers.claude.teams.recorder import Trace
from controlroom.drivers.claude.teams.state import TeamState
from controlroom.drivers.claude.teams.teammate import STALLED, START_SECONDS, TeammateDriver
from controlroom.drivers.ports import Feed
from controlroom.host import tmux
from controlroom.host.processes import Process
from controlroom.model.records import Agent, Alert
from controlroom.model.states import Role

LOOK_SECONDS = 0.2  # between searches for the process of a teammate that has just joined
LEAVE_SECONDS = 3  # for the lead to take a teammate that has exited off its list


class Roster:
    def __init__(
        self,
        port: SourcePort,
        team: TeamState,
        inboxes: Inboxes,
        timers: Timers,
        *,
        new_driver: Callable[[Feed, files.Member], TeammateDriver],
        on_exit: Callable[[], None],
    ) -> None:
        """`on_exit` is called once a teammate's process has ended."""
        self._port, self._team, self._inboxes, self._timers = port, team, inboxes, timers
        self._new_driver, self._on_exit = new_driver, on_exit
        self.running: dict[str, TeammateDriver] = {}
        self._waiters: dict[str, asyncio.Task[None]] = {}
        self._gone: dict[str, float] = {}  # listed members with no process, and when each had joined

    def agents(self) -> list[Agent]:
        return [
            a for a in self._port.room.agents.values() if a.team == self._team.name and a.role == "teammate"
        ]

    def sync(self) -> None:
        team = self._team
        if team.config and team.config.lead and team.lead_driver is None:
            self._put_absent_lead(team.config.lead)
        listed = {member.name: member for member in team.teammates}
        sought = [m for m in listed.values() if not m.in_process and m.name not in self.running]
        wanted = any(self._gone.get(member.name) != member.joined_at for member in sought)
        found = panes.teammate_processes(team.home) if wanted else {}
        for member in listed.values():
            self._sync_member(member, found.get(member.agent_id))
        for agent in self.agents():
            driver = self.running.get(agent.name)
            if agent.name not in listed and (driver is None or driver.member.in_process):
                self._end(agent.name, "stopped", "left the team" if team.lead_driver else "with its lead")
            elif agent.pid and driver:
                marks.mark(self._port, agent.pid, team.adopted)
        self._inboxes.review()

    def transcript_found(self, name: str) -> None:
        if driver := self.running.get(name):
            driver.find_transcript()

    def hear(self, trace: Trace, *, waiting: bool) -> None:
        about = trace.to if trace.content.kind == "permission_response" else trace.sender
        if trace.content.kind != "text" and (driver := self.running.get(about)):
            driver.hear(trace, waiting=waiting)

    def close(self) -> None:
        for waiter in self._waiters.values():
            waiter.cancel()

    def _sync_member(self, member: files.Member, found: tuple[Process, tmux.Pane | None] | None) -> None:
        team, name = self._team, member.name
        agent, driver = self._put(member, "teammate", team.lead), self.running.get(name)
        if member.in_process and team.lead_driver is None:
            self._end(name, "dead", "its lead's process is gone")
        elif driver and (driver.member.joined_at == member.joined_at or not member.in_process):
            if driver.member != member:
                driver.member = member
                driver.report()
        elif member.in_process or found:
            self._begin(member, agent, *(found or (None, None)))
        elif self._gone.get(name) != member.joined_at and team.lead_driver and _just_joined(member):
            self._port.feed(agent.key).status("starting", "team file")
            self._timers.set("roster", LOOK_SECONDS, self.sync)
        else:
            self._gone[name] = member.joined_at
            self._end(name, "dead", "still listed, but its process is gone")

    def _put(self, member: files.Member, role: Role, parent: str | None) -> Agent:
        team = self._team
        known = self._port.room.agents.get(team.key_of(member.name))
        agent = known or Agent(name=member.name, team=team.name, origin="watched")
        agent = replace(
            agent,
            role=role,
            parent=parent,
            cwd=member.cwd,
            description=member.agent_type if parent else agent.description,
            model=agent.model or member.model,
        )
        self._port.put(agent)
        return agent

    def _put_absent_lead(self, member: files.Member) -> None:
        team = self._team
        if team.lead == f"{team.name}/{member.name}":
            agent = self._put(member, "lead", None)
            feed = self._port.feed(agent.key)
            feed.update(leads=team.name, can=[], pid=None, pid_started=None, pane=None)
            if agent.live:
                feed.status("dead", "process", "no running process leads this team")
                feed.update(since=0.0)  # nothing shows when it ended

    def _begin(
        self, member: files.Member, agent: Agent, process: Process | None, pane: tmux.Pane | None
    ) -> None:
        port, feed = self._port, self._port.feed(agent.key)
        if agent.launched_at != member.joined_at / 1000:  # another teammate of the same name
            port.remember(PROGRESS.of(agent.key), None)
        if not agent.live:
            feed.status("unknown", "team file")
        feed.update(
            pid=process.pid if process else None,
            pid_started=process.started if process else None,
            tmux=pane.socket if pane else None,
            pane=pane.id if pane else None,
            launched_at=member.joined_at / 1000,
            stopping=False,
            stopped_by=None,
        )
        driver = self.running[member.name] = self._new_driver(feed, member)
        port.bind(agent.key, driver)
        driver.begin()
        if process:
            self._waiters[member.name] = port.spawn(self._await_end(driver, process))
        if specialist := specialists.named(port.room, [member.name, member.agent_type]):
            message = (
                f"The teammate {member.name} stands in for the specialist {specialist.name}, but has its "
                "lead's folder, instructions and skills. Give the work to the specialist"
            )
            port.alert(Alert(code=specialists.CODE, agent=agent.key, message=message))

    async def _await_end(self, driver: TeammateDriver, process: Process) -> None:
        await process.gone()
        name, deadline = driver.member.name, time.monotonic() + LEAVE_SECONDS
        marks.mark(self._port, process.pid, False)
        self._inboxes.changed(set())
        expected = driver.approved_at or driver.feed.agent.stopping
        while expected and self._team.lead_driver and self._team.member(name) and time.monotonic() < deadline:
            await asyncio.sleep(0.05)
        del self._waiters[name]
        self._release(name)
        self._gone[name] = driver.member.joined_at
        self._on_exit()

    def _release(self, name: str) -> None:
        if driver := self.running.pop(name, None):
            driver.read_transcript()
            self._port.bind(driver.feed.agent.key, None)

    def _end(self, name: str, status: Literal["stopped", "dead"], why: str) -> None:
        self._release(name)
        port, key = self._port, self._team.key_of(name)
        feed = port.feed(key)
        if feed.agent.live or (feed.agent.status, status) == ("dead", "stopped"):
            feed.status(status, "process" if status == "dead" else "team file", why)
            if not feed.agent.launched_at:  # it was gone before we came
                feed.update(since=0.0)
            feed.update(can=[], pid=None, pid_started=None, pane=None)
            port.remember(PROGRESS.of(key), None)
            for code in (STALLED, specialists.CODE):
                port.clear(code, key)

    async def end_panes(self) -> None:
        """Ends the teammates that a lead which was stopped from here has left running."""
        processes = [process_of(driver.feed.agent) for driver in self.running.values()]
        await asyncio.gather(*(process.end() for process in processes if process))


def _just_joined(member: files.Member) -> bool:
    return 0 <= time.time() - member.joined_at / 1000 < START_SECONDS / 2
