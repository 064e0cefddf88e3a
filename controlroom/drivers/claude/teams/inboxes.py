"""Following a team's inbox files, and flagging the mail that stays in them."""

import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from controlroom.drivers.claude.teams import files
from controlroom.drivers.claude.teams.notes import INBOX, InboxProgress
from controlroom.drivers.claude.teams.protocol import content_of, is_ours
from controlroom.drivers.claude.teams.reading import Backlog, BrokenFiles, Stamp, Timers, stamp
from controlroom.drivers.claude.teams.recorder import MessageRecorder, Trace
from controlroom.drivers.claude.teams.state import TeamState
from controlroom.drivers.ports import Port
from controlroom.model.records import Alert

CODE = "undeliverable"
SMALL_BYTES = 32 << 10  # a larger inbox holds history, which is read in the background
MOST_NOTED = 200  # of the messages that wait in one inbox, for the next hub
JOIN_SECONDS = 5  # mail may come just before the teammate that it is for
UNREAD_SECONDS = 30  # an idle agent takes its mail within a second


@dataclass(frozen=True, slots=True)
class _Unread:
    id: str
    at: float
    prose: bool


@dataclass(slots=True)
class _Box:
    stamp: Stamp | None = None
    seen: set[int] = field(default_factory=set)  # a hash of each entry that the file last held
    unread: dict[int, _Unread] = field(default_factory=dict)
    why_unread: str = ""  # why nobody will read it, if that is so


class Inboxes:
    def __init__(
        self,
        port: Port,
        team: TeamState,
        recorder: MessageRecorder,
        backlog: Backlog,
        broken: BrokenFiles,
        timers: Timers,
        *,
        is_live: Callable[[], bool],
        on_mail: Callable[[Trace, bool], None],
    ) -> None:
        """`on_mail` is given each entry, and whether it still waits to be read."""
        self._port, self._team, self._recorder = port, team, recorder
        self._backlog, self._broken, self._timers = backlog, broken, timers
        self._is_live, self._on_mail = is_live, on_mail
        self.folder = team.home / "teams" / team.name / "inboxes"
        self._boxes: dict[Path, _Box] = {}

    def changed(self, paths: set[Path]) -> None:
        due = paths or {*files.listing(self.folder), *self._boxes, *self._broken.alerted(self.folder)}
        for path in filter(files.is_data, sorted(due)):
            box, found = self._boxes.setdefault(path, _Box()), stamp(path)
            if box.stamp is None and found and self._noted(path).get("settled") == list(found):
                box.stamp = found
            if paths or found is None or found != box.stamp:
                urgent = bool(paths) or found is None or found.size < SMALL_BYTES
                self._backlog.add(path, self._read(path, box), now=urgent)

    def review(self) -> None:
        for path, box in self._boxes.items():
            self._review(path, box)

    def _read(self, path: Path, box: _Box) -> Iterator[None]:
        team = self._team
        box.stamp = stamp(path)
        try:
            entries = self._broken.read(path, files.read_inbox, lambda: self.changed({path}))
        except FileNotFoundError:
            entries = []
        if entries is None:
            return
        to, faults = team.member_of_inbox(path.stem), []
        self._review(path, box)
        left_waiting = set() if box.seen else set(self._noted(path).get("waiting", []))
        present: set[int] = set()
        alike: Counter[int] = Counter()
        for number, entry in enumerate(entries, 1):
            identity = _identity(entry)
            alike[identity] += 1
            mark = hash((identity, alike[identity]))
            was_read = isinstance(entry, dict) and entry.get("read") is True
            read_flag_changed = was_read == (mark in box.unread)
            if mark not in box.seen or read_flag_changed:
                try:
                    self._take(
                        files.parse(files.Letter, entry), to, box, mark, f"{path.stem}:{alike[identity]}"
                    )
                except files.Broken as error:
                    faults.append(f"number {number}: {error}")
                    continue
                yield
            present.add(mark)
        box.seen = present
        for mark in box.unread.keys() - present:
            self._taken(box.unread.pop(mark), to, box, deleted=box.stamp is None)
        self._broken.report_entries(path, faults)
        waiting = [letter.id for letter in box.unread.values()]
        for id in left_waiting.difference(waiting):
            self._recorder.mark(id, "delivered")
        note: InboxProgress = {"waiting": waiting[-MOST_NOTED:]} if waiting else {}
        if box.stamp and entries and not waiting and not faults:
            note = {"settled": list(box.stamp)}
        if note != self._noted(path):
            self._port.remember(INBOX.of(ascii(path)), note or None)
        self._review(path, box)

    def _noted(self, path: Path) -> InboxProgress:
        return self._port.recall(INBOX.of(ascii(path))) or {}

    def _take(self, letter: files.Letter, to: str, box: _Box, mark: int, nth: str) -> None:
        if is_ours(letter.sender, letter.text):
            return
        content = content_of(letter.text)
        exact = zlib.crc32(ascii((nth, letter.text)).encode())  # a digest leaves out spacing
        trace = Trace(
            token=letter.msg_id or f"{letter.timestamp}:{exact}",
            sender=letter.sender,
            to=to,
            content=content,
            summary=letter.summary,
            at=letter.timestamp.timestamp() if letter.timestamp else content.at or time.time(),
        )
        if letter.read:
            self._recorder.sent(trace, "read")
            box.unread.pop(mark, None)
        else:
            id = self._recorder.sent(trace, "failed" if box.why_unread else "queued", box.why_unread)
            box.unread[mark] = _Unread(id, trace.at, content.kind == "text")
        self._on_mail(trace, not letter.read)

    def _taken(self, letter: _Unread, to: str, box: _Box, *, deleted: bool) -> None:
        member = self._team.member(to)
        if deleted:
            self._recorder.mark(letter.id, "failed", "its inbox was deleted")
        elif member and not member.in_process and letter.at < member.joined_at / 1000:
            self._recorder.mark(letter.id, "failed", f"Claude Code emptied the inbox when {to} started")
        elif not box.why_unread:
            self._recorder.mark(letter.id, "delivered")

    def _review(self, path: Path, box: _Box) -> None:
        team, now = self._team, time.time()
        to = team.member_of_inbox(path.stem)
        agent = self._port.room.agents.get(team.key_of(to))
        waited = now - min((letter.at for letter in box.unread.values()), default=now)
        why_unread = ""
        if agent and not agent.live:
            why_unread = f"{to} is {agent.status}"
        elif agent is None and (waited > JOIN_SECONDS or not self._is_live()):
            why_unread = f"{to} is not a member of the team"
        if why_unread != box.why_unread:
            box.why_unread = why_unread
            for letter in box.unread.values():
                self._recorder.mark(letter.id, "failed" if why_unread else "queued", why_unread)
        trouble = ""
        if why_unread:
            trouble = f"nobody will read: {why_unread}. Tell the lead, who was told that it was sent"
        if agent and agent.status == "idle" and min(waited, now - agent.since) > UNREAD_SECONDS:
            trouble = "it is not reading, though it is idle. Look at its pane"
        about = f"{team.name}/{path.stem}"
        if trouble and self._is_live() and any(letter.prose for letter in box.unread.values()):
            message = f"There is mail for {to} that {trouble}"
            self._port.alert(Alert(code=CODE, message=message, team=team.name, about=about))
        else:
            self._port.clear(CODE, about=about)
        if box.unread and not why_unread:
            self._timers.set(("unread", path), JOIN_SECONDS, lambda: self._review(path, box))


def _identity(entry: object) -> int:
    named = ("from", "timestamp", "msg_id", "text")
    return hash(tuple(str(entry.get(name)) for name in named)) if isinstance(entry, dict) else 0
