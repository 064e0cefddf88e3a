"""What the hub asks of a driver and of a source."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from controlroom.api.conversations import SlashCommand
from controlroom.api.teams import TeamRow
from controlroom.drivers.ports import Feed, Port
from controlroom.errors import Refused
from controlroom.host import leftovers, paths, processes, tmux
from controlroom.host.processes import Process
from controlroom.model.mail import Parcel
from controlroom.model.records import Agent, Decision, Task
from controlroom.model.states import Ability
lazy from controlroom.host.edits import Edit


class NotNow(Exception):
    """Nothing was sent, and the hub should try again later. The message says what it waits for."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Launch:
    """All that is needed to start one agent."""

    title: str  # its name in the CLI: <project>-<agent>
    cwd: str
    env: dict[str, str]  # whole, with the token in paths.TOKEN_VARIABLE
    brief: str
    tool_server: list[str]  # the command of our MCP server, for a vendor that `uses_mcp`
    tools: dict[str, str] = field(default_factory=dict)  # that server's descriptions, by signature
    folder: Path  # private to this agent
    resume: str | None = None  # a session to resume; start fresh if the CLI no longer has it
    args: list[str] = field(default_factory=list)
    command: list[str] = field(default_factory=list)
    teams: bool = False
    exclude_instructions: list[str] | None = None  # absolute paths; None leaves the choice to the driver
    writable: list[str] = field(default_factory=list)  # folders that a sandbox must also allow
    rules: list[str] = field(default_factory=list)  # what the user has granted, if its vendor `keeps_rules`


@dataclass(frozen=True, slots=True, kw_only=True)
class Answer:
    """The user's answer to one of the CLI's prompts."""

    allow: bool
    reason: str = ""
    answers: list[list[str]] = field(default_factory=list)  # labels or free text, for each question
    rules: list[str] = field(default_factory=list)  # what the user has granted, if its vendor `keeps_rules`


@dataclass(frozen=True, slots=True, kw_only=True)
class Hook:
    """One call of our hook script. Its handler is cancelled if the CLI stops waiting."""

    pid: int  # of the CLI
    payload: dict[str, Any]


@dataclass(frozen=True, slots=True, kw_only=True)
class HookReply:
    """With code 0 the text is the hook's standard output; with any other, its standard error."""

    code: int = 0
    text: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Ending:
    """How an agent that nobody stopped came to its end."""

    clean: bool  # it was quit, and did not fail
    why: str
    output: list[str] = field(default_factory=list)  # the last lines that it showed


def pane_of(agent: Agent) -> tmux.Pane | None:
    return tmux.Pane(agent.tmux, agent.pane) if agent.tmux and agent.pane else None


def process_of(agent: Agent) -> Process | None:
    return Process(agent.pid, agent.pid_started) if agent.pid and agent.pid_started is not None else None


class Driver:
    """Controls one run of one agent, and reports to its feed. What it cannot do, it refuses.

    It owns the agent's process. As written here, that is one program in a tmux pane. A driver of anything
    else overrides `find`, `running`, `await_end`, `ending` and `stop`.
    """

    can: Sequence[Ability] = ("stop", "resume")
    last_error = ""  # why the agent ended by itself, where the driver knows better than its pane

    def __init__(self, feed: Feed) -> None:
        self.feed = feed

    async def launch(self, launch: Launch) -> None:
        """Starts the agent, and returns once its process exists."""
        raise Refused(f"{self.feed.agent.name} cannot be started from here")

    async def find(self, token: str | None) -> bool:
        """Whether the agent was ever launched. One whose pane was never recorded is found by its token."""
        if self.feed.agent.pid:
            return True
        if not token:
            return False
        for process in await asyncio.to_thread(
            leftovers.marked, lambda env: env.get(paths.TOKEN_VARIABLE) == token
        ):
            pane = tmux.pane_in(processes.environment(process.pid) or {})
            if pane and processes.terminal_of(process.pid):
                self.feed.update(tmux=pane.socket, pane=pane.id, pid=process.pid, pid_started=process.started)
                return True
        return False

    def running(self) -> bool:
        """False only on evidence that the agent has ended."""
        process = process_of(self.feed.agent)
        return process is None or process.alive

    async def await_end(self) -> None:
        """Returns once the agent is seen to have ended, which is never if there is no process to watch."""
        process = process_of(self.feed.agent)
        await (process.gone() if process else asyncio.Event().wait())

    async def ending(self) -> Ending:
        """Asked once the agent has ended, and before `stop` tidies up."""
        agent, code, output = self.feed.agent, "", list[str]()
        if (pane := pane_of(agent)) and agent.pid:
            code, output = await asyncio.to_thread(tmux.last_output, pane, agent.pid)
        why = self.last_error or (f"exited with status {code}" if code else "its process is gone")
        return Ending(clean=code == "0" and not self.last_error, why=why, output=output)

    async def close_pane(self) -> None:
        """Closes the pane of an agent that has ended, if the pane is ours."""
        agent = self.feed.agent
        pane = pane_of(agent)
        if pane and agent.pid and agent.is_supervised:
            with suppress(Refused):  # the agent is gone, even if tmux cannot close its pane
                await asyncio.to_thread(tmux.close_pane, pane, agent.pid)

    async def attach(self) -> None:
        """Takes up an agent that is already running, as after a restart of the hub."""

    def tools_listed(self) -> None:
        """The agent has fetched the list of our MCP tools."""

    async def deliver(self, parcel: Parcel) -> None:
        """Hands over mail, or raises NotNow. Only a receipt counts as delivery."""
        raise NotNow("it has not fetched its mail yet")

    async def recorded(self, parcel: Parcel) -> bool:
        """Whether the agent's own record shows that it got this. Asked before anything is sent again.

        Raises NotNow if that cannot be known yet.
        """
        return False

    def carries(self, id: str) -> bool:
        """Whether the text of that message is on its way to the agent, so that a fetch would repeat it."""
        return False

    def allows(self, decision: Decision, granted: Sequence[str]) -> bool:
        """Whether one of these rules covers an open prompt. For a CLI that cannot be handed rules."""
        return False

    async def answer(self, decision: Decision, answer: Answer) -> None:
        """Gives the CLI the user's answer, or refuses. The hub then closes the decision."""
        raise Refused("This can only be answered in the pane")

    async def release(self) -> None:
        """Lets the pane show any dialog that our waiting hook holds back."""

    async def interrupt(self) -> None:
        raise Refused(f"{self.feed.agent.name} can only be interrupted in its pane")

    async def compact(self) -> None:
        raise Refused(f"{self.feed.agent.name} cannot be compacted from here")

    async def commands(self) -> list[SlashCommand]:
        """The slash commands and skills that `deliver` runs when a parcel is a `command`."""
        return []

    async def has_draft(self) -> bool:
        """Whether the user may have unsent text in its pane."""
        return False

    def owns(self, hook: Hook) -> bool:
        return False

    async def hook(self, hook: Hook) -> HookReply:
        return HookReply()

    async def stop(self) -> None:
        """Ends the agent and returns once all of it is gone. Also tidies up after one that died."""
        if process := process_of(self.feed.agent):
            await process.end()
        await self.close_pane()

    def close(self) -> None:
        """Stops observing. The agent itself is left alone."""

    async def open_pane(
        self, launch: Launch, argv: Sequence[str], env: Mapping[str, str] | None = None
    ) -> None:
        """Runs the agent's program in a pane of its own, with `env` added, and records where it is."""
        pane, pid = await asyncio.to_thread(
            tmux.open_pane,
            tmux.socket_for(launch.env),
            room=self.feed.port.folder,
            title=self.feed.agent.name,
            argv=argv,
            env={**launch.env, **(env or {})},
            cwd=launch.cwd,
        )
        process = Process.find(pid)
        self.feed.update(
            tmux=pane.socket, pane=pane.id, pid=pid, pid_started=process.started if process else 0.0
        )


class SourcePort(Port, Protocol):
    """The room as a source may use it, which also gives drivers to the agents that it finds."""

    def bind(self, agent: str, driver: Driver | None) -> None:
        """Makes a driver the one that controls an agent, closing the one before."""

    def driver(self, agent: str) -> Driver | None: ...


class Adoption(Protocol):
    """The change to a CLI's settings that lets an adopted agent report to the hub."""

    def plan(self, agent: Agent) -> Edit: ...

    def summary(self) -> list[str]:
        """What a plan adds to its file, in a short sentence for each kind of thing."""

    def write(self, edit: Edit) -> None: ...

    def undo(self) -> list[str]:
        """Takes out all that was written, and returns the diffs."""


class Source:
    """Finds agents, tasks and messages that controlroom did not start, and keeps them current."""

    def __init__(self, port: SourcePort) -> None:
        self.port = port

    async def start(self) -> None:
        """Returns once the present state is in the room. Slow history is read in the background."""

    async def caught_up(self) -> None:
        """Returns once that history has been read too."""

    def teams(self) -> list[TeamRow]:
        """The native teams that could be opened, each with `name`, `live`, `members` and `cwd`."""
        return []

    async def open_team(self, name: str) -> bool:
        """Brings a team into the room from anywhere. Returns whether this source knows it."""
        return False

    async def complete_task(self, task: Task) -> bool:
        """Marks a native task completed in its own list. Returns whether this source has that list."""
        return False

    async def adopt(self, key: str, member: Agent) -> None:
        """Gives a running agent that row in the room, if it is one of this source's."""

    def release(self, agent: str) -> None:
        """Goes back to only watching an adopted agent, if it is one of this source's."""

    def close(self) -> None:
        """Stops watching."""
