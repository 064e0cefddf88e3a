"""Bringing the room up and down, and taking it over from the last hub."""

import asyncio
import json
import os
import shlex
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field

from controlroom.api.room import DownResult
from controlroom.drivers.vendors import AGENT_VARIABLES, VENDORS
from controlroom.errors import Refused
from controlroom.host import paths, tmux, user_config
from controlroom.host.programs import search_path
from controlroom.hub.agents.leftovers import Leftovers
from controlroom.hub.agents.roster import Roster, running_members
from controlroom.hub.agents.supervisor import Supervisor
from controlroom.hub.agents.tool_listener import ToolListener
from controlroom.hub.alerts import Alerts
from controlroom.hub.changes.opening import Opening
from controlroom.hub.decisions.queue import DecisionQueue
from controlroom.hub.driver_table import DriverTable
from controlroom.hub.notify import USERS_NOTIFY
from controlroom.hub.project import Project
from controlroom.hub.room.keeper import Keeper
from controlroom.hub.storage.store import Store
from controlroom.hub.tasks.schedules import ScheduleRunner
from controlroom.hub.worktrees.pool import WorktreePool
from controlroom.model.notes import Note
from controlroom.model.records import Alert
lazy from controlroom.config import Config, load
lazy from controlroom.doctor import preflight

_SHOWN = Note[None]("note")  # of a note's text


@dataclass
class Lifecycle:
    store: Store
    project: Project
    alerts: Alerts
    drivers: DriverTable
    decisions: DecisionQueue
    worktrees: WorktreePool
    leftovers: Leftovers
    roster: Roster
    supervisor: Supervisor
    tools: ToolListener
    keeper: Keeper
    schedules: ScheduleRunner
    opening: Opening
    _own_env: dict[str, str] = field(default_factory=lambda: dict(os.environ), init=False)
    _turn: asyncio.Lock = field(default_factory=asyncio.Lock, init=False)  # one `up` or `down` at a time

    async def restore(self) -> None:
        """Takes up where the last hub left off."""
        self.store.update(self.store.room.info, project=str(self.project.path))
        self._name_room()
        if self.store.room.info.up:
            with suppress(OSError, ValueError):
                _use_env(json.loads(self.keeper.environment_file.read_bytes()))
                self._write_command()
        await self.supervisor.find_again()
        if self.store.room.info.up and running_members(self.store.room):
            self.keeper.start()
            await self.opening.take_over()
            if any(VENDORS[a.cli].uses_mcp for a in running_members(self.store.room) if a.is_supervised):
                self.tools.listen()
        else:
            self.end()
            if (self.project.path / paths.CONFIG_NAME).exists():
                self._read_preferences()

    def _name_room(self) -> None:
        """Running agents know each other by the room's name, so it changes only while the room is down."""
        if not self.store.room.info.up:
            self.store.update(self.store.room.info, name=self.project.path.name or "room")

    def moved(self) -> None:
        """Takes note that the project has a new path."""
        self._name_room()
        self.keeper.restart()

    def write_files_again(self) -> None:
        """Puts back what the running room keeps in a state folder that was deleted."""
        self._write_command()
        paths.write_private(self.keeper.environment_file, json.dumps(self.project.env))
        self.tools.write_url_again()
        self.keeper.restart()

    def _read_preferences(self) -> None:

        try:
            config = load(self.project.path)
        except Refused as error:
            self.alerts.add(Alert(code="config_invalid", message=str(error)))
        else:
            self.alerts.clear("config_invalid")
            self._take_preferences(config)

    def _take_preferences(self, config: Config) -> None:
        """What also holds while the room is down, for the screen and for teams that are only watched."""
        self.store.update(
            self.store.room.info,
            theme=config.room.theme,
            theme_is_set="theme" in config.room.model_fields_set,
            idle_shutdown=config.room.idle_shutdown,
            alert_after=config.room.alert_after,
            keys=config.keys,
        )

    async def up(
        self, config: Config, env: dict[str, str], *, demo: bool = False, without: tuple[str, ...] = ()
    ) -> list[str]:
        """Starts the room and its leads, but for the roles in `without`. Returns notes for the user."""

        async with self._turn:
            notes = await asyncio.to_thread(preflight, self.project.path, config, env)
            await asyncio.to_thread(self.opening.require_target, config, env)
            was_up = self.store.room.info.up
            self._begin(config, env, demo, without)
            await self.opening.up(was_up=was_up)
            leads = [a for a in self.store.room.agents.values() if a.is_supervised and a.role != "worker"]
            starts = (self.supervisor.start(agent.key) for agent in leads)
            for outcome in await asyncio.gather(*starts, return_exceptions=True):
                if isinstance(outcome, BaseException):
                    if not was_up:
                        await self._down()
                    raise outcome
            return [note for note in notes if self.store.once(_SHOWN.of(note))]

    def _begin(self, config: Config, env: dict[str, str], demo: bool, without: tuple[str, ...]) -> None:
        env = {name: value for name, value in env.items() if name not in AGENT_VARIABLES}
        env["PATH"] = search_path(env)
        users_notify = user_config.load(env).notify
        try:
            self._write_command()
            paths.write_private(self.keeper.environment_file, json.dumps(env))
        except OSError as error:
            raise Refused(
                f"Nothing was started, because {self.project.folder} cannot be written: {error}"
            ) from None
        with self.store.atomic():
            self.project.take(config)
            self.store.remember(USERS_NOTIFY, users_notify or "")
            self.roster.follow_config(config, without)
            self.schedules.follow_config(config, was_up=self.store.room.info.up)
            chat = self.store.room.with_role("main") or self.store.room.with_role("coordinator")
            self.store.update(
                self.store.room.info,
                up=True,
                up_at=self.store.room.info.up_at if self.store.room.info.up else time.time(),
                demo=demo,
                chat=chat.key if chat else None,
                max_working=config.room.max_working,
                templates=list(config.templates),
                template_descriptions={name: each.description for name, each in config.templates.items()},
                template_clis={name: template.cli for name, template in config.templates.items()},
                worktree_templates=[name for name, template in config.templates.items() if template.worktree],
                usd_per_day=config.budget.usd_per_day,
                max_usage=config.budget.max_usage,
                pipelines=list(config.pipelines),
                checks=list(config.checks),
            )
            self._take_preferences(config)
            self.alerts.clear("config_invalid")
        _use_env(env)
        self.keeper.start()

    def _write_command(self) -> None:
        """The `controlroom` on the agents' PATH, which must be the one that the hub runs."""
        script = f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -P -m controlroom "$@"\n'
        command = paths.private_dir(self.project.folder / "bin") / "controlroom"
        paths.write_private(command, script, mode=0o700)

    async def down(self) -> DownResult:
        async with self._turn:
            return await self._down()

    async def _down(self) -> DownResult:
        """Stops workers, then leads. Adopted agents are let go."""
        self.store.update(self.store.room.info, up=False)
        ours = [a for a in self.store.room.agents.values() if a.is_supervised and a.live]
        stopped: list[str] = []
        failed: list[str] = []
        for depth in sorted({len(self.store.room.chain(a.key)) for a in ours}, reverse=True):
            level = [a.key for a in ours if len(self.store.room.chain(a.key)) == depth]
            outcomes = await asyncio.gather(
                *(self.supervisor.stop(k, "down") for k in level), return_exceptions=True
            )
            for key, outcome in zip(level, outcomes, strict=True):
                if outcome:
                    failed.append(f"{key}: {outcome}")
                else:
                    stopped.append(key)
        try:
            await self.leftovers.end_all()
        except Refused as error:
            failed.append(str(error))
        released = [a.key for a in self.store.room.agents.values() if a.is_adopted]
        for key in released:
            self.drivers.release(key)
        kept: list[str] = []
        if (self.project.folder / "worktrees").exists():
            kept = await self.worktrees.kept()
        self.end()
        return {"stopped": stopped, "failed": failed, "released": released, "kept": kept}

    def end(self) -> None:
        """Forgets what held only while the room was up."""
        self.store.update(self.store.room.info, up=False)
        self._name_room()
        self.decisions.forget_standing_approvals()
        self.keeper.environment_file.unlink(missing_ok=True)
        tmux.cancel_launches(self.project.folder)
        _use_env(self._own_env)
        self.keeper.dismiss()


def _use_env(env: dict[str, str]) -> None:
    """Whatever the hub starts from here on, tmux included, gets this environment."""
    for name in os.environ.keys() - env.keys():
        del os.environ[name]
    os.environ.update(env)
    time.tzset()  # schedules go by the local time of the shell that ran `up`
