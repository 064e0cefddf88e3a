"""One native team, live or left over. This joins the parts that follow its files and its members."""

from collections.abc import Callable
from pathlib import Path

from controlroom.drivers.base import SourcePort
from controlroom.drivers.claude.observer import ClaudeObserver
from controlroom.drivers.claude.teams import files
from controlroom.drivers.claude.teams.inboxes import Inboxes
from controlroom.drivers.claude.teams.key_dialogs import KeyDialogs
from controlroom.drivers.claude.teams.reading import Backlog, BrokenFiles, Timers
from controlroom.drivers.claude.teams.recorder import MessageRecorder, Trace
from controlroom.drivers.claude.teams.roster import Roster
from controlroom.drivers.claude.teams.state import TeamState
from controlroom.drivers.claude.teams.tasks import Tasks
from controlroom.drivers.claude.teams.teammate import TeammateDriver
from controlroom.drivers.claude.teams.transcripts import Transcripts
from controlroom.drivers.ports import Feed


class Team:
    def __init__(
        self,
        port: SourcePort,
        home: Path,
        name: str,
        *,
        on_config: Callable[[], None],
        on_list_taken: Callable[[str], None],
    ) -> None:
        """`on_list_taken` is told the name of an earlier team whose task list this one goes on with."""
        self._port, self.name, self._on_config = port, name, on_config
        self.state = state = TeamState(port, home, name)
        self._timers, self._backlog = Timers(), Backlog(port)
        self._broken = BrokenFiles(port, self._timers, name)
        recorder = MessageRecorder(port, name, state.key_of)
        self.tasks = Tasks(port, state, self._broken, on_list_taken=on_list_taken)
        self._inboxes = Inboxes(
            port,
            state,
            recorder,
            self._backlog,
            self._broken,
            self._timers,
            is_live=lambda: self.live,
            on_mail=self._mail_seen,
        )
        self._transcripts = Transcripts(
            port, state, recorder, self._backlog, on_mail=self._mail_seen, on_found=self._transcript_found
        )
        self.roster = Roster(
            port, state, self._inboxes, self._timers, new_driver=self._new_driver, on_exit=self.refresh
        )
        self._unwatch: list[Callable[[], None]] = []
        self._read_config()

    @property
    def live(self) -> bool:
        return self.state.lead_driver is not None or bool(self.roster.running)

    @property
    def formed(self) -> bool:
        """Whether it ever had a teammate. With teams on, every session leads a team of one."""
        return bool(self.state.teammates or self.roster.agents() or self._inboxes.folder.exists())

    @property
    def empty(self) -> bool:
        """Whether it never had a teammate, and has no task."""
        return not (self.formed or self.tasks.all())

    def led_by(self, driver: ClaudeObserver | None) -> None:
        self.state.lead_driver = driver
        if driver:
            self.state.learn({"lead": driver.feed.agent.key})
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
                files.config_path(self.state.home, self.name).parent: self._folder_changed,
                self.state.own_task_folder: self.tasks.changed,
                self._inboxes.folder: self._inboxes.changed,
            }
            self._unwatch = [self._port.watch(folder, listener) for folder, listener in folders.items()]
            self.tasks.changed(set())
            self._inboxes.changed(set())

    def follow_lead(self, session: str | None = None) -> None:
        """Notes the lead's present session, which /clear changes, and reads the team's transcripts."""
        driver = self.state.lead_driver
        if not session and driver and driver.session:
            session = driver.session.session_id
        self._transcripts.note_sessions(session)
        folder_is_gone = self.state.config is None and driver is None
        if self.formed or folder_is_gone:
            self._transcripts.follow()

    async def caught_up(self) -> None:
        self._inboxes.changed(set())
        self._transcripts.catch_up()
        await self._backlog.done()

    def close(self) -> None:
        for unwatch in self._unwatch:
            unwatch()
        for part in (self._timers, self._backlog, self.roster, self.tasks, self._transcripts):
            part.close()

    def _new_driver(self, feed: Feed, member: files.Member) -> TeammateDriver:
        return TeammateDriver(feed, member, self.state, self.tasks, self._transcripts, self._timers)

    def _mail_seen(self, trace: Trace, waiting: bool) -> None:
        self.roster.hear(trace, waiting=waiting)

    def _transcript_found(self, name: str) -> None:
        self.roster.transcript_found(name)

    def _folder_changed(self, paths: set[Path]) -> None:
        if not paths or any(path.name in ("config.json", "inboxes") for path in paths):
            self.refresh()
            self._on_config()

    def _read_config(self) -> None:
        path = files.config_path(self.state.home, self.name)
        try:
            config = self._broken.read(path, files.read_config, lambda: self._folder_changed(set()))
        except FileNotFoundError:
            self.state.config = None
            return
        if config:
            self.state.config = config
            self._broken.report_entries(path, config.faults)
            lead_name = config.lead.name if config.lead else files.LEAD
            self.state.learn(
                {"cwd": config.cwd, "created_at": config.created_at / 1000, "lead_name": lead_name}
            )
