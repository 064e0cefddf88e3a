"""The processes that are agents of this project, and the name that each goes by."""

from dataclasses import dataclass

from controlroom.drivers.claude.registry import Session
from controlroom.drivers.claude.teams.team import Team
from controlroom.drivers.names import free_name
from controlroom.drivers.ports import Port
from controlroom.drivers.tmux_agents.panes import ListedPane
from controlroom.host import tmux
from controlroom.host.processes import Process
from controlroom.model.states import Role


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
    listed: ListedPane | None = None  # that pane, once tmux has confirmed it
    pane_unknown: bool = False  # tmux has not yet answered about that pane
    team: str | None = None

    def identity(self, port: Port, team: Team | None) -> tuple[str | None, str, Role]:
        """Its team, name and role while it is only watched."""
        session = self.session
        if self.listed and self.listed.name:
            return None, free_name(port, self.listed.name, self.key), self.listed.role
        named = session is not None and session.name and session.name_source != "derived"
        if team and (team.formed or not named):
            return team.name, team.state.lead_name, "lead"
        wanted = session.name if session and session.name else f"claude-{self.process.pid}"
        return None, free_name(port, wanted, self.key), "agent"
