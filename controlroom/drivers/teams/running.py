"""The processes that are agents of this project, and the name that each goes by."""

import re
from dataclasses import dataclass
from itertools import count

from controlroom.drivers.claude.registry import Session
from controlroom.drivers.ports import Port
from controlroom.drivers.teams.team import Team
from controlroom.drivers.teams.tmux_agents import Listed
from controlroom.host import tmux
from controlroom.host.processes import Process
from controlroom.model.records import HUB, USER, Role
from controlroom.model.text import one_line


@dataclass(slots=True)
class Running:
    """One Claude Code process."""

    process: Process
    cwd: str
    session: Session | None = None
    key: str | None = None  # once it is in the room
    own: bool = False
    claimed: tmux.Pane | None = None  # the pane that its environment names
    terminal: str | None = None
    listed: Listed | None = None  # that pane, once tmux has confirmed it
    team: str | None = None

    def identity(self, port: Port, team: Team | None) -> tuple[str | None, str, Role]:
        """Its team, name and role while it is only watched."""
        session = self.session
        if self.listed and self.listed.name:
            return None, free_name(port, self.listed.name, self.key), self.listed.role
        named = session is not None and session.name and session.name_source != "derived"
        if team and (team.formed or not named):
            return team.name, team.lead_name, "lead"
        return (
            None,
            free_name(port, (session and session.name) or f"claude-{self.process.pid}", self.key),
            "agent",
        )


def free_name(port: Port, wanted: str, own: str | None) -> str:
    """That name or, where another agent than `own` has it, that name with a number."""
    wanted = one_line(wanted, 60).replace("/", "-") or "agent"
    if own and re.fullmatch(rf"{re.escape(wanted)}(-\d+)?", own):
        return own
    names = (f"{wanted}-{number}" if number > 1 else wanted for number in count(1))
    return next(name for name in names if name not in port.room.agents and name not in (USER, HUB))
