"""Noticing that controlroom.toml has changed under a running room, and applying it on request."""

from dataclasses import dataclass, field

from controlroom.api.room import ApplyConfig, UpResult
from controlroom.errors import Refused
from controlroom.host import paths
from controlroom.hub.agents.roster import running_members
from controlroom.hub.alerts import Alerts
from controlroom.hub.callers import Caller
from controlroom.hub.project import Project
from controlroom.hub.room.lifecycle import Lifecycle
from controlroom.hub.storage.store import Store
from controlroom.model.records import Alert
lazy from controlroom.config import Config, Template, load

# The keys of an agent's table that take effect without a new start.
_TAKEN_AT_ONCE = {"description", "pinned", "peers", "fresh", "reports_to"}


@dataclass
class ConfigWatch:
    store: Store
    project: Project
    alerts: Alerts
    lifecycle: Lifecycle
    _last_look: object = field(default=None, init=False)
    _judged: object = field(default=None, init=False)

    def look(self) -> None:
        """Called each second. A file is judged once it has stood still, since saving may take two steps."""
        info = self.store.room.info
        if not info.up:
            self._mark(changed=False)
            self._judged = None
            return
        state = (self._file_state(), self.project.takes)
        still, self._last_look = state == self._last_look, state
        if not still or state == self._judged:
            return
        self._judged = state
        try:
            changed = bool(self.project.changes_in(load(self.project.path)))
        except Refused as error:
            changed = False
            message = f"{error}. The room keeps its present settings"
            self.alerts.add(Alert(code="config_invalid", message=message))
        else:
            self.alerts.clear("config_invalid")
        self._mark(changed=changed)

    @ApplyConfig.handler
    async def apply_config(self, caller: Caller, request: ApplyConfig) -> UpResult:
        """Unlike `up`, it keeps the room's environment, its chat and its want of a main agent."""
        self.project.require_up()
        before, info = self.project.config, self.store.room.info
        config = self.project.reviewed(request.config)
        declined_main = before.with_role("main") and not self.store.room.with_role("main")
        outdated = self._outdated(before, config)
        notes = await self.lifecycle.up(
            config, self.project.env, demo=info.demo, without=("main",) if declined_main else ()
        )
        if info.chat in self.store.room.agents:
            self.store.update(self.store.room.info, chat=info.chat)
        if outdated:
            notes.append(f"For the new settings to reach {', '.join(outdated)}, shut down and resume each")
        return {"notes": notes, "agents": [agent.name for agent in running_members(self.store.room)]}

    def _outdated(self, before: Config, after: Config) -> list[str]:
        """The running agents that would now be started in another way."""

        def way(config: Config, name: str, template: str | None) -> object:
            spec: Template | None = config.templates.get(template) if template else config.agents.get(name)
            return spec and spec.model_dump(exclude=_TAKEN_AT_ONCE)

        running = (agent for agent in running_members(self.store.room) if agent.is_supervised)
        return [a.name for a in running if way(before, a.name, a.template) != way(after, a.name, a.template)]

    def _file_state(self) -> tuple[int, int, int] | None:
        try:
            status = (self.project.path / paths.CONFIG_NAME).stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns

    def _mark(self, *, changed: bool) -> None:
        if self.store.room.info.config_changed != changed:
            self.store.update(self.store.room.info, config_changed=changed)
