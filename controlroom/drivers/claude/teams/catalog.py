"""Every native team in a Claude Code folder, and which process leads which."""

from contextlib import suppress
from pathlib import Path

from controlroom.drivers.claude.registry import Session
from controlroom.drivers.claude.teams import files
from controlroom.drivers.claude.teams.reading import Stamp, stamp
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
        led = [
            (config.created_at if config else 0, name)
            for name, config in self.configs.items()
            if _leads(process, session, name, config, led_before=name == before)
        ]
        return max(led)[1] if led else None


def _leads(
    process: Process, session: Session | None, team: str, config: files.Config | None, *, led_before: bool
) -> bool:
    if config and config.lead_process:
        if session:
            return config.lead_process.matches(session.pid, session.proc_start)
        return config.lead_process.process() == process
    # Older versions name only the lead's first session, which /clear leaves behind.
    if led_before or session is None:
        return led_before
    own_team = files.team_of(session.session_id)
    return team == own_team or (
        config is not None and config.lead_session_id in (own_team, session.session_id)
    )
