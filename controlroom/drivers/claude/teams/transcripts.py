"""Finding the transcripts of a team's members, past and present, and having each read as it grows."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from controlroom.drivers.claude import transcript
from controlroom.drivers.claude.notes import TRANSCRIPT
from controlroom.drivers.claude.teams import files
from controlroom.drivers.claude.teams.notes import HOLDER
from controlroom.drivers.claude.teams.reading import Backlog, stamp
from controlroom.drivers.claude.teams.recorder import MessageRecorder, Trace
from controlroom.drivers.claude.teams.state import TeamState
from controlroom.drivers.claude.teams.transcript_mail import MailReader
from controlroom.drivers.claude.transcript import Transcript
from controlroom.drivers.ports import Port
from controlroom.model.records import key_of

HEAD_BYTES = 1 << 20


class Transcripts:
    def __init__(
        self,
        port: Port,
        team: TeamState,
        recorder: MessageRecorder,
        backlog: Backlog,
        *,
        on_mail: Callable[[Trace, bool], None],
        on_found: Callable[[str], None],
    ) -> None:
        """`on_found` is given the name of a teammate that has a new transcript."""
        self._port, self._team, self._recorder, self._backlog = port, team, recorder, backlog
        self._on_mail, self._on_found = on_mail, on_found
        self._readers: dict[Path, MailReader] = {}
        self._others: set[Path] = set()
        self._folders: dict[Path, Callable[[], None]] = {}
        self._sessions: set[str] = set()

    def note_sessions(self, present: str | None) -> None:
        """Adds to the sessions that the lead is known to have had. `present` is the one that it is in."""
        team = self._team
        sessions = team.sessions or self._sessions_on_disk()
        if team.config and team.config.lead_session_id:
            sessions.append(team.config.lead_session_id)
        if present:
            if present not in sessions and files.team_of(present) != team.name:
                team.learn({"guest_from": team.guest_from | {present: team.created_at}})
            sessions.append(present)
            holder, _ = self._port.recall(HOLDER.of(present)) or ("", 0.0)
            if holder != team.name:
                self._port.remember(HOLDER.of(present), (team.name, time.time()))
        team.learn({"sessions": list(dict.fromkeys(sessions))})

    def _sessions_on_disk(self) -> list[str]:
        team = self._team
        starts = (team.name.removeprefix("session-"), *files.later_sessions(team.home, team.name))
        if team.cwd:
            folders = [transcript.folder_of(team.home, team.cwd)]
        else:  # its folder went before we came, so nothing says where it ran
            folders = files.listing(team.home / "projects")
        found = (file for folder in folders for file in files.listing(folder) if file.suffix == ".jsonl")
        return [file.stem for file in found if file.stem and file.stem.partition("-")[0] in starts]

    def follow(self) -> None:
        """Reads the transcripts of the lead's sessions and of its teammates, now and as they grow."""
        cwd = self._team.cwd
        for session in self._team.sessions:
            if session not in self._sessions and files.is_team_name(session):
                self._sessions.add(session)
                path = transcript.locate(self._team.home, cwd, session)
                self._add(path, self._team.lead_name)
                self._watch(path.parent)
                self._watch(path.with_suffix("") / "subagents")
        for folder in filter(None, {cwd, *(member.cwd for member in self._team.teammates)}):
            self._watch(transcript.folder_of(self._team.home, folder))

    def latest(self, name: str, since: float) -> Path | None:
        """The transcript that a teammate wrote last, unless that was before it joined."""
        written = ((stamp(path), path) for path, reader in self._readers.items() if reader.name == name)
        newest = max(((found.modified, path) for found, path in written if found), default=None)
        return newest[1] if newest and newest[0] >= since - 1 else None

    def name_of(self, agent_id: str) -> str | None:
        """The in-process teammate with this id. A subagent is none."""
        return next(
            (reader.name for path, reader in self._readers.items() if path.stem == f"agent-{agent_id}"), None
        )

    def catch_up(self) -> None:
        for folder in list(self._folders):
            self._changed(folder, set())

    def close(self) -> None:
        while self._folders:
            self._folders.popitem()[1]()

    def _watch(self, folder: Path) -> None:
        if folder not in self._folders:
            self._folders[folder] = self._port.watch(folder, lambda paths: self._changed(folder, paths))
            self._changed(folder, set())

    def _changed(self, folder: Path, paths: set[Path]) -> None:
        for path in paths or files.listing(folder):
            if path.name.endswith(".meta.json"):
                path = path.with_name(path.name.replace(".meta.json", ".jsonl"))
            if reader := self._readers.get(path):
                if reader.behind:
                    self._backlog.add(path, reader.read(), now=bool(paths))
            elif path.suffix == ".jsonl" and path not in self._others:
                name = self._writer(path)
                if name:
                    self._add(path, name)
                    self._on_found(name)

    def _add(self, path: Path, name: str) -> None:
        if path not in self._readers:
            reader = self._readers[path] = MailReader(
                self._port,
                self._team,
                self._recorder,
                path,
                name,
                teammate_of=self.name_of,
                on_mail=self._on_mail,
            )
            if reader.behind:
                self._backlog.add(path, reader.read(), now=False)
            last = self.latest(name, 0) or path
            self._port.remember(TRANSCRIPT.of(key_of(self._team.name, name)), str(last))

    def _writer(self, path: Path) -> str | None:
        """The teammate whose transcript this is. One that cannot be told yet is looked at when it changes."""
        team, name = None, None
        if (found := stamp(path)) is None:
            return None
        if path.parent.name == "subagents":
            with suppress(FileNotFoundError, files.Broken):
                meta = files.parse(files.Meta, files.load(path.with_suffix(".meta.json")))
                team = meta.team_name if meta.task_kind == "in_process_teammate" else ""
                name = meta.name
        elif found.modified < self._team.created_at - 1:
            return None
        elif first := next((row for row in Transcript(path).read(HEAD_BYTES) if row.message), None):
            team, name = first.team_name or "", first.agent_name
        if team == self._team.name and name:
            return files.safe_name(name)
        if team is not None:
            self._others.add(path)
        return None
