"""Finding the Claude Code processes of this project, and keeping a row and a driver for each."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil

from controlroom.drivers.base import SourcePort, pane_of, process_of
from controlroom.drivers.claude import registry
from controlroom.drivers.claude.formats import NotUnderstood
from controlroom.drivers.claude.notes import PROGRESS
from controlroom.drivers.claude.observer import ClaudeObserver
from controlroom.drivers.claude.teams import marks
from controlroom.drivers.claude.teams.running import Running
from controlroom.drivers.claude.teams.team import Team
from controlroom.drivers.claude.teams.watched import WatchedDriver, keep_place
from controlroom.drivers.names import free_name
from controlroom.drivers.tmux_agents.rows import PaneRows
from controlroom.host import paths, processes, tmux
from controlroom.host.processes import Process
from controlroom.model.records import Agent, Alert


class Sessions:
    def __init__(
        self, port: SourcePort, home: Path, pane_rows: PaneRows, on_end: Callable[[Running], None]
    ) -> None:
        self._port, self._home, self._pane_rows, self._on_end = port, home, pane_rows, on_end
        self.running: dict[int, Running] = {}
        self.elsewhere: dict[int, Running] = {}  # those of other projects

    def scan(self) -> None:
        """Takes up the processes that have registered since the last scan."""
        self.elsewhere = {pid: each for pid, each in self.elsewhere.items() if each.process.alive}
        for pid in registry.pids(self._home):
            known = self.running.get(pid) or self.elsewhere.get(pid)
            session = self.read(pid)
            if session and known:
                known.session = session
            elif session and _has_started(session):
                process = session.process()
                if process:
                    self.add(process, session.cwd, session)
        self._clear_format_alerts()

    def _clear_format_alerts(self) -> None:
        """Those of processes that are shown by now, or have ended."""
        for alert in list(self._port.room.alerts.values()):
            pid = alert.about.removeprefix("process ")
            if alert.code != "format_changed" or not pid.isdecimal():
                continue
            if int(pid) in self.running or not Process.find(int(pid)):
                self._port.clear(alert.code, about=alert.about)

    def read(self, pid: int) -> registry.Session | None:
        try:
            return registry.read(self._home, pid)
        except NotUnderstood as error:
            if pid not in self.running and self._may_be_here(pid):
                message = (
                    f"Claude Code (process {pid}) is not shown, as its registry file is not understood "
                    f"({error}). Upgrade controlroom"
                )
                self._port.alert(Alert(code="format_changed", message=message, about=f"process {pid}"))
            return None

    def _may_be_here(self, pid: int) -> bool:
        with suppress(psutil.Error):
            return paths.belongs_to(self._port.project, Path(psutil.Process(pid).cwd()))
        return False

    def add(self, process: Process, cwd: str, session: registry.Session | None = None) -> None:
        port, pid = self._port, process.pid
        if pid in self.running or pid in self.elsewhere:
            return
        found, env = Running(process, cwd, session), processes.environment(pid) or {}
        observers = (driver for driver in port.drivers() if isinstance(driver, ClaudeObserver))
        if own := next((driver for driver in observers if driver.pid == pid), None):
            if own.feed.agent.is_supervised:
                found.key, found.own = own.feed.agent.key, True
                self.take(found)
            return
        its_project = Path(env.get(paths.PROJECT_VARIABLE, "/"))  # which may have been renamed since
        if paths.TOKEN_VARIABLE in env and paths.state_dir(its_project) == port.folder:
            return  # ours, or something that one of ours runs
        found.claimed, found.terminal = tmux.pane_in(env), processes.terminal_of(pid)
        run_by_an_agent = "CLAUDE_PID" in env and session is not None and session.entrypoint == "sdk-cli"
        if session and session.entrypoint not in ("", "cli"):
            found.claimed = None  # it has no prompt box, whatever terminal it was started from
        if cwd and paths.belongs_to(port.project, Path(cwd)) and not run_by_an_agent:
            self.take(found)
        else:
            self.elsewhere[pid] = found

    def take(self, found: Running) -> None:
        self.elsewhere.pop(found.process.pid, None)
        self.running[found.process.pid] = found
        if not found.own:
            rows = (a for a in self._port.room.agents.values() if not a.is_supervised and not a.pane_only)
            found.key = next((a.key for a in rows if _runs_as(a, found.process)), None)
        self._port.spawn(self._await_end(found))

    def driver(self, found: Running) -> ClaudeObserver | None:
        driver = self._port.driver(found.key or "")
        return driver if isinstance(driver, ClaudeObserver) and driver.pid == found.process.pid else None

    async def place(self, found: Running, team: Team | None) -> None:
        """Gives a process that we did not start its row, under the name that it should have now."""
        port = self._port
        known = port.room.agents.get(found.key or "")
        if known and not known.live:
            return
        # Until tmux answers, the pane and the name that an earlier hub found stand.
        as_before = found.pane_unknown and known is not None and pane_of(known) == found.claimed
        pane = found.claimed if found.listed or as_before else None
        if pane:
            self._pane_rows.drop_row(pane)
        agent = replace(
            known or Agent(name="", origin="watched", since=found.session.since if found.session else 0),
            cwd=found.cwd,
            pid=found.process.pid,
            pid_started=found.process.started,
            tmux=pane.socket if pane else None,
            pane=pane.id if pane else None,
            leads=team.name if team else None,
        )
        if not agent.is_member and not as_before:
            team_name, name, role = found.identity(port, team)
            agent = replace(agent, team=team_name, name=name, role=role)
            if team_name and found.session:
                agent = replace(agent, description=found.session.name)
            holder = port.room.agents.get(agent.key)
            if holder and holder.pid in self.running and holder.pid != agent.pid:  # a second copy, resumed
                agent = replace(agent, team=None, name=free_name(port, f"claude-{agent.pid}", found.key))
        if known and known.key == agent.key and known.pane == agent.pane and self.driver(found):
            port.put(agent)
        else:
            await self.rebind(found, agent)

    async def rebind(self, found: Running, agent: Agent) -> None:
        """Gives a process this row, which may have another key than its last, and a new driver."""
        port, old = self._port, found.key
        if old and old in port.room.agents:
            saved = port.recall(PROGRESS.of(old))
            port.remember(PROGRESS.of(old), None)
            port.remember(PROGRESS.of(agent.key), saved)
            port.rename(old, replace(agent, stopping=False, stopped_by=None))
        else:
            port.remember(PROGRESS.of(agent.key), None)
            port.put(agent)
        found.key = agent.key
        marks.mark(port, found.process.pid, agent.is_adopted)
        driver = WatchedDriver(port.feed(agent.key), self._pane_rows.key_of)
        port.bind(agent.key, driver)
        await driver.attach()

    def leave(self, found: Running, team: Team) -> None:
        """A lead that takes up another conversation gets a new row, and its old one stays with its team."""
        agent = self._port.room.agents.get(found.key or "")
        if agent and agent.team == team.name:
            self._port.feed(agent.key).status("stopped", "registry", "it went on to another conversation")
            self._port.bind(agent.key, None)
            self._port.remember(PROGRESS.of(agent.key), None)  # its place may be in the next conversation
            self.end_row(self._port.room.agents[agent.key])
            found.key = None

    def end_leftovers(self) -> None:
        """Ends the rows that an earlier hub left of processes which are gone."""
        keys = {each.key for each in self.running.values()}
        for agent in list(self._port.room.agents.values()):
            mine = not agent.is_supervised and agent.cli == "claude" and agent.role != "teammate"
            if mine and agent.live and agent.key not in keys:
                self.end_row(agent)

    def end_row(self, agent: Agent) -> None:
        port, feed = self._port, self._port.feed(agent.key)
        if isinstance(driver := port.driver(agent.key), ClaudeObserver):
            driver.read_transcript()
            driver.save()
        port.bind(agent.key, None)
        keep_place(port, agent.key)
        killed = bool(agent.pid and self.read(agent.pid))  # only then does its registry file stay
        if agent.live and killed:
            feed.status("dead", "process", "its process is gone")
        elif agent.live:
            feed.status("stopped", "process", "it exited")
        feed.update(can=[], pid=None, pid_started=None, pane=None)
        port.remember(PROGRESS.of(agent.key), None)
        marks.mark(port, agent.pid or 0, False)
        if agent.is_adopted and agent.live and not agent.stopping:
            message = f"The adopted agent {agent.name} has ended. Adopt another, or run `controlroom up`"
            port.alert(Alert(code="agent_died", agent=agent.key, message=message))
        elif not agent.is_member and agent.team is None:
            port.drop(feed.agent)

    async def _await_end(self, found: Running) -> None:
        await found.process.gone()
        marks.mark(self._port, found.process.pid, False)
        self._on_end(found)


def _runs_as(agent: Agent, process: Process) -> bool:
    recorded = process_of(agent)
    return recorded is not None and recorded.pid == process.pid and recorded.alive


def _has_started(session: registry.Session) -> bool:
    """Its team is settled by the time that it has a status, which older versions never write."""
    return session.status is not None or time.time() - session.started_at / 1000 > 3
