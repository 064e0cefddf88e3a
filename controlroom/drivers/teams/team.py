"""One native team, live or left over: its folders, and the parts that follow them."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from controlroom.drivers.claude import transcript
from controlroom.drivers.claude.observer import ClaudeObserver
from controlroom.drivers.ports import Port
from controlroom.drivers.teams import files
from controlroom.drivers.teams.inboxes import Inboxes
from controlroom.drivers.teams.keys import KeyDialogs
from controlroom.drivers.teams.ledger import Ledger
from controlroom.drivers.teams.logs import Logs
from controlroom.drivers.teams.reading import Backlog, Timers, Troubles
from controlroom.drivers.teams.roster import Roster
from controlroom.drivers.teams.tasks import Tasks
from controlroom.model.records import key_of


class Team:
    def __init__(
        self,
        port: Port,
        home: Path,
        name: str,
        *,
        on_config: Callable[[], None],
        on_list_taken: Callable[[str], None],
    ) -> None:
        """`on_list_taken` is told the name of an earlier team whose task list this one goes on with."""
        self.port, self.home, self.name = port, home, name
        self._on_config, self.on_list_taken = on_config, on_list_taken
        self.config: files.Config | None = None
        self.driver: ClaudeObserver | None = None  # of its lead, while that runs
        # What outlasts its folder: lead (a key), lead_name, cwd, created_at and sessions (the lead's).
        self._known: dict[str, Any] = port.recall(f"team:{name}") or {}
        self.timers, self.backlog = Timers(), Backlog(port)
        self.troubles = Troubles(port, self.timers, name)
        self.ledger = Ledger(port, name, self.key_of)
        self.roster, self.tasks = Roster(self), Tasks(self)
        self.inboxes, self.logs = Inboxes(self), Logs(self)
        self._unwatch: list[Callable[[], None]] = []
        self._read_config()

    @property
    def lead_name(self) -> str:
        return str(self._known.get("lead_name", files.LEAD))

    @property
    def lead(self) -> str:
        key = self._known.get("lead")
        return str(key) if key in self.port.room.agents else key_of(self.name, self.lead_name)

    @property
    def cwd(self) -> str:
        return str(self._known.get("cwd", ""))

    @property
    def created_at(self) -> float:
        return float(self._known.get("created_at", 0))

    @property
    def sessions(self) -> list[str]:
        return list(self._known.get("sessions", []))

    @property
    def live(self) -> bool:
        return self.driver is not None or bool(self.roster.running)

    @property
    def adopted(self) -> bool:
        return self.driver is not None and self.driver.feed.agent.origin == "adopted"

    @property
    def formed(self) -> bool:
        """Whether it ever had a teammate. With teams on, every session leads a team of one."""
        return bool(
            (self.config and self.config.teammates) or self.roster.agents() or self.inboxes.folder.exists()
        )

    @property
    def keys(self) -> KeyDialogs | None:
        return self.driver.dialogs if self.driver and isinstance(self.driver.dialogs, KeyDialogs) else None

    def covers(self, transcript: str, at: float) -> bool:
        """Whether a time in a transcript is about this team. /resume can take a session to another."""
        holder, since = self.port.recall(f"holder:{transcript}") or (self.name, 0)
        if holder != self.name and at >= since:
            return False
        if at < self._known.get("guest_from", {}).get(transcript, 0):
            return False
        # A resumed session keeps its team's name.
        own = self.name.startswith("session-") and self.tasks.folder == self.tasks.named
        return own or at >= self.created_at

    def key_of(self, name: str) -> str:
        return self.lead if name in (self.lead_name, files.LEAD) else key_of(self.name, name)

    def member(self, name: str) -> files.Member | None:
        return next((m for m in (self.config.teammates if self.config else []) if m.name == name), None)

    def member_of_inbox(self, stem: str) -> str:
        names = [member.name for member in (self.config.members if self.config else [])]
        if stem in names:
            return stem
        return next((name for name in names if files.file_name(name) == stem), str(files.safe_name(stem)))

    def led_by(self, driver: ClaudeObserver | None) -> None:
        self.driver = driver
        if driver:
            self._learn(lead=driver.feed.agent.key)
            driver.feed.update(leads=self.name)
            if not isinstance(driver.dialogs, KeyDialogs):
                driver.dialogs.close()
                driver.dialogs = KeyDialogs(driver)
        self.refresh()
        if driver:
            driver.refresh()

    def refresh(self) -> None:
        """Brings the members up to date, and begins to follow the team's files if that has not begun."""
        self._read_config()
        self.follow_lead()
        self.roster.sync()
        if not self._unwatch:
            folders = {
                files.config_path(self.home, self.name).parent: self._folder_changed,
                self.tasks.named: self.tasks.changed,
                self.inboxes.folder: self.inboxes.changed,
            }
            self._unwatch = [self.port.watch(folder, listener) for folder, listener in folders.items()]
            self.tasks.changed(set())
            self.inboxes.changed(set())

    def follow_lead(self, session: str | None = None) -> None:
        """Notes the lead's present session, which /clear changes, and reads the team's transcripts."""
        sessions = self.sessions
        if not sessions:
            starts = (self.name.removeprefix("session-"), *files.later_sessions(self.home, self.name))
            projects = self.home / "projects"
            # A team whose folder went before we came has left no word of where it ran.
            folders = [transcript.folder_of(self.home, self.cwd)] if self.cwd else files.listing(projects)
            found = (f for folder in folders for f in files.listing(folder) if f.suffix == ".jsonl")
            sessions = [f.stem for f in found if f.stem.partition("-")[0] in starts]
        sessions.append(self.config.lead_session_id if self.config else "")
        if present := session or (self.driver and self.driver.session and self.driver.session.session_id):
            if present not in sessions and files.team_of(present) != self.name:
                self._learn(guest_from=self._known.get("guest_from", {}) | {present: self.created_at})
            sessions.append(present)
            if (self.port.recall(f"holder:{present}") or [None])[0] != self.name:
                self.port.remember(f"holder:{present}", [self.name, time.time()])
        self._learn(sessions=list(dict.fromkeys(filter(None, sessions))))
        if self.formed or not (self.config or self.driver):
            self.logs.follow(self.cwd, self._known["sessions"])

    async def caught_up(self) -> None:
        self.inboxes.changed(set())
        self.logs.catch_up()
        await self.backlog.done()

    def close(self) -> None:
        for unwatch in self._unwatch:
            unwatch()
        for part in (self.timers, self.backlog, self.roster, self.tasks, self.logs):
            part.close()

    def _folder_changed(self, paths: set[Path]) -> None:
        if not paths or any(path.name in ("config.json", "inboxes") for path in paths):
            self.refresh()
            self._on_config()

    def _read_config(self) -> None:
        path = files.config_path(self.home, self.name)
        try:
            config = self.troubles.read(path, files.read_config, lambda: self._folder_changed(set()))
        except FileNotFoundError:
            self.config = None
            return
        if config:
            self.config = config
            self.troubles.report_entries(path, config.faults)
            lead_name = config.lead.name if config.lead else files.LEAD
            self._learn(cwd=config.cwd, created_at=config.created_at / 1000, lead_name=lead_name)

    def _learn(self, **facts: Any) -> None:
        if self._known != (known := self._known | facts):
            self._known = known
            self.port.remember(f"team:{self.name}", known)
