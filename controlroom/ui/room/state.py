"""A screen's copy of one room."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from controlroom.api.screen import PackedRecord
from controlroom.model.packing import unpack
from controlroom.model.records import Decision, Entry, Record, Task
from controlroom.model.room import Room
from controlroom.model.streaming import ADDED
from controlroom.model.views import chat_target, in_scope
from controlroom.ui.room.tasklist import TaskList

CLOSED_KEPT = 50


class Changes(NamedTuple):
    tables: set[str]
    records: list[Record]  # those that were added or replaced
    dropped: bool  # whether any is gone, other than a line of a stream


class Outage(NamedTuple):
    why: str
    since: float


class RoomState:
    def __init__(self, folder_name: str, team: str | None, notes: Sequence[str]) -> None:
        self.folder_name = folder_name  # what the room is called until the hub has said
        self.host: str | None = None  # the machine that the room is on, unless that is this one
        self.label = ""  # what tells the room from the others, on a screen that has many
        self.team = team  # the native team that alone is shown
        self.notes = notes  # from `up`, shown until the user hides them
        self.room = Room()
        self.tasks = TaskList()
        self.chat_target: str | None = None
        self.last_closed: dict[str, Decision] = {}
        self.streaming: dict[str, Entry] = {}  # prose that is being written, by key
        self.loaded = False
        self.away_since = 0.0  # when the user's latest absence began
        self.outage: Outage | None = None  # set while the hub is out of reach

    def replace(self, rows: list[PackedRecord], team: str | None) -> None:
        if team != self.team:
            self.team, self.chat_target = team, None
        whole = Room(unpacked(rows))
        self.room = Room(record for record in whole.records() if in_scope(whole, team, record))
        self.tasks.replace(self.room.tasks.values())
        if not self.loaded:
            self.away_since = self.room.info.seen_at or time.time()
        self.streaming.clear()
        self.loaded, self.outage = True, None
        self._follow_chat()

    def apply(self, rows: list[PackedRecord]) -> Changes:
        records: list[Record] = []
        gone: set[str] = set()
        for table, key, data in _joined_pieces(rows):
            if data is None:
                self.room.drop(table, key)
                gone.add(table)
                continue
            record = self._entry(key, data) if table == "entry" else unpack(table, data)
            if in_scope(self.room, self.team, record):
                records.append(record)
                self._put(record)
        if "task" in gone:
            self.tasks.replace(self.room.tasks.values())
        else:
            self.tasks.take(record for record in records if isinstance(record, Task))
        self._follow_chat()
        return Changes({table for table, _, _ in rows}, records, dropped=bool(gone - {"entry"}))

    def _entry(self, key: str, data: dict[str, object]) -> Record:
        """An entry as it now is, whether it came whole or as a piece."""
        before = self.streaming.pop(key, None)
        if before and ADDED in data:
            entry: Record = replace(before, text=f"{before.text}{data[ADDED]}")
        else:
            entry = unpack("entry", data)
        if isinstance(entry, Entry) and entry.streaming:
            self.streaming[key] = entry
        return entry

    def _put(self, record: Record) -> None:
        self.room.put(record)
        if isinstance(record, Decision) and not record.open:
            self.last_closed[record.id] = record
            if len(self.last_closed) > CLOSED_KEPT:
                del self.last_closed[next(iter(self.last_closed))]

    def _follow_chat(self) -> None:
        """The chat turns to another agent only when the user chose one, or the present one is gone."""
        chosen = self.room.info.chat and not self.team
        if chosen or self.chat_target not in self.room.agents:
            self.chat_target = chat_target(self.room, self.team)


def _joined_pieces(rows: list[PackedRecord]) -> Iterator[PackedRecord]:
    """The rows with each run of pieces as one, since thousands wait while the screen is out of sight."""
    pieces: dict[str, list[str]] = {}
    for table, key, data in rows:
        if table == "entry" and data and ADDED in data:
            pieces.setdefault(key, []).append(str(data[ADDED]))
            continue
        if table == "entry":
            pieces.pop(key, None)  # this row has the whole of it
        yield table, key, data
    for key, texts in pieces.items():
        yield "entry", key, {ADDED: "".join(texts)}


def unpacked(rows: Iterable[PackedRecord]) -> list[Record]:
    return [unpack(table, data) for table, _, data in rows if data is not None]
