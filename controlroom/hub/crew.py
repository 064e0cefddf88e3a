"""Starting and stopping the room's own agents, and noticing when one ends."""

import asyncio
import os
import secrets
import time
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Literal

from controlroom.drivers import driver_for, relay
from controlroom.drivers.base import Driver, Launch, pane_of, process_of
from controlroom.errors import Refused
from controlroom.host import leftovers, paths, processes, tmux
from controlroom.host.programs import find_program, search_path
from controlroom.hub import briefs
from controlroom.model.notes import Note
from controlroom.model.records import Agent, Alert, Role
from controlroom.model.text import one_line
lazy from controlroom.config import Template
lazy from controlroom.hub import worktrees
lazy from controlroom.hub.core import Hub

Stopper = Literal["user", "lead", "idle", "down"]
SHORT_MEMORY_MB = 500
LEFTOVER_GRACE_SECONDS = 2

TOKEN = Note[str]("token")  # of an agent's present run
SPENT_TOKENS = Note[dict[str, str | None]]("spent_tokens")  # of runs that ended since `down`, with their pane
PINNED_IN_CONFIG = Note[bool]("pinned_in_config")  # what an agent's `pinned` last said


class Crew:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)  # one start or stop at a time
        self._commands: dict[str, list[processes.Process]] = {}  # what last ran below each agent

    def running(self) -> list[Agent]:
        return [a for a in self._hub.room.agents.values() if a.origin != "watched" and a.live]

    def by_token(self, token: str) -> Agent | None:
        for agent in self.running():
            known = self._hub.recall(TOKEN.of(agent.key))
            if known and secrets.compare_digest(known.encode(), token.encode(errors="replace")):
                return agent
        return None

    def enlist(
        self, name: str, spec: Template, *, role: Role, parent: str | None, template: str | None = None
    ) -> Agent:
        """Adds an agent that has yet to be started, or updates one from the config."""
        agent = self._hub.room.agents.get(name)
        if agent is not None and agent.origin != "own" and agent.live:
            raise Refused(
                f"A running agent is already named {name}. End or rename it, or choose another name"
            )
        if agent is None or agent.origin != "own" or (agent.cli != spec.cli and not agent.live):
            agent = Agent(name=name, cli=spec.cli, status="stopped", why="not started", pinned=spec.pinned)
        agent = replace(
            agent,
            role=role,
            parent=parent,
            template=template,
            peers=spec.peers,
            description=spec.description,
            specialist=spec.dir is not None,
            fresh=spec.fresh,
            pinned=self._pinned(agent, spec),
            can=agent.can or ["stop", "resume"],
        )
        self._hub.put(agent)
        return agent

    def _pinned(self, agent: Agent, spec: Template) -> bool:
        """The config's value when that has changed, and otherwise what the user last chose."""
        before = self._hub.recall(PINNED_IN_CONFIG.of(agent.key)) or False
        self._hub.remember(PINNED_IN_CONFIG.of(agent.key), spec.pinned or None)
        return spec.pinned if spec.pinned != before else agent.pinned

    def check(self, spec: Template) -> None:
        """Refuses at once an agent that could not start."""
        self._hub.session.require_up()
        self._hub.session.folder_of(spec)
        program = driver_for(spec.cli).program
        if program and not find_program(program):
            raise Refused(f"`{program}` is not installed, or not on the PATH of the shell that ran `up`")

    def start_soon(self, key: str, *, fresh: bool = False) -> None:
        """Starts an agent in the background. A failure shows on its row, and its lead is told."""

        async def start() -> None:
            try:
                await self.start(key, fresh=fresh)
            except Refused as error:
                if (agent := self._hub.room.agents[key]).status == "dead" and agent.parent:
                    self._hub.tell(agent.parent, f"{key} could not be started: {error}")

        if not self._hub.room.agents[key].live:
            self._mark_starting(key)
        self._hub.spawn(start())

    async def start(self, key: str, *, fresh: bool = False) -> None:
        """Starts or resumes an agent, unless it is running. `fresh` drops its conversation."""
        hub = self._hub
        async with self._turns[key]:
            if hub.driver(key) and hub.room.agents[key].live:
                return
            self._mark_starting(key)
            try:
                await self._launch(key, fresh)
            except Exception as error:
                if driver := hub.driver(key):
                    if not driver.feed.agent.pid:  # tmux can fail after it has opened the pane
                        await self._locate(key)
                    with suppress(Refused):
                        await driver.stop()
                hub.bind(key, None)
                if not hub.room.info.up or hub.room.agents[key].stopping:
                    self._mark_stopped(key, hub.room.agents[key].stopped_by or "down")
                elif not hub.store.flush():  # the rules start it again once there is room
                    self._mark_stopped(key, None)
                else:
                    why = str(error) if isinstance(error, Refused | OSError) else hub.fault(error)
                    self._mark_dead(key, why, f"{key} could not be started: {why}")
                raise Refused(str(error)) from error

    def _mark_starting(self, key: str) -> None:
        feed = self._hub.feed(key)
        if feed.agent.status == "starting":
            return
        feed.status("starting", "launch")
        feed.update(
            stopped_by=None, error=None, pid=None, pid_started=None, pane=None, launched_at=time.time()
        )
        feed.detail("Last output", None)
        self._commands.pop(key, None)
        self._hub.clear("agent_died", key)

    async def _launch(self, key: str, fresh: bool) -> None:
        hub, feed = self._hub, self._hub.feed(key)
        spec = hub.session.spec(feed.agent)
        self.check(spec)
        cwd, writable = str(hub.session.folder_of(spec)), []
        root = hub.project
        if spec.worktree:
            placement = await worktrees.place(hub, feed.agent, spec)
            root, cwd, writable = placement.project, placement.cwd, placement.writable
        kind = driver_for(spec.cli)
        if kind.uses_mcp:
            await hub.session.tools_served()
        hub.session.require_up()
        token = secrets.token_urlsafe(24)
        hub.remember(TOKEN.of(key), token)
        same = feed.agent.cli == spec.cli and not fresh
        feed.update(cwd=cwd, cli=spec.cli, session=feed.agent.session if same else None)
        feed.update(pinned=self._pinned(feed.agent, spec))
        excluded = spec.exclude_instructions
        launch = Launch(
            title=f"{hub.room.info.name}-{key}",
            cwd=cwd,
            env=hub.env
            | {
                paths.TOKEN_VARIABLE: token,
                paths.PROJECT_VARIABLE: str(hub.project),
                "PATH": f"{hub.folder / 'bin'}{os.pathsep}{search_path()}",
            },
            brief=briefs.for_agent(hub.room, feed.agent),
            tool_server=relay.command(str(hub.session.url_file)),
            folder=paths.private_dir(hub.folder / "agents" / key),
            resume=feed.agent.session,
            args=spec.args,
            command=spec.command,
            teams=spec.teams,
            exclude_instructions=excluded and [os.path.normpath(root / path) for path in excluded],
            writable=writable,
        )
        driver = kind(feed)
        hub.bind(key, driver)
        hub.store.commit()  # a hub that dies from here on must be able to find the process by its token
        await driver.launch(launch)
        hub.spawn(self._await_end(key, driver))

    def stop_soon(self, key: str, by: Stopper) -> None:
        """Stops an agent in the background. If this hub does not get to it, the next one does."""
        self._hub.feed(key).update(stopping=True, stopped_by=by)
        self._hub.spawn(self.stop(key, by))

    async def stop(self, key: str, by: Stopper) -> None:
        """Returns once the agent is seen to be gone."""
        hub = self._hub
        if hub.room.agents[key].status == "starting":  # a long preparation gives up when it sees this
            hub.feed(key).update(stopping=True, stopped_by=by)
        async with self._turns[key]:
            feed, driver = hub.feed(key), hub.driver(key)
            if not feed.agent.live:
                return
            if driver is None and feed.agent.origin != "own":
                raise Refused(f"{key} can only be stopped in its own terminal")
            feed.update(stopping=True, stopped_by=by)
            hub.store.flush()  # or a hub that dies now would take the stop for a death
            try:
                if driver is not None:
                    await driver.stop()
            except BaseException:
                if key in hub.room.agents:
                    feed.update(stopping=False, stopped_by=None)
                raise
            if key in hub.room.agents:
                hub.bind(key, None)
                self._mark_stopped(key, by)

    async def find_again(self) -> None:
        """Attaches to the agents that an earlier hub left running."""
        tmux.cancel_launches(self._hub.folder)  # one that is slow to begin would run beside its replacement
        for agent in [a for a in self.running() if a.origin == "own"]:
            if not agent.pid and not await self._locate(agent.key):
                self._mark_stopped(agent.key, None)
                if agent.role != "worker" and self._hub.room.info.up:
                    self.start_soon(agent.key)
                continue
            driver = driver_for(agent.cli)(self._hub.feed(agent.key))
            self._hub.bind(agent.key, driver)
            process = process_of(driver.feed.agent)
            if process is None or not process.alive:
                await self._await_end(agent.key, driver)
                continue
            try:
                await driver.attach()
            except Exception as error:
                driver.feed.status("unknown", "attach", self._hub.fault(error))
            self._hub.spawn(self._await_end(agent.key, driver))
            if agent.stopping and agent.stopped_by:
                self._hub.spawn(self.stop(agent.key, agent.stopped_by))

    async def _locate(self, key: str) -> bool:
        """Finds by its token an agent whose pane was opened but never recorded, and records it."""
        token = self._hub.recall(TOKEN.of(key))
        if not token:
            return False
        for process in await asyncio.to_thread(
            leftovers.marked, lambda env: env.get(paths.TOKEN_VARIABLE) == token
        ):
            pane = tmux.pane_in(processes.environment(process.pid) or {})
            if pane and processes.terminal_of(process.pid):
                feed = self._hub.feed(key)
                feed.update(tmux=pane.socket, pane=pane.id, pid=process.pid, pid_started=process.started)
                return True
        return False

    async def _await_end(self, key: str, driver: Driver) -> None:
        hub = self._hub
        if process := process_of(driver.feed.agent):
            await process.gone()
        async with self._turns[key]:
            if hub.driver(key) is not driver:
                return
            agent, token = driver.feed.agent, hub.recall(TOKEN.of(key))
            hub.bind(key, None)
            pane, code, output = pane_of(agent), "", list[str]()
            if pane and agent.pid:
                code, output = await asyncio.to_thread(tmux.last_output, pane, agent.pid)
            clean = agent.stopping or (code == "0" and agent.status != "starting" and not driver.last_error)
            if clean:
                if pane and agent.pid:  # once it is marked, its pane is no longer known
                    with suppress(Refused):
                        await asyncio.to_thread(tmux.close_pane, pane, agent.pid)
                self._mark_stopped(key, agent.stopped_by or "user")
            else:
                why = driver.last_error or (f"exited with status {code}" if code else "its process is gone")
                last = (
                    f" Its last output: {one_line(output[-1])}"
                    if output and agent.status == "starting"
                    else ""
                )
                driver.feed.detail("Last output", "\n".join(output[-15:]) or None)
                self._mark_dead(key, why, f"{key} is dead: {why}. Resume it when you are ready.{last}")
            await driver.stop()
            await asyncio.gather(*(command.end() for command in self._commands.pop(key, ()) if command.alive))
            if token and not clean:
                await _end_marked(lambda env: _is_of_run(env, {token: agent.pane}))

    async def end_leftovers(self) -> None:
        """Ends what the room's past agents and its checks left running, also what is no longer below them."""
        spent, project = dict(self._hub.recall(SPENT_TOKENS) or {}), str(self._hub.project)

        def is_ours(env: Mapping[str, str]) -> bool:
            of_a_check = env.get(paths.TOKEN_VARIABLE) == "" and env.get(paths.PROJECT_VARIABLE) == project
            return of_a_check or _is_of_run(env, spent)

        await _end_marked(is_ours)
        self._hub.remember(SPENT_TOKENS, None)

    def _revoke_token(self, agent: Agent) -> None:
        if token := self._hub.recall(TOKEN.of(agent.key)):
            spent = self._hub.recall(SPENT_TOKENS) or {}
            self._hub.remember(SPENT_TOKENS, spent | {token: agent.pane})
            self._hub.remember(TOKEN.of(agent.key), None)

    async def note_commands(self, agent: Agent) -> None:
        """Remembers what runs below an agent. A CLI that is killed cannot end its commands itself."""
        if agent.origin == "own" and (process := process_of(agent)):
            found = await asyncio.to_thread(process.descendants)
            if process.alive:
                self._commands[agent.key] = found

    def _mark_stopped(self, key: str, by: Stopper | None) -> None:
        feed = self._hub.feed(key)
        why = {
            "user": "by you",
            "lead": "by its lead",
            "idle": "when idle",
            "down": "with the room",
            None: "",
        }
        self._revoke_token(feed.agent)
        feed.status("stopped", "process", why[by])
        feed.update(stopped_by=by, pid=None, pid_started=None, pane=None)
        self.refresh_worktree(feed.agent)

    def _mark_dead(self, key: str, why: str, message: str) -> None:
        self._revoke_token(self._hub.room.agents[key])
        self._hub.feed(key).status("dead", "process", why)
        resume = {"label": f"Resume {key}", "op": "resume", "args": {"agent": key}}
        self._hub.alert(Alert(code="agent_died", agent=key, message=message, fixes=[resume]))

    def refresh_worktree(self, agent: Agent) -> None:
        if agent.worktree:
            self._hub.spawn(worktrees.refresh(self._hub, agent))

    async def weigh(self) -> None:
        """Samples each agent's memory, and what the machine has left."""
        hub = self._hub
        pids = {a.key: a.pid for a in hub.room.agents.values() if a.live and a.pid}
        sizes = await asyncio.to_thread(processes.memory_mb, pids.values()) if pids else {}
        for key, pid in pids.items():
            agent, size = hub.room.agents.get(key), sizes.get(pid)
            if agent and agent.live and size is not None and abs(size - (agent.memory_mb or 0)) > size / 50:
                hub.store.update(agent, memory_mb=size)
        hub.store.update(hub.room.info, memory_short=processes.available_mb() < SHORT_MEMORY_MB)
        for agent in [a for a in self.running() if a.background or a.activity]:
            await self.note_commands(agent)


def _is_of_run(env: Mapping[str, str], panes: Mapping[str, str | None]) -> bool:
    """Whether an environment comes from one of these runs, given as each token with its pane.

    One that names another pane got the token through a tmux server that the agent started.
    """
    token = env.get(paths.TOKEN_VARIABLE, "")
    return token in panes and paths.PROJECT_VARIABLE in env and env.get("TMUX_PANE") in (None, panes[token])


async def _end_marked(mark: leftovers.Mark) -> None:
    await processes.end_all(await asyncio.to_thread(leftovers.find, mark), LEFTOVER_GRACE_SECONDS)
