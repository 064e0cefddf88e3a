"""Panes that tmux-agents has named and linked."""

import re
from dataclasses import dataclass

from controlroom.host import tmux
from controlroom.model.states import Role, Status

_FIELDS = ("pane_id", "pane_tty", "pane_dead", "pane_pid", "pane_current_path", "pane_current_command")
_OPTIONS = ("@agent", "@agent_id", "@role", "@parent", "@peers", "@state", "@activity")
_STATES: dict[str, Status] = {"working": "working", "idle": "idle", "done": "idle", "needs_you": "waiting"}
_ROLES: dict[str, Role] = {"main": "main", "coordinator": "coordinator", "worker": "worker"}


@dataclass(frozen=True, slots=True)
class ListedPane:
    """One pane of a tmux server. Its `name` is empty unless tmux-agents gave it one."""

    pane: tmux.Pane
    terminal: str
    pid: int
    cwd: str
    command: str
    name: str
    id: str
    title: str  # its role, in any words
    parent: str
    peers: str
    state: str
    activity: str

    @property
    def role(self) -> Role:
        return _ROLES.get(self.title.lower(), "agent")

    @property
    def status(self) -> Status:
        return _STATES.get(self.state, "unknown")

    def is_among(self, links: str) -> bool:
        """Whether a list of links has this pane, by any of the three things that name it."""
        return bool({self.pane.id, self.id, self.name} & set(re.findall(r"[^\s,]+", links)))


def list_panes(socket: str) -> list[ListedPane]:
    """The live panes of a server. Blocks, and refuses if tmux does not answer."""
    rows = tmux.list_panes(socket, *_FIELDS, *_OPTIONS)
    return [
        ListedPane(tmux.Pane(socket, id), tty, int(pid), *rest)
        for id, tty, dead, pid, *rest in rows
        if dead != "1"
    ]
