"""The time from `up` to `down`: the config and environment that hold for it, and the agents' tool server."""

import asyncio
import importlib
import json
import os
import shlex
import socket
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from controlroom.api.client import hub_command
from controlroom.errors import Refused
from controlroom.host import paths, tmux
from controlroom.host.programs import search_path
from controlroom.model.notes import Note
from controlroom.model.records import Agent, Alert
from controlroom.rules import routing
lazy from controlroom.config import Config, Template, load
lazy from controlroom.doctor import preflight
lazy from controlroom.hub import review, worktrees
lazy from controlroom.hub.core import Hub

CONFIG = Note[dict[str, Any]]("config")  # the settings that the last `up` took, without the defaults
ALWAYS = Note[list[list[str | None]]]("always")  # standing approvals, each as [agent, fingerprint]
_PORT = Note[int]("port")
_SHOWN = Note[None]("note")  # of a note's text

# Waits for a line that only a hub which leaves on purpose writes, and otherwise becomes the next hub.
_KEEPER = 'read -r _ || { sleep 0.1; test -e "$0" && exec "$@" </dev/null; }'


class Session:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self.url_file = hub.folder / "mcp-url"
        self._env_file = hub.folder / "environment.json"
        self._own_env = dict(os.environ)
        self._config: Config | None = None
        self._keeper: subprocess.Popen[bytes] | None = None
        self._tools: asyncio.Task[None] | None = None
        self._turn = asyncio.Lock()  # one `up` or `down` at a time

    @property
    def env(self) -> dict[str, str]:
        return dict(os.environ)

    @property
    def config(self) -> Config:
        """controlroom.toml as the last `up` read it."""
        if self._config is None:
            self._config = Config.model_validate(self._hub.recall(CONFIG) or {}, extra="ignore")
        return self._config

    def changes_in(self, config: Config) -> str:
        """How it differs from the config of the last `up`. Before the first, nothing counts as changed."""
        return "" if self._hub.recall(CONFIG) is None else review.diff(self.config, config)

    def reviewed(self, digest: str | None) -> Config:
        """controlroom.toml, if it is what the user was shown under this digest or what the last `up` took."""
        config = load(self._hub.project)
        if digest is None and self.changes_in(config):
            raise Refused(f"{paths.CONFIG_NAME} has changed. Run `controlroom up`, which shows how")
        if digest not in (None, review.digest(config)):
            raise Refused(f"{paths.CONFIG_NAME} has just changed again, so nothing was started. Try again")
        return config

    def spec(self, agent: Agent) -> Template:
        found = (self.config.templates if agent.template else self.config.agents).get(
            agent.template or agent.name
        )
        if found is None:
            raise Refused(f"{agent.template or agent.name} is no longer in {paths.CONFIG_NAME}")
        return found

    def require_up(self) -> None:
        if not self._hub.room.info.up:
            raise Refused("The room is down. Start it with `controlroom up`")

    async def restore(self) -> None:
        """Takes up where the last hub left off."""
        hub = self._hub
        hub.store.update(hub.room.info, project=str(hub.project))
        self._name_room()
        if hub.room.info.up:
            with suppress(OSError, ValueError):
                _use_env(json.loads(self._env_file.read_bytes()))
                self._write_command()
        await hub.crew.find_again()
        if hub.room.info.up and hub.crew.running():
            self._start_keeper()
            if any(driver.uses_mcp for driver in hub.drivers()):
                self._serve_tools()
        else:
            self.end()
            if (hub.project / paths.CONFIG_NAME).exists():
                self._read_preferences()

    def _name_room(self) -> None:
        """Running agents know each other by the room's name, so it changes only while the room is down."""
        hub = self._hub
        if not hub.room.info.up:
            hub.store.update(hub.room.info, name=hub.project.name or "room")

    def moved(self) -> None:
        """Takes note that the project has a new path."""
        self._name_room()
        if self._keeper is not None:
            self.dismiss_keeper()
            self._start_keeper()

    def write_files_again(self) -> None:
        """Puts back what the running room keeps in a state folder that was deleted."""
        self._write_command()
        paths.write_private(self._env_file, json.dumps(self.env))
        if self._tools is not None:
            self._write_url()
        self.dismiss_keeper()  # it has the old log, and the old folder as its own
        self._start_keeper()

    def _read_preferences(self) -> None:

        try:
            config = load(self._hub.project)
        except Refused as error:
            self._hub.alert(Alert(code="config_invalid", message=str(error)))
        else:
            self._hub.clear("config_invalid")
            self._hub.store.update(self._hub.room.info, **_preferences(config))

    async def up(
        self, config: Config, env: dict[str, str], *, demo: bool = False, without: tuple[str, ...] = ()
    ) -> list[str]:
        """Starts the room and its leads, but for the roles in `without`. Returns notes for the user."""

        hub = self._hub
        async with self._turn:
            notes = await asyncio.to_thread(preflight, hub.project, config, env)
            was_up = hub.room.info.up
            self._begin(config, env, demo, without)
            leads = [a for a in hub.room.agents.values() if a.origin == "own" and a.role != "worker"]
            starts = (hub.crew.start(agent.key) for agent in leads)
            for outcome in await asyncio.gather(*starts, return_exceptions=True):
                if isinstance(outcome, BaseException):
                    if not was_up:
                        await self._down()
                    raise outcome
            return [note for note in notes if hub.store.once(_SHOWN.of(note))]

    def _begin(self, config: Config, env: dict[str, str], demo: bool, without: tuple[str, ...]) -> None:
        hub = self._hub
        env = {name: value for name, value in env.items() if name not in paths.AGENT_VARIABLES}
        env["PATH"] = search_path(env)
        try:
            self._write_command()
            paths.write_private(self._env_file, json.dumps(env))
        except OSError as error:
            raise Refused(f"Nothing was started, because {hub.folder} cannot be written: {error}") from None
        with hub.store.atomic():
            hub.remember(CONFIG, config.model_dump(exclude_defaults=True))
            self._enlist(config, without)
            chat = hub.room.with_role("main") or hub.room.with_role("coordinator")
            hub.store.update(
                hub.room.info,
                up=True,
                up_at=hub.room.info.up_at if hub.room.info.up else time.time(),
                demo=demo,
                chat=chat and chat.key,
                max_working=config.room.max_working,
                templates=list(config.templates),
                pipelines=list(config.pipelines),
                checks=list(config.checks),
                **_preferences(config),
            )
            hub.clear("config_invalid")
        self._config = config
        _use_env(env)
        self._start_keeper()

    def _write_command(self) -> None:
        """The `controlroom` on the agents' PATH, which must be the one that the hub runs."""
        script = f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -P -m controlroom "$@"\n'
        command = paths.private_dir(self._hub.folder / "bin") / "controlroom"
        paths.write_private(command, script, mode=0o700)

    def _enlist(self, config: Config, without: tuple[str, ...]) -> None:
        """Brings the agents' records in line with the config. An adopted lead stands in for its role."""
        hub = self._hub
        adopted = {a.role: a.key for a in hub.room.agents.values() if a.origin == "adopted" and a.live}
        adopted.pop("worker", None)
        wanted = {n: a for n, a in config.agents.items() if a.role not in adopted and a.role not in without}

        def stand_in(name: str | None) -> str | None:
            return name if name is None or name in wanted else adopted.get(config.agents[name].role)

        for agent in list(hub.room.agents.values()):
            known = agent.template in config.templates if agent.template else agent.name in wanted
            if agent.origin == "own" and not agent.live and not known and not agent.worktree:
                hub.drop(agent)
            elif agent.origin == "own" and agent.status == "dead" and not routing.stays_dead(hub.room, agent):
                hub.store.update(agent, status="stopped", stopped_by="down", why="")
                hub.clear("agent_died", agent.key)
        for name, spec in wanted.items():
            hub.crew.enlist(name, spec, role=spec.role, parent=stand_in(config.parent_of(name)))
        coordinator, main = hub.room.with_role("coordinator"), hub.room.with_role("main")
        for agent in list(hub.room.agents.values()):
            if agent.origin != "watched" and agent.role != "main" and agent.parent not in hub.room.agents:
                lead = main if agent.role == "coordinator" else coordinator
                hub.put(replace(agent, parent=lead.key if lead else None))

    async def down(self) -> dict[str, Any]:
        async with self._turn:
            return await self._down()

    async def _down(self) -> dict[str, Any]:
        """Stops workers, then leads. Adopted agents are let go."""
        hub = self._hub
        hub.store.update(hub.room.info, up=False)
        ours = [a for a in hub.room.agents.values() if a.origin == "own" and a.live]
        stopped: list[str] = []
        failed: list[str] = []
        for depth in sorted({len(hub.room.chain(a.key)) for a in ours}, reverse=True):
            level = [a.key for a in ours if len(hub.room.chain(a.key)) == depth]
            outcomes = await asyncio.gather(
                *(hub.crew.stop(k, "down") for k in level), return_exceptions=True
            )
            for key, outcome in zip(level, outcomes, strict=True):
                (failed if outcome else stopped).append(f"{key}: {outcome}" if outcome else key)
        try:
            await hub.crew.end_leftovers()
        except Refused as error:
            failed.append(str(error))
        released = [a.key for a in hub.room.agents.values() if a.origin == "adopted"]
        for key in released:
            for source in hub.sources:
                source.release(key)
        kept: list[str] = []
        if (hub.folder / "worktrees").exists():
            kept = await worktrees.kept(hub)
        self.end()
        return {"stopped": stopped, "failed": failed, "released": released, "kept": kept}

    def end(self) -> None:
        """Forgets what held only while the room was up."""
        self._hub.store.update(self._hub.room.info, up=False)
        self._name_room()
        self._hub.remember(ALWAYS, None)
        self._env_file.unlink(missing_ok=True)
        tmux.cancel_launches(self._hub.folder)
        _use_env(self._own_env)
        self.dismiss_keeper()

    async def tools_served(self) -> None:
        """Returns once the agents' MCP tools are served, at the address in `url_file`."""
        await asyncio.shield(self._serve_tools())

    def _serve_tools(self) -> asyncio.Task[None]:
        """Listens at once, on the port that running agents know, so that calls wait while the SDK loads."""
        hub = self._hub

        async def serve() -> None:
            module = await asyncio.to_thread(importlib.import_module, "controlroom.hub.mcp")
            await module.serve(hub, listener)

        if self._tools is None:
            try:
                listener = socket.create_server(("127.0.0.1", hub.recall(_PORT) or 0))
            except OSError:
                listener = socket.create_server(("127.0.0.1", 0))
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            hub.remember(_PORT, listener.getsockname()[1])
            with suppress(OSError):  # on a full disk, the file from before is most likely still right
                self._write_url()
            self._tools = hub.spawn(serve())
        return self._tools

    def _write_url(self) -> None:
        paths.write_private(self.url_file, f"http://127.0.0.1:{self._hub.recall(_PORT)}/mcp")

    def _start_keeper(self) -> None:
        if self._keeper is None or self._keeper.poll() is not None:
            command = ["/bin/sh", "-c", _KEEPER, str(self._env_file), *hub_command(self._hub.project)]
            self._keeper = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)

    def dismiss_keeper(self) -> None:
        if self._keeper is not None:
            self._keeper.communicate(b"\n")
            self._keeper = None

    def folder_of(self, spec: Template) -> Path:
        """The real path in which an agent of that kind starts."""
        folder = (self._hub.project / os.path.expanduser(spec.dir or ".")).resolve()
        if not folder.is_dir():
            raise Refused(f"The directory {folder} does not exist. Check `dir` in {paths.CONFIG_NAME}")
        return folder


def _preferences(config: Config) -> dict[str, Any]:
    """What also holds while the room is down, for the screen and for teams that are only watched."""
    return config.room.model_dump(include={"theme", "idle_shutdown", "alert_after"}) | {"keys": config.keys}


def _use_env(env: dict[str, str]) -> None:
    """Whatever the hub starts from here on, tmux included, gets this environment."""
    for name in os.environ.keys() - env.keys():
        del os.environ[name]
    os.environ.update(env)
