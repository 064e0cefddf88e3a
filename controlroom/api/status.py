"""The two requests that are made all day. They import nothing that they can do without."""

from controlroom.api.request import Request
lazy from controlroom.api.rows import RoomStatus

type _Unloaded = RoomStatus  # an alias is evaluated only on demand, and a base class at once


class Status(Request[_Unloaded], who="anyone", checked=False):
    """The agents, tasks, decisions and alerts, of the room or of one native team."""

    team: str | None = None
    recent: bool = False  # leaves out workers and tasks that are long over


class StatusLine(Request[str], who="anyone"):
    """The room in one short line, for the tmux status bar."""
