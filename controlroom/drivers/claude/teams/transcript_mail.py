"""Reading the messages that one member sent and received out of its transcript."""

from collections.abc import Callable, Iterator
from pathlib import Path

from controlroom.drivers.claude.rows import Row
from controlroom.drivers.claude.teams import files
from controlroom.drivers.claude.teams.notes import HOLDER, ROW_READER, TRANSCRIPT_OFFSET
from controlroom.drivers.claude.teams.protocol import Content, content_of, is_ours, received_in
from controlroom.drivers.claude.teams.reading import stamp
from controlroom.drivers.claude.teams.recorder import MessageRecorder, Trace
from controlroom.drivers.claude.teams.state import TeamState
from controlroom.drivers.claude.transcript import Transcript
from controlroom.drivers.ports import Port

STEP_BYTES = 256 << 10
_MAIL_WORDS = (b"<teammate-message", b'"SendMessage"', b'"msg_id"', b'"senderTaskId"')


class MailReader:
    """A place in one member's transcript. Reading a stretch again changes nothing."""

    def __init__(
        self,
        port: Port,
        team: TeamState,
        recorder: MessageRecorder,
        path: Path,
        name: str,
        *,
        teammate_of: Callable[[str], str | None],
        on_mail: Callable[[Trace, bool], None],
    ) -> None:
        """`teammate_of` gives the name of the in-process teammate that has an agent id."""
        self._port, self._team, self._recorder, self.name = port, team, recorder, name
        self._teammate_of, self._on_mail = teammate_of, on_mail
        # By its whole path: after /clear, a teammate has two files of one name.
        self._offset_note = TRANSCRIPT_OFFSET.of(team.name).of(ascii(path))
        self._transcript = Transcript(path, port.recall(self._offset_note) or 0)
        self._calls: dict[str, str] = {}  # the text of each SendMessage that has no result yet
        self._caller = ""  # the API message that made them

    @property
    def behind(self) -> bool:
        found = stamp(self._transcript.path)
        return found is not None and found.size != self._transcript.offset

    def read(self) -> Iterator[None]:
        source, before = self._transcript, None
        while source.offset != before:
            before = source.offset
            for row in source.read(before + STEP_BYTES, _MAIL_WORDS):
                if row.team_name in (None, self._team.name) and self._belongs_to_team(row.at):
                    self._take(row)
                yield
            if source.offset != before and not self._calls:
                self._port.remember(self._offset_note, source.offset)
            yield

    def _belongs_to_team(self, at: float) -> bool:
        """Whether a row of that time is about this team. /resume can take a session to another."""
        team, session = self._team, self._transcript.path.stem
        holder, since = self._port.recall(HOLDER.of(session)) or (team.name, 0.0)
        if holder != team.name and at >= since:
            return False
        if at < team.guest_from.get(session, 0):
            return False
        # A resumed session keeps its team's name, so its earlier rows are that team's too.
        same_team = team.name.startswith("session-") and team.task_folder == team.own_task_folder
        return same_team or at >= team.created_at

    def _take(self, row: Row) -> None:
        if row.type == "assistant" and row.message:
            if row.message.id != self._caller:
                self._calls, self._caller = {}, row.message.id
            for call in row.blocks("tool_use"):
                message = call.input.get("message")
                if call.name == "SendMessage" and isinstance(message, str):
                    self._calls[call.id] = message
        elif results := row.blocks("tool_result"):
            text = self._calls.pop(results[0].tool_use_id, None)
            if text is not None and self._claim(row):
                self._sent(row, text)
        elif row.type in ("user", "attachment") and not (row.origin and row.origin.kind == "human"):
            for number, (sender, summary, content) in enumerate(self._received(row)):
                if not is_ours(sender, content.text):
                    token = f"{row.uuid or row.at}:{number}"
                    trace = Trace(
                        token=token, sender=sender, to=self.name, content=content, summary=summary, at=row.at
                    )
                    self._recorder.received(trace)
                    self._on_mail(trace, False)

    def _received(self, row: Row) -> list[tuple[str, str, Content]]:
        origin = row.attachment.origin if row.attachment else row.origin
        if origin and (sender := self._teammate_of(origin.sender_task_id)):
            found = [(sender, "", Content(origin.body))]  # sent to "main", which bypasses the inbox
        else:
            found = list(received_in(row.text))
        return found if found and self._claim(row) else []

    def _claim(self, row: Row) -> bool:
        """A lead's row is for the first team that reads it, as --fork-session copies them all."""
        team, key = self._team, ROW_READER.of(ascii(row.uuid))
        if not row.uuid or self.name != team.lead_name:
            return True
        return self._port.once(key, team.name) or self._port.logged(key) == [team.name]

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
                self._recorder.sent(trace, "delivered")
