"""What is known of one native team: its config, its lead, and who its names mean."""

from pathlib import Path

from controlroom.drivers.base import SourcePort
from controlroom.drivers.claude.observer import ClaudeObserver
from controlroom.drivers.claude.teams import files
from controlroom.drivers.claude.teams.key_dialogs import KeyDialogs
from controlroom.drivers.claude.teams.notes import TEAM, TeamFacts
from controlroom.model.records import key_of


class TeamState:
    """Shared by the parts that follow a team. It reads no file by itself."""

    def __init__(self, port: SourcePort, home: Path, name: str) -> None:
        self._port, self.home, self.name = port, home, name
        self.config: files.Config | None = None
        self.lead_driver: ClaudeObserver | None = None  # while its lead runs
        self.own_task_folder = home / "tasks" / name  # which may only point to the list
        self.task_folder = self.own_task_folder
        self._facts: TeamFacts = port.recall(TEAM.of(name)) or {}

    def learn(self, facts: TeamFacts) -> None:
        known = self._facts | facts
        if known != self._facts:
            self._facts = known
            self._port.remember(TEAM.of(self.name), known)

    @property
    def lead_name(self) -> str:
        return self._facts.get("lead_name", files.LEAD)

    @property
    def lead(self) -> str:
        """The key of its lead's row."""
        key = self._facts.get("lead", "")
        return key if key in self._port.room.agents else key_of(self.name, self.lead_name)

    @property
    def cwd(self) -> str:
        return self._facts.get("cwd", "")

    @property
    def created_at(self) -> float:
        return self._facts.get("created_at", 0.0)

    @property
    def sessions(self) -> list[str]:
        return list(self._facts.get("sessions", []))

    @property
    def guest_from(self) -> dict[str, float]:
        return self._facts.get("guest_from", {})

    @property
    def adopted(self) -> bool:
        return self.lead_driver is not None and self.lead_driver.feed.agent.is_adopted

    @property
    def dialogs(self) -> KeyDialogs | None:
        """Those in its lead's pane, where every member's prompts open."""
        if self.lead_driver and isinstance(self.lead_driver.dialogs, KeyDialogs):
            return self.lead_driver.dialogs
        return None

    @property
    def teammates(self) -> list[files.Member]:
        return self.config.teammates if self.config else []

    def key_of(self, name: str) -> str:
        return self.lead if name in (self.lead_name, files.LEAD) else key_of(self.name, name)

    def member(self, name: str) -> files.Member | None:
        return next((member for member in self.teammates if member.name == name), None)

    def member_of_inbox(self, stem: str) -> str:
        names = [member.name for member in self.config.members] if self.config else []
        if stem in names:
            return stem
        return next((name for name in names if files.file_name(name) == stem), files.safe_name(stem))
