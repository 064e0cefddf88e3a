"""Ending the commands that outlive the agents and checks that started them."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field

from controlroom.drivers.base import process_of
from controlroom.host import leftovers, paths, processes
from controlroom.hub.agents.tokens import SPENT_TOKENS
from controlroom.hub.project import Project
from controlroom.hub.storage.store import Store
from controlroom.model.records import Agent

LEFTOVER_GRACE_SECONDS = 2


@dataclass
class Leftovers:
    store: Store
    project: Project
    # What last ran below each agent.
    _commands: dict[str, list[processes.Process]] = field(default_factory=dict, init=False)

    def forget(self, agent: str) -> None:
        self._commands.pop(agent, None)

    async def end_commands(self, agent: str) -> None:
        """Ends what was last seen to run below an agent that is gone."""
        await asyncio.gather(*(command.end() for command in self._commands.pop(agent, ()) if command.alive))

    async def end_run(self, token: str, pane: str | None) -> None:
        """Ends all that one run of an agent started."""
        await _end_marked(lambda env: _is_of_run(env, {token: pane}))

    async def end_all(self) -> None:
        """Ends what the room's past agents and its checks left running, also what is no longer below them."""
        spent, project = dict(self.store.recall(SPENT_TOKENS) or {}), str(self.project.path)

        def is_ours(env: Mapping[str, str]) -> bool:
            of_a_check = env.get(paths.TOKEN_VARIABLE) == "" and env.get(paths.PROJECT_VARIABLE) == project
            return of_a_check or _is_of_run(env, spent)

        await _end_marked(is_ours)
        self.store.remember(SPENT_TOKENS, None)

    async def note_commands(self, agent: Agent) -> None:
        """Remembers what runs below an agent. A CLI that is killed cannot end its commands itself."""
        if agent.is_supervised and (process := process_of(agent)):
            found = await asyncio.to_thread(process.descendants)
            if process.alive:
                self._commands[agent.key] = found


def _is_of_run(env: Mapping[str, str], panes: Mapping[str, str | None]) -> bool:
    """Whether an environment comes from one of these runs, given as each token with its pane.

    One that names another pane got the token through a tmux server that the agent started.
    """
    token = env.get(paths.TOKEN_VARIABLE, "")
    return token in panes and paths.PROJECT_VARIABLE in env and env.get("TMUX_PANE") in (None, panes[token])


async def _end_marked(mark: leftovers.Mark) -> None:
    await processes.end_all(await asyncio.to_thread(leftovers.find, mark), LEFTOVER_GRACE_SECONDS)
