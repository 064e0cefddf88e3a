"""Finding the transcripts of a team's members, past and present, and reading the mail in them."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from controlroom.drivers.claude import transcript
from controlroom.drivers.claude.rows import Row
from controlroom.drivers.claude.transcript import Transcript
from controlroom.drivers.teams import files
from controlroom.drivers.teams.ledger import Trace
from controlroom.drivers.teams.protocol import Content, content_of, is_ours, received_in
from controlroom.drivers.teams.reading import stamp
lazy from controlroom.drivers.teams.team import Team

STEP_BYTES = 256 << 10
HEAD_BYTES = 1 << 20
_MAIL_WORDS = (b"<teammate-message", b'"SendMessage"', b'"msg_id"', b'"senderTaskId"')


class Logs:
    def __init__(self, team: Team) -> None:
        self._team, self._port = team, team.port
        self._logs: dict[Path, _Log] = {}
        self._others: set[Path] = set()
        self._folders: dict[Path, Callable[[], None]] = {}
        self._sessions: set[str] = set()

    def follow(self, cwd: str, sessions: list[str]) -> None:
        """Covers these sessions of the lead, which runs in `cwd`, and its teammates."""
        for session in sessions:
            if session not in self._sessions and files.is_team_name(session):
                self._sessions.add(session)
                path = transcript.locate(self._team.home, cwd, session)
                self._add(path, self._team.lead_name)
                self._watch(path.parent)
                self._watch(path.with_suffix("") / "subagents")
        members = self._team.config.teammates if self._team.config else []
        for folder in filter(None, {cwd, *(member.cwd for member in members)}):
            self._watch(transcript.folder_of(self._team.home, folder))

    def latest(self, name: str, since: float) -> Path | None:
        """The transcript that a teammate wrote last, unless that was before it joined."""
        written = ((stamp(path), path) for path, log in self._logs.items() if log.name == name)
        newest = max(((found[1] / 1e9, path) for found, path in written if found), default=None)
        return newest[1] if newest and newest[0] >= since - 1 else None

    def name_of(self, agent_id: str) -> str | None:
        """The in-process teammate with this id. A subagent is none."""
        return next((log.name for path, log in self._logs.items() if path.stem == f"agent-{agent_id}"), None)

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
            if log := self._logs.get(path):
                if log.behind:
                    self._team.backlog.add(path, log.read(), now=bool(paths))
            elif path.suffix == ".jsonl" and path not in self._others and (name := self._writer(path)):
                self._add(path, name)
                self._team.roster.transcript_found(name)

    def _add(self, path: Path, name: str) -> None:
        if path not in self._logs:
            log = self._logs[path] = _Log(self._team, path, name)
            if log.behind:
                self._team.backlog.add(path, log.read(), now=False)

    def _writer(self, path: Path) -> str | None:
        """The teammate whose transcript this is. One that cannot be told yet is looked at when it changes."""
        team, name = None, None
        if (found := stamp(path)) is None:
            return None
        if path.parent.name == "subagents":
            with suppress(FileNotFoundError, files.Broken):
                meta = files.parse(files.Meta, files.load(path.with_suffix(".meta.json")))
                team, name = meta.team_name if meta.task_kind == "in_process_teammate" else "", meta.name
        elif found[1] / 1e9 < self._team.created_at - 1:
            return None
        elif first := next((row for row in Transcript(path).read(HEAD_BYTES) if row.message), None):
            team, name = first.team_name or "", first.agent_name
        if team == self._team.name and name:
            return str(files.safe_name(name))
        if team is not None:
            self._others.add(path)
        return None


class _Log:
    """A place in one member's transcript. Reading a stretch again changes nothing."""

    def __init__(self, team: Team, path: Path, name: str) -> None:
        self._team, self.name = team, name
        self._memory = f"log:{team.name}:{path!a}"  # after /clear, a teammate has two files of one name
        self._transcript = Transcript(path, team.port.recall(self._memory) or 0)
        self._calls: dict[str, str] = {}  # the text of each SendMessage that has no result yet
        self._caller = ""  # the API message that made them

    @property
    def behind(self) -> bool:
        found = stamp(self._transcript.path)
        return found is not None and found[2] != self._transcript.offset

    def read(self) -> Iterator[None]:
        source, before = self._transcript, None
        while source.offset != before:
            before = source.offset
            for row in source.read(before + STEP_BYTES, _MAIL_WORDS):
                if row.team_name in (None, self._team.name) and self._team.covers(source.path.stem, row.at):
                    self._take(row)
                yield
            if source.offset != before and not self._calls:
                self._team.port.remember(self._memory, source.offset)
            yield

    def _take(self, row: Row) -> None:
        if row.type == "assistant" and row.message:
            if row.message.id != self._caller:
                self._calls, self._caller = {}, row.message.id
            for call in row.blocks("tool_use"):
                if call.name == "SendMessage" and isinstance(text := call.input.get("message"), str):
                    self._calls[call.id] = text
        elif results := row.blocks("tool_result"):
            if (text := self._calls.pop(results[0].tool_use_id, None)) is not None and self._claim(row):
                self._sent(row, text)
        elif row.type in ("user", "attachment") and not (row.origin and row.origin.kind == "human"):
            for number, (sender, summary, content) in enumerate(self._received(row)):
                if not is_ours(sender, content.text):
                    token = f"{row.uuid or row.at}:{number}"
                    trace = Trace(
                        token=token, sender=sender, to=self.name, content=content, summary=summary, at=row.at
                    )
                    self._team.ledger.received(trace)
                    self._team.roster.hear(trace, waiting=False)

    def _received(self, row: Row) -> list[tuple[str, str, Content]]:
        team, origin = self._team, row.attachment.origin if row.attachment else row.origin
        if origin and (sender := team.logs.name_of(origin.sender_task_id)):
            found = [(sender, "", Content(origin.body))]  # sent to "main", which is past the inbox
        else:
            found = list(received_in(row.text))
        return found if found and self._claim(row) else []

    def _claim(self, row: Row) -> bool:
        """A lead's row is for the first team that reads it, as --fork-session copies them all."""
        team, key = self._team, f"row:{row.uuid!a}"
        if not row.uuid or self.name != team.lead_name:
            return True
        return team.port.once(key, team.name) or team.port.logged(key) == [team.name]

    def _sent(self, row: Row, text: str) -> None:
        match row.tool_use_result:
            case {"msg_id": str(id), "routing": {"target": str(target)} as routing} if target[:1] == "@":
                trace = Trace(
                    token=id,
                    sender=self.name,
                    to=files.safe_name(target[1:]),
                    content=content_of(text),
                    summary=str(routing.get("summary") or ""),
                    at=row.at,
                )
                # It was written to the inbox. While it is still there, reading that says so.
                self._team.ledger.sent(trace, "delivered")
