"""The panes of the tmux servers that this project's agents may be in, as tmux last listed them."""

import asyncio
import os
import time
from collections.abc import Collection

from controlroom.drivers.claude.teams.running import Running
from controlroom.drivers.tmux_agents import panes
from controlroom.drivers.tmux_agents.panes import ListedPane
from controlroom.errors import Refused

POLL_SECONDS, RARELY_SECONDS = 1.5, 10  # tmux has no event for a pane's options


class PaneListing:
    def __init__(self) -> None:
        self.panes: list[ListedPane] = []
        self.unanswered: set[str] = set()  # the servers that the last listing failed on
        self.listed_at = 0.0

    async def refresh(self, own_socket: str, running: Collection[Running]) -> None:
        """Also tells each process its pane. A server that does not answer keeps the panes that it had."""
        sockets = {own_socket, *(each.claimed.socket for each in running if each.claimed)}
        listed: list[ListedPane] = []
        unanswered = set()
        for socket in filter(os.path.exists, sockets):
            try:
                listed += await asyncio.to_thread(panes.list_panes, socket)
            except Refused:
                unanswered.add(socket)
                listed += [each for each in self.panes if each.pane.socket == socket]
        self.panes, self.unanswered, self.listed_at = listed, unanswered, time.monotonic()
        for each in running:
            there = (pane for pane in listed if (pane.pane, pane.terminal) == (each.claimed, each.terminal))
            each.listed = next(there, each.listed)
            no_answer = each.claimed is not None and each.claimed.socket in unanswered
            each.pane_unknown = no_answer and each.listed is None

    @property
    def seconds_to_next(self) -> float:
        if self.unanswered or any(pane.name for pane in self.panes):
            return POLL_SECONDS
        return RARELY_SECONDS
