"""Taking the user to an agent's pane, and back."""

import asyncio
import os
from collections.abc import Callable
from typing import Protocol, runtime_checkable

from controlroom.api.agents import Visit
from controlroom.errors import Refused
from controlroom.host import tmux, visits
from controlroom.model import views
from controlroom.model.records import Agent
from controlroom.model.room import Room
from controlroom.ui.room.requests import HubRequests
from controlroom.ui.room.state import RoomState
from controlroom.ui.toolkit.jobs import Jobs
from controlroom.ui.toolkit.terminal import Terminal
from controlroom.ui.toolkit.widget_page import PageStack
lazy from controlroom.api import bridge
lazy from controlroom.ui.dialogs.paneless import PanelessDialog


@runtime_checkable
class AboutAgent(Protocol):
    """A panel, dialog or page from which the user can go to an agent's pane."""

    def agent(self) -> str | None: ...


class RoomInFront(Protocol):
    """The room of what has the keys. On a screen with many, a card need not be of the room in the panels."""

    state: RoomState
    hub: HubRequests


def pane_owner(room: Room, agent: Agent) -> Agent:
    """The agent or, for one that runs inside another's process, that other."""
    inside = room.chain(agent.key) if agent.live and agent.role in ("teammate", "subagent") else []
    return next((room.agents[key] for key in inside if room.agents[key].pane), agent)


class PaneVisits:
    def __init__(
        self, pages: PageStack, room_in_front: Callable[[], RoomInFront], terminal: Terminal, jobs: Jobs
    ) -> None:
        self._pages, self._room_in_front = pages, room_in_front
        self._terminal, self._jobs = terminal, jobs
        self._bound: str | None = None  # the tmux server on which the way back is bound
        self._unbinding = asyncio.Lock()

    def do_open_pane(self) -> None:
        front = self._pages.top.front
        key = front.agent() if isinstance(front, AboutAgent) else None
        shown = self._room_in_front()
        state, room = shown.state, shown.state.room
        if state.host and state.outage:
            raise Refused(state.outage.why)
        agent = room.agents.get(key or "")
        if agent is None:
            raise Refused("No agent goes with this")
        in_leads_pane = front.place == "decisions" and agent.role == "teammate"  # where its prompts open
        lead = room.agents.get(agent.parent or "") if in_leads_pane else None
        if outside := views.outside_tmux(room, lead or agent):
            PanelessDialog(self._pages.top.dialogs, state, shown.hub, outside).open()
        else:
            self._jobs.start(self._go(shown, agent, pane_owner(room, lead or agent)))

    def user_is_here(self) -> None:
        """They came back, by whatever way."""
        if self._bound:
            self._jobs.start(self.unbind())

    async def unbind(self) -> None:
        """Takes the way back out of tmux. The next visit waits for that, or it would lose its own."""
        async with self._unbinding:
            socket, self._bound = self._bound, None
            if socket:
                await asyncio.to_thread(visits.unbind, socket)

    async def _go(self, shown: RoomInFront, agent: Agent, shown_by: Agent) -> None:
        found = await shown.hub.call(Visit(agent=agent.key, shown_by=shown_by.key))
        if host := shown.state.host:
            command = bridge.command(
                host, "visit", found["socket"], found["pane"], terminal=True, prompts=True
            )
            if await self._terminal.lend(command, os.environ):
                raise Refused(f"The visit to {agent.name}'s pane on {host} broke off")
            return
        target, home = tmux.Pane(found["socket"], found["pane"]), visits.own_pane()
        await self.unbind()
        self._bound = target.socket
        if home and visits.same_server(home, target):
            await asyncio.to_thread(visits.switch, home, target)
            return
        command = await asyncio.to_thread(visits.attach_command, target, os.ttyname(0))
        env = {name: value for name, value in os.environ.items() if name != "TMUX"}
        status = await self._terminal.lend(command, env)
        await self.unbind()
        if status:
            raise Refused(f"tmux could not attach to {agent.name}'s pane")
