"""Every native team in a Claude Code folder, and which process leads which."""

from contextlib import suppress
from pathlib import Path

from controlroom.drivers.claude.registry import Session
from controlroom.drivers.teams import files
from controlroom.drivers.teams.reading import Stamp, stamp
from controlroom.host.processes import Process


class Catalog:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._stamps: dict[str, Stamp | None] = {}
        self.configs: dict[str, files.Config | None] = {}  # None for a folder that never had a readable one

    def scan(self) -> None:
        """Rereads the configs that changed."""
        names = files.team_names(self._home)
        self._stamps = {name: self._stamps.get(name) for name in names}
        self.configs = {name: self.configs.get(name) for name in names}
        for name in names:
            path = files.config_path(self._home, name)
            if (found := stamp(path)) != self._stamps[name]:
                self._stamps[name] = found
                with suppress(FileNotFoundError, files.Broken):
                    self.configs[name] = files.read_config(path)

    def led_by(self, process: Process, session: Session | None, before: str | None) -> str | None:
        """The team of a process, which led the team `before` when that was last asked."""
        led = []
        for name, config in self.configs.items():
            if config and (lead := config.lead_process):
                leads = (
                    lead.matches(session.pid, session.proc_start) if session else lead.process() == process
                )
            else:  # older versions name only a session, and /clear leaves that behind
                ids = [files.team_of(session.session_id), session.session_id] if session else []
                leads = (
                    name == before
                    or name in ids[:1]
                    or (config is not None and config.lead_session_id in ids)
                )
            if leads:
                led.append((config.created_at if config else 0, name))
        return max(led)[1] if led else None
