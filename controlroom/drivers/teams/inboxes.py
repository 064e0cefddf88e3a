"""Following a team's inbox files, and flagging the mail that stays in them."""

import time
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from controlroom.drivers.teams import files
from controlroom.drivers.teams.ledger import Trace
from controlroom.drivers.teams.protocol import content_of, is_ours
from controlroom.drivers.teams.reading import Stamp, stamp
from controlroom.model.records import Alert
lazy from controlroom.drivers.teams.team import Team

CODE = "undeliverable"
SMALL_BYTES = 32 << 10  # a larger inbox is a log, and so history
NOTED = 200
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
    doom: str = ""  # why nobody will read it


class Inboxes:
    def __init__(self, team: Team) -> None:
        self._team, self._port = team, team.port
        self.folder = team.home / "teams" / team.name / "inboxes"
        self._boxes: dict[Path, _Box] = {}

    def changed(self, paths: set[Path]) -> None:
        every = (
            set()
            if paths
            else {*files.listing(self.folder), *self._boxes, *self._team.troubles.alerted(self.folder)}
        )
        for path in filter(files.is_data, sorted(paths or every)):
            box, found = self._boxes.setdefault(path, _Box()), stamp(path)
            if box.stamp is None and found and self._noted(path).get("settled") == list(found):
                box.stamp = found
            if paths or found is None or found != box.stamp:
                urgent = bool(paths) or found is None or found[2] < SMALL_BYTES
                self._team.backlog.add(path, self._read(path, box), now=urgent)

    def review(self) -> None:
        for path, box in self._boxes.items():
            self._review(path, box)

    def _read(self, path: Path, box: _Box) -> Iterator[None]:
        team = self._team
        box.stamp = stamp(path)
        try:
            entries = team.troubles.read(path, files.read_inbox, lambda: self.changed({path}))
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
            if mark not in box.seen or was_read == (mark in box.unread):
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
        team.troubles.report_entries(path, faults)
        waiting = [letter.id for letter in box.unread.values()]
        for id in left_waiting.difference(waiting):
            team.ledger.mark(id, "delivered")
        note: dict[str, Any] = {"waiting": waiting[-NOTED:]} if waiting else {}
        if box.stamp and entries and not waiting and not faults:
            note = {"settled": list(box.stamp)}
        if note != self._noted(path):
            self._port.remember(f"inbox:{path!a}", note or None)
        self._review(path, box)

    def _noted(self, path: Path) -> dict[str, Any]:
        """What the next hub needs: the mail that is `waiting`, or the stamp of a file that has none."""
        return self._port.recall(f"inbox:{path!a}") or {}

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
            self._team.ledger.sent(trace, "read")
            box.unread.pop(mark, None)
        else:
            id = self._team.ledger.sent(trace, "failed" if box.doom else "queued", box.doom)
            box.unread[mark] = _Unread(id, trace.at, content.kind == "text")
        self._team.roster.hear(trace, waiting=not letter.read)

    def _taken(self, letter: _Unread, to: str, box: _Box, *, deleted: bool) -> None:
        member = self._team.member(to)
        if deleted:
            self._team.ledger.mark(letter.id, "failed", "its inbox was deleted")
        elif member and not member.in_process and letter.at < member.joined_at / 1000:
            self._team.ledger.mark(letter.id, "failed", f"Claude Code emptied the inbox when {to} started")
        elif not box.doom:
            self._team.ledger.mark(letter.id, "delivered")

    def _review(self, path: Path, box: _Box) -> None:
        team, now = self._team, time.time()
        to = team.member_of_inbox(path.stem)
        agent = self._port.room.agents.get(team.key_of(to))
        waited = now - min((letter.at for letter in box.unread.values()), default=now)
        doom = ""
        if agent and not agent.live:
            doom = f"{to} is {agent.status}"
        elif agent is None and (waited > JOIN_SECONDS or not team.live):
            doom = f"{to} is not a member of the team"
        if doom != box.doom:
            box.doom = doom
            for letter in box.unread.values():
                team.ledger.mark(letter.id, "failed" if doom else "queued", doom)
        trouble = doom and f"nobody will read: {doom}. Tell the lead, who was told that it was sent"
        if agent and agent.status == "idle" and min(waited, now - agent.since) > UNREAD_SECONDS:
            trouble = "it is not reading, though it is idle. Look at its pane"
        about = f"{team.name}/{path.stem}"
        if trouble and team.live and any(letter.prose for letter in box.unread.values()):
            message = f"There is mail for {to} that {trouble}"
            self._port.alert(Alert(code=CODE, message=message, team=team.name, about=about))
        else:
            self._port.clear(CODE, about=about)
        if box.unread and not doom:
            team.timers.set(("unread", path), JOIN_SECONDS, lambda: self._review(path, box))


def _identity(entry: Any) -> int:
    named = ("from", "timestamp", "msg_id", "text")
    return hash(tuple(str(entry.get(name)) for name in named)) if isinstance(entry, dict) else 0
