"""Which native teams are in the room: opening them, and archiving those that are over."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from controlroom.api.teams import TeamRow
from controlroom.drivers.base import SourcePort
from controlroom.drivers.claude.teams import archive, files, panes
from controlroom.drivers.claude.teams.catalog import Catalog
from controlroom.drivers.claude.teams.notes import TEAM, TEAMS, TeamFacts
from controlroom.drivers.claude.teams.team import Team
from controlroom.host import paths

KEPT_SECONDS = 24 * 3600  # for which a team of this project stays in the room once it is over


class OpenTeams:
    def __init__(
        self, port: SourcePort, home: Path, catalog: Catalog, *, on_config: Callable[[], None]
    ) -> None:
        """`on_config` is called when the config of an open team has changed."""
        self._port, self._home, self._catalog, self._on_config = port, home, catalog, on_config
        self._teams: dict[str, Team] = {}
        self.asked_for: set[str] = set()  # by the user, so they stay whatever their age or project

    def all(self) -> list[Team]:
        return list(self._teams.values())

    def get(self, name: str | None) -> Team | None:
        return self._teams.get(name or "")

    def open(self, name: str) -> Team:
        if name not in self._teams:
            if not any(task.team == name for task in self._port.room.tasks.values()):
                archive.restore(self._port, name)
            self._teams[name] = Team(
                self._port, self._home, name, on_config=self._on_config, on_list_taken=self._archive
            )
        return self._teams[name]

    def ask_for(self, name: str) -> bool:
        """Notes that the user wants to see a team. Returns whether there is one of that name."""
        if not files.is_team_name(name):
            return False
        team = self.get(name)
        on_disk = any((self._home / folder / name).is_dir() for folder in ("teams", "tasks"))
        if not (team or on_disk or name in archive.names(self._port)):
            return False
        self.asked_for.add(name)
        self._catalog.scan()
        info, live = self._port.room.info, team is not None and team.live
        if not (self._is_here(self._cwd_of(name)) or name in info.visiting or live):
            self._port.put(replace(info, visiting=[*info.visiting, name]))
        return True

    def open_asked_for(self) -> None:
        for name in self.asked_for - self._teams.keys():
            self.open(name).refresh()

    def lead_runs_in(self, name: str, cwd: str) -> None:
        """A team from another project that is resumed in this one is no longer a visitor."""
        info = self._port.room.info
        if name in info.visiting and self._is_here(cwd):
            self._port.put(replace(info, visiting=[other for other in info.visiting if other != name]))

    def listing(self, led_elsewhere: set[str | None]) -> list[TeamRow]:
        """Every team that could be opened: the live ones first, then the newest."""
        configs = self._catalog.configs

        def is_live(name: str) -> bool:
            team = self.get(name)
            return team.live if team else name in led_elsewhere

        def order(name: str) -> tuple[bool, float, str]:
            config = configs.get(name)
            created = config.created_at / 1000 if config else self._facts(name).get("created_at", 0)
            return not is_live(name), -created, name

        return [
            {"name": name, "live": is_live(name), "members": self._size_of(name), "cwd": self._cwd_of(name)}
            for name in sorted({*configs, *self._teams, *archive.names(self._port)}, key=order)
        ]

    def open_leaderless(self) -> None:
        """Opens the teams of this project that have no lead: those lately over, and those with panes left."""
        for name, ended in (self._port.recall(TEAMS) or {}).items():
            if name in self._teams:
                continue
            recent = not ended or time.time() - ended < KEPT_SECONDS
            if recent and self._is_here(self._facts(name).get("cwd", "")):
                self.open(name).refresh()
            else:
                archive.store(self._port, name)
        team_of_pane_teammate: dict[str, str] = {}
        for name, config in self._catalog.configs.items():
            if config and name not in self._teams and self._is_here(config.cwd):
                team_of_pane_teammate |= {m.agent_id: name for m in config.teammates if not m.in_process}
        if team_of_pane_teammate:
            running = panes.teammate_processes(self._home)
            for name in {name for id, name in team_of_pane_teammate.items() if id in running}:
                self.open(name).refresh()

    def archive_ended(self) -> None:
        """Notes when each team ended, and archives those that are long over or never had anything."""
        before, now = self._port.recall(TEAMS) or {}, time.time()
        ended: dict[str, float | None] = {}
        for team in self.all():
            at = None if team.live else (before.get(team.name) or now)
            if at and team.name not in self.asked_for and (now - at > KEPT_SECONDS or team.empty):
                self._archive(team.name)
            else:
                ended[team.name] = at
        if ended != before:
            self._port.remember(TEAMS, ended or None)

    def _archive(self, name: str) -> None:
        team = self.get(name)
        if team and not team.live:
            self._teams.pop(name).close()
            if team.empty:
                self._port.remember(TEAM.of(name), None)
            self.asked_for.discard(name)
            archive.store(self._port, name)

    def _facts(self, name: str) -> TeamFacts:
        return self._port.recall(TEAM.of(name)) or {}

    def _cwd_of(self, name: str) -> str:
        config = self._catalog.configs.get(name)
        return config.cwd if config else self._facts(name).get("cwd", "")

    def _size_of(self, name: str) -> int:
        if config := self._catalog.configs.get(name):
            return len(config.members)
        team = self.get(name)
        return len(team.roster.agents()) + 1 if team else 0

    def _is_here(self, cwd: str) -> bool:
        return bool(cwd) and paths.belongs_to(self._port.project, Path(cwd))
