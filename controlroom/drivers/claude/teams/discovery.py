"""Joining processes, panes and team folders, whenever one of them changes."""

import asyncio
import time
from pathlib import Path

from controlroom.api.teams import TeamRow
from controlroom.drivers.base import SourcePort
from controlroom.drivers.claude.teams import marks
from controlroom.drivers.claude.teams.catalog import Catalog
from controlroom.drivers.claude.teams.open_teams import OpenTeams
from controlroom.drivers.claude.teams.pane_listing import POLL_SECONDS, PaneListing
from controlroom.drivers.claude.teams.reading import Timers
from controlroom.drivers.claude.teams.running import Running
from controlroom.drivers.claude.teams.sessions import Sessions
from controlroom.drivers.claude.teams.team import Team
from controlroom.drivers.tmux_agents.rows import PaneRows
from controlroom.errors import Refused
from controlroom.host import tmux
from controlroom.model.records import Agent

LOOK_AGAIN = (0.05, 0.3, 2.0)  # seconds; a team's config is written after its folder is made


class Discovery:
    def __init__(self, port: SourcePort, home: Path) -> None:
        self._port = port
        self._catalog, self._pane_rows, self._panes = Catalog(home), PaneRows(port), PaneListing()
        self._sessions = Sessions(port, home, self._pane_rows, self._ended)
        self.teams = OpenTeams(port, home, self._catalog, on_config=self._config_changed)
        self._timers = Timers()
        self._one_at_a_time = asyncio.Lock()
        self._look_is_due = False
        self._first_look = True

    async def look(self, *, at_panes: bool = False) -> None:
        async with self._one_at_a_time:
            self._look_is_due = False
            await self._look(at_panes)

    def look_soon(self) -> None:
        if not self._look_is_due:
            self._look_is_due = True
            self._port.spawn(self.look())

    def registry_changed(self, changed: set[Path]) -> None:
        """Most changes are a known process's status, which its driver reads."""
        if not changed:
            self.look_soon()
        for path in changed:
            if path.suffix == ".json" and path.stem.isdecimal():
                self._registry_file_changed(int(path.stem))

    def teams_changed(self, changed: set[Path]) -> None:
        self.look_soon()
        if changed:
            for seconds in LOOK_AGAIN:
                self._timers.set(seconds, seconds, self.look_soon)

    async def open_team(self, name: str) -> bool:
        if name not in self.teams.asked_for:
            if not self.teams.ask_for(name):
                return False
            await self.look()
        return True

    async def recast(self, key: str, agent: Agent) -> None:
        """Gives the running process whose row is `key` this row instead."""
        async with self._one_at_a_time:
            watched = (each for each in self._sessions.running.values() if not each.own)
            found = next((each for each in watched if each.key == key), None)
            if found is None:
                raise Refused(f"{key} is not a running Claude Code agent")
            await self._sessions.rebind(found, agent)
            if team := self.teams.get(found.team):
                team.led_by(self._sessions.driver(found))

    def let_go(self, key: str) -> None:
        """Stops hearing the hooks of an agent that is only watched again, and gives it its name back."""
        for each in self._sessions.running.values():
            if each.key == key:
                marks.mark(self._port, each.process.pid, False)
                self._port.bind(key, None)
        self.look_soon()

    def listing(self) -> list[TeamRow]:
        self._catalog.scan()
        self._sessions.scan()
        elsewhere = self._sessions.elsewhere.values()
        return self.teams.listing({self._catalog.led_by(e.process, e.session, e.team) for e in elsewhere})

    def close(self) -> None:
        self._timers.close()
        for team in self.teams.all():
            team.close()

    def _registry_file_changed(self, pid: int) -> None:
        here = self._sessions.running.get(pid)
        known = here or self._sessions.elsewhere.get(pid)
        session = self._sessions.read(pid)
        before = known.session if known else None
        if before is None or (session and session.session_id != before.session_id):
            self.look_soon()
        elif here and here.listed and time.monotonic() - self._panes.listed_at > POLL_SECONDS * 2:
            self._panes.listed_at = time.monotonic()
            self._look_at_panes()  # tmux-agents may just have named it

    def _look_at_panes(self) -> None:
        self._port.spawn(self.look(at_panes=True))

    async def _look(self, at_panes: bool) -> None:
        running = self._sessions.running
        before = set(running)
        self._find_processes()
        new_in_tmux = any(each.claimed for pid, each in running.items() if pid not in before)
        if at_panes or new_in_tmux or self._first_look:
            await self._panes.refresh(tmux.socket_for(self._port.env), running.values())
            self._timers.set("panes", self._panes.seconds_to_next, self._look_at_panes)
            self._pane_rows.drop_leftovers(self._panes.unanswered)
        if self._first_look:
            self._sessions.end_leftovers()
        for each in list(running.values()):
            await self._place(each)
        self._pane_rows.sync(self._panes.panes)
        if self._first_look:
            self._first_look = False
            self.teams.open_leaderless()
        self.teams.open_asked_for()
        self.teams.archive_ended()

    def _find_processes(self) -> None:
        sessions, catalog, asked_for = self._sessions, self._catalog, self.teams.asked_for
        sessions.scan()
        catalog.scan()
        for config in filter(None, catalog.configs.values()):  # a lead may have no registry file
            process = config.lead_process.process() if config.lead_process else None
            if process:
                sessions.add(process, config.cwd)
        for each in list(sessions.elsewhere.values()):
            if asked_for and catalog.led_by(each.process, each.session, None) in asked_for:
                sessions.take(each)

    async def _place(self, each: Running) -> None:
        """Gives a process its row, and makes it the lead of the team that it leads now."""
        row = self._port.room.agents.get(each.key or "")
        if each.team is None and row:
            each.team = row.leads
        name = self._team_led_by(each)
        left = self.teams.get(each.team) if each.team != name else None
        if left and not left.empty:
            self._sessions.leave(each, left)
        each.team = name
        team = self.teams.open(name) if name else None
        if not each.own:
            await self._sessions.place(each, team)
        if left:
            left.led_by(None)
        if team:
            self.teams.lead_runs_in(team.name, each.cwd)
            driver = self._sessions.driver(each)
            if driver and driver is not team.state.lead_driver:
                team.led_by(driver)
            elif each.session:
                team.follow_lead(each.session.session_id)
        if each.listed and each.listed.name and each.key:
            self._pane_rows.add_name(each.listed.name, each.key)

    def _team_led_by(self, each: Running) -> str | None:
        name = self._catalog.led_by(each.process, each.session, each.team)
        before = self.teams.get(each.team)
        if before is None:
            return name
        if name is None:  # a team's folder goes a moment before its lead does
            return before.name
        # At /resume the next team's folder may be made before the registry names the next session.
        config = self._catalog.configs.get(name)
        session = each.session.session_id if each.session else None
        if config and session != config.lead_session_id and session in before.state.sessions:
            return before.name
        return name

    def _config_changed(self) -> None:
        if any(not team.live or self._lead_needs_renaming(team) for team in self.teams.all()):
            self.look_soon()

    def _lead_needs_renaming(self, team: Team) -> bool:
        """A lead with a name of its own takes its team's once it has a teammate."""
        lead = self._port.room.agents.get(team.state.lead)
        return lead is not None and lead.role == "agent" and team.formed

    def _ended(self, each: Running) -> None:
        del self._sessions.running[each.process.pid]
        agent, team = self._port.room.agents.get(each.key or ""), self.teams.get(each.team)
        if agent and not each.own:
            self._sessions.end_row(agent)
        if team and team.state.lead_driver and team.state.lead_driver.pid == each.process.pid:
            if agent and (agent.stopping or agent.stopped_by):
                self._port.spawn(team.roster.end_panes())
            team.led_by(None)
        self.look_soon()
