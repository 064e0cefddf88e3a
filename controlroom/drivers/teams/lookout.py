"""Joining processes, panes and team folders, whenever one of them changes."""

import asyncio
import os
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from controlroom.drivers.ports import Port
from controlroom.drivers.teams import files, marks, panes, shelf, tmux_agents
from controlroom.drivers.teams.catalog import Catalog
from controlroom.drivers.teams.neighbours import EVIDENCE, Neighbours
from controlroom.drivers.teams.reading import Timers
from controlroom.drivers.teams.running import Running
from controlroom.drivers.teams.sessions import Sessions
from controlroom.drivers.teams.team import Team
from controlroom.host import paths, tmux

KEPT_SECONDS = 24 * 3600  # for which a team of this project stays in the room once it is over
LOOK_AGAIN = (0.05, 0.3, 2.0)  # a team's config is written after its folder is made
POLL_SECONDS, RARELY_SECONDS = 1.5, 10  # tmux has no event for a pane's options


class Lookout:
    def __init__(self, port: Port, home: Path) -> None:
        self._port, self._home = port, home
        self._catalog, self._neighbours = Catalog(home), Neighbours(port)
        self.sessions = Sessions(port, home, self._neighbours, self._ended)
        self.teams: dict[str, Team] = {}
        self._asked_for: set[str] = set()
        self._listed: list[tmux_agents.Listed] = []
        self._listed_at = 0.0
        self._timers = Timers()
        self.turn = asyncio.Lock()
        self._due = self._restored = False

    async def look(self, *, at_panes: bool = False) -> None:
        async with self.turn:
            self._due = False
            await self._look(at_panes)

    def look_soon(self) -> None:
        if not self._due:
            self._due = True
            self._port.spawn(self.look())

    def registry_changed(self, changed: set[Path]) -> None:
        """Most changes are a known process's status, which its driver reads."""
        for pid in (int(path.stem) for path in changed if path.suffix == ".json" and path.stem.isdecimal()):
            known, session = (
                self.sessions.running.get(pid) or self.sessions.elsewhere.get(pid),
                self.sessions.read(pid),
            )
            before = known and known.session
            if not before or (session and before.session_id != session.session_id):
                self.look_soon()
            elif (
                known
                and known.listed
                and pid in self.sessions.running
                and time.monotonic() - self._listed_at > POLL_SECONDS * 2
            ):
                self._listed_at = time.monotonic()  # tmux-agents may just have named it
                self._port.spawn(self.look(at_panes=True))
        if not changed:
            self.look_soon()

    def teams_changed(self, changed: set[Path]) -> None:
        self.look_soon()
        for seconds in LOOK_AGAIN if changed else ():
            self._timers.set(seconds, seconds, self.look_soon)

    async def open_team(self, name: str) -> bool:
        if name not in self._asked_for:
            known = name in self.teams or name in shelf.names(self._port)
            if not files.is_team_name(name) or not (
                known or any((self._home / f / name).is_dir() for f in ("teams", "tasks"))
            ):
                return False
            self._asked_for.add(name)
            self._catalog.scan()
            config, info = self._catalog.configs.get(name), self._port.room.info
            cwd = config.cwd if config else (self._port.recall(f"team:{name}") or {}).get("cwd")
            if not (
                self._here(cwd) or name in info.visiting or (name in self.teams and self.teams[name].live)
            ):
                self._port.put(replace(info, visiting=[*info.visiting, name]))
            await self.look()
        return True

    def let_go(self, key: str) -> None:
        """Stops hearing the hooks of an agent that is only watched again, and gives it its name back."""
        for each in self.sessions.running.values():
            if each.key == key:
                marks.mark(self._port, each.process.pid, False)
                self._port.bind(key, None)
        self.look_soon()

    def listing(self) -> list[dict[str, Any]]:
        """Live teams first, then the newest."""
        self._catalog.scan()
        self.sessions.scan()
        led = {self._catalog.led_by(e.process, e.session, e.team) for e in self.sessions.elsewhere.values()}
        rows = []
        for name in {*self._catalog.configs, *self.teams, *shelf.names(self._port)}:
            config, team = self._catalog.configs.get(name), self.teams.get(name)
            known = self._port.recall(f"team:{name}") or {}
            members = len(config.members) if config else len(team.roster.agents()) + 1 if team else 0
            row = {"name": name, "live": team.live if team else name in led, "members": members}
            created = config.created_at / 1000 if config else known.get("created_at", 0)
            rows.append(
                (
                    not row["live"],
                    -created,
                    name,
                    row | {"cwd": config.cwd if config else known.get("cwd", "")},
                )
            )
        return [row[-1] for row in sorted(rows)]

    def close(self) -> None:
        self._timers.close()
        for team in self.teams.values():
            team.close()

    async def _look(self, at_panes: bool) -> None:
        sessions, catalog = self.sessions, self._catalog
        before = set(sessions.running)
        sessions.scan()
        catalog.scan()
        for config in filter(None, catalog.configs.values()):
            if config.lead_process and (process := config.lead_process.process()):
                sessions.add(process, config.cwd)
        for each in list(sessions.elsewhere.values()):
            if self._asked_for and catalog.led_by(each.process, each.session, None) in self._asked_for:
                sessions.take(each)
        if (
            at_panes
            or not self._restored
            or any(e.claimed for p, e in sessions.running.items() if p not in before)
        ):
            await self._list_panes()
        if not self._restored:
            for agent in [a for a in self._port.room.agents.values() if a.evidence == EVIDENCE]:
                self._port.drop(agent)
            sessions.sweep()
        for each in list(sessions.running.values()):
            await self._place(each)
        self._neighbours.sync(self._listed)
        if not self._restored:
            self._restore()
        for name in self._asked_for - self.teams.keys():
            self._team(name).refresh()
        self._tidy()

    async def _list_panes(self) -> None:
        running = self.sessions.running.values()
        sockets = {
            tmux.socket_for(self._port.env),
            *(each.claimed.socket for each in running if each.claimed),
        }
        found = [await asyncio.to_thread(tmux_agents.list_panes, s) for s in sockets if os.path.exists(s)]
        self._listed = [pane for server in found for pane in server]
        for each in running:
            there = (p for p in self._listed if (p.pane, p.terminal) == (each.claimed, each.terminal))
            each.listed = next(there, each.listed)
        self._listed_at = time.monotonic()
        wait = POLL_SECONDS if any(pane.name for pane in self._listed) else RARELY_SECONDS
        self._timers.set("panes", wait, lambda: self._port.spawn(self.look(at_panes=True)))

    async def _place(self, each: Running) -> None:
        if each.team is None and each.key in self._port.room.agents:
            each.team = self._port.room.agents[each.key or ""].leads
        name = self._catalog.led_by(each.process, each.session, each.team)
        if name is None and each.team in self.teams:  # its folder goes a moment before it does
            name = each.team
        left = self.teams.get(each.team or "") if each.team != name else None
        if left and self._yet_to_leave(each, left, name):
            name, left = left.name, None
        if left and (left.formed or left.tasks.all()):
            self.sessions.leave(each, left)
        each.team, team = name, self._team(name) if name else None
        if not each.own:
            await self.sessions.place(each, team)
        if left:
            left.led_by(None)
        if name in (info := self._port.room.info).visiting and self._here(each.cwd):  # resumed here
            self._port.put(replace(info, visiting=[other for other in info.visiting if other != name]))
        if team and (driver := self.sessions.driver(each)) and driver is not team.driver:
            team.led_by(driver)
        elif team and each.session:
            team.follow_lead(each.session.session_id)
        if each.listed and each.listed.name and each.key:
            self._neighbours.know(each.listed.name, each.key)

    def _yet_to_leave(self, each: Running, old: Team, new: str | None) -> bool:
        """At /resume the next team's folder may be made before the registry names the next session."""
        config, session = self._catalog.configs.get(new or ""), each.session and each.session.session_id
        return config is not None and session != config.lead_session_id and session in old.sessions

    def _restore(self) -> None:
        """Opens the teams of this project that have no lead: those lately over, and those with panes left."""
        self._restored = True
        port = self._port
        for name, ended in (port.recall("teams") or {}).items():
            cwd = (port.recall(f"team:{name}") or {}).get("cwd")
            if (
                name not in self.teams
                and self._here(cwd)
                and time.time() - (ended or time.time()) < KEPT_SECONDS
            ):
                self._team(name).refresh()
            elif name not in self.teams:
                shelf.put_away(port, name)
        left = {
            n: c for n, c in self._catalog.configs.items() if c and n not in self.teams and self._here(c.cwd)
        }
        ids = {
            m.agent_id: name for name, config in left.items() for m in config.teammates if not m.in_process
        }
        for name in {ids[id] for id in (panes.teammate_processes(self._home) if ids else ()) if id in ids}:
            self._team(name).refresh()

    def _here(self, cwd: str | None) -> bool:
        return bool(cwd) and paths.belongs_to(self._port.project, Path(cwd or ""))

    def _team(self, name: str) -> Team:
        if name not in self.teams:
            if not any(task.team == name for task in self._port.room.tasks.values()):
                shelf.take_out(self._port, name)
            self.teams[name] = Team(
                self._port, self._home, name, on_config=self._config_changed, on_list_taken=self._put_away
            )
        return self.teams[name]

    def _config_changed(self) -> None:
        """A lead with a name of its own takes its team's once it has a teammate."""
        if any(
            not team.live or (team.formed and self._goes_by_own_name(team)) for team in self.teams.values()
        ):
            self.look_soon()

    def _goes_by_own_name(self, team: Team) -> bool:
        lead = self._port.room.agents.get(team.lead)
        return lead is not None and lead.role == "agent"

    def _tidy(self) -> None:
        """Notes when each team ended, and puts away those that are long over or never had anything."""
        before, now = self._port.recall("teams") or {}, time.time()
        ended = {name: None if team.live else before.get(name) or now for name, team in self.teams.items()}
        for name, at in list(ended.items()):
            team = self.teams[name]
            if (
                at
                and name not in self._asked_for
                and (now - at > KEPT_SECONDS or not (team.formed or team.tasks.all()))
            ):
                self._put_away(name)
                del ended[name]
        if ended != before:
            self._port.remember("teams", ended or None)

    def _put_away(self, name: str) -> None:
        if (team := self.teams.get(name)) and not team.live:
            self.teams.pop(name).close()
            if not (team.formed or team.tasks.all()):
                self._port.remember(f"team:{name}", None)
            self._asked_for.discard(name)
            shelf.put_away(self._port, name)

    def _ended(self, each: Running) -> None:
        del self.sessions.running[each.process.pid]
        agent, team = self._port.room.agents.get(each.key or ""), self.teams.get(each.team or "")
        if agent and not each.own:
            self.sessions.end_row(agent)
        if team and team.driver and team.driver.pid == each.process.pid:
            if agent and (agent.stopping or agent.stopped_by):
                self._port.spawn(team.roster.end_panes())
            team.led_by(None)
        self.look_soon()
