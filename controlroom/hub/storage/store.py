"""The room in memory, kept in step with the journal and the screens."""

import asyncio
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import cast

from controlroom.api.screen import PackedRecord
from controlroom.errors import Refused
from controlroom.hub.storage.journal import Journal, is_damage
from controlroom.model.changes import Changeable
from controlroom.model.notes import Note
from controlroom.model.packing import pack
from controlroom.model.records import Record
from controlroom.model.room import Room
from controlroom.model.states import Table

Changes = dict[tuple[Table, str], Record | None]
_LAST_ID = Note[int]("last")  # of a table
_ABSENT = sentinel("_ABSENT")


class Unwritable(Refused):
    """The journal cannot be written, for now."""


def row_of(record: Record) -> PackedRecord:
    return record.TABLE, record.key, pack(record)


def with_fields(record: Record, fields: Mapping[str, object]) -> Record:
    """For fields whose names the type checker has already seen, where they were given."""
    return cast(Callable[..., Record], record.__replace__)(**fields)


class Store:
    """Changes show in `room` at once, and reach the journal together at the next `commit`."""

    def __init__(self, path: Path) -> None:
        self.journal = Journal(path)
        self.damaged: Path | None = None  # where a damaged journal was kept
        self.on_lost: Callable[[], None] = self.journal.write_again  # or it raises Unwritable
        self.on_change: Callable[[], None] = lambda: None
        self._syncer = ThreadPoolExecutor(1)  # its own, so that no reply waits behind git or tmux
        self._synced: int | None = None  # how many of the journal's writes the disk has
        self._unsaved: Changes = {}
        self._unshown: Changes = {}
        self._unsaved_notes: dict[str, object] = {}
        self._unsaved_log: dict[str, object] = {}
        self._undo: list[Callable[[], object]] | None = None
        try:
            self.journal.prepare()
            self.room, self._notes = Room(self.journal.present()), self.journal.notes()
        except (sqlite3.Error, ValueError, TypeError) as error:
            if not is_damage(error):
                raise Refused(f"Cannot open {path}: {error}") from None
            self.damaged = self.journal.set_aside()
            self.room, self._notes = Room(self.journal.present()), self.journal.notes()

    def get(self, table: Table, key: str) -> Record | None:
        if (table, key) in self._unsaved:
            return self._unsaved[table, key]
        return self.room.get(table, key) or self.journal.get(table, key)

    def put(self, record: Record) -> None:
        if self.room.get(record.TABLE, record.key) != record:
            self._change(record.TABLE, record.key, record)

    def update[**Fields, Kind](
        self, record: Changeable[Fields, Kind], /, *_: Fields.args, **fields: Fields.kwargs
    ) -> Kind:
        """Changes fields of the latest version of a record, however old the one in hand is."""
        in_hand = cast(Record, record)
        latest = self.get(in_hand.TABLE, in_hand.key)
        if latest is not None and all(getattr(latest, name) == value for name, value in fields.items()):
            return cast(Kind, latest)
        changed = with_fields(latest or in_hand, fields)
        self.put(changed)
        return cast(Kind, changed)

    def record(self, table: Table, key: str) -> Record:
        """A record that a caller names, from the room or from history."""
        found = self.get(table, key)
        if found is None:
            raise Refused(f"There is no {table} {key!r}")
        return found

    def drop(self, record: Record) -> None:
        self._change(record.TABLE, record.key, None)

    def recall[Value](self, key: Note[Value]) -> Value | None:
        return cast("Value | None", self._notes.get(key))

    def notes(self) -> list[tuple[Note[object], object]]:
        return [(Note[object](key), value) for key, value in self._notes.items()]

    def remember[Value](self, key: Note[Value], value: Value | None) -> None:
        if value is None and key not in self._notes:
            return
        self._set(self._notes, key, _ABSENT if value is None else value)
        self._set(self._unsaved_notes, key, value)
        self.on_change()

    def next_id(self, table: Table, prefix: str = "") -> str:
        number = (self.recall(_LAST_ID.of(table)) or 0) + 1
        while self.damaged and self.get(table, f"{prefix}{number}"):  # the counter may have been lost
            number += 1
        self.remember(_LAST_ID.of(table), number)
        return f"{prefix}{number}"

    def logged[Value](self, key: Note[Value]) -> list[Value] | None:
        found = [self._unsaved_log[key]] if key in self._unsaved_log else self.journal.logged(key)
        return cast("list[Value] | None", found)

    def once[Value](self, key: Note[Value], value: Value | None = None) -> bool:
        """True the first time only. The key is saved in the same step as the changes made with it."""
        if self.logged(key):
            return False
        self._set(self._unsaved_log, key, value)
        self.on_change()
        return True

    @property
    def touched(self) -> bool:
        """Whether the atomic step under way has changed anything."""
        return bool(self._undo)

    @property
    def unsaved(self) -> bool:
        return bool(self._unsaved or self._unsaved_notes or self._unsaved_log)

    def if_undone(self, step: Callable[[], object]) -> None:
        """Runs this should the atomic step under way, if there is one, come to nothing."""
        if self._undo is not None:
            self._undo.append(step)

    @contextmanager
    def atomic(self) -> Iterator[None]:
        """The changes made inside are journalled by the end of it, or none of them happened."""
        if self._undo is not None:
            yield
            return
        undo = self._undo = []
        try:
            yield
            if undo:
                self.commit()
        except BaseException:
            for step in reversed(undo):
                step()
            raise
        finally:
            self._undo = None

    def commit(self) -> None:
        if not self.unsaved:
            return
        try:
            if self.journal.lost:
                self.on_lost()
            try:
                self.journal.write(self._unsaved, self._unsaved_notes, self._unsaved_log)
            except sqlite3.Error as error:
                if not is_damage(error):
                    raise
                self.rescue()
        except (sqlite3.Error, OSError) as error:
            raise Unwritable(
                f"Nothing was saved, because {self.journal.path} cannot be written: {error}"
            ) from None
        for saved in (self._unsaved, self._unsaved_notes, self._unsaved_log):
            saved.clear()

    @property
    def never_synced(self) -> bool:
        return self._synced is None

    async def sync(self) -> None:
        """Returns once a power cut cannot take back what has been committed. Only replies wait for that."""
        wanted = self.journal.writes

        def sync_unless_done() -> None:
            if self._synced is None or self._synced < wanted:
                written = self.journal.writes
                self.journal.sync()
                self._synced = written

        try:
            if self.journal.lost:
                self.on_lost()
            await asyncio.get_running_loop().run_in_executor(self._syncer, sync_unless_done)
        except (sqlite3.Error, OSError) as error:
            raise Unwritable(f"That was done, but may not be on the disk: {error}") from None

    def flush(self) -> bool:
        """Commits if it can, and says whether it could. The hub reports a failure by itself."""
        with suppress(Refused):
            self.commit()
        return not self.unsaved

    def rescue(self) -> None:
        """Leaves a damaged journal for a new one that holds all that is still known."""
        self.damaged = self.journal.set_aside()
        present: Changes = {(record.TABLE, record.key): record for record in self.room.records()}
        self.journal.write(present | self._unsaved, self._notes, self._unsaved_log)
        self.on_change()

    def take_changes(self) -> Changes:
        """What the screens have not been told."""
        changes, self._unshown = self._unshown, {}
        return changes

    def _change(self, table: Table, key: str, record: Record | None) -> None:
        if self._undo is not None:
            before = self.room.get(table, key)
            self._undo.append(lambda: self._apply(table, key, before))
        self._apply(table, key, record)
        self._set(self._unsaved, (table, key), record)
        self._set(self._unshown, (table, key), record)
        self.on_change()

    def _apply(self, table: Table, key: str, record: Record | None) -> None:
        if record is None:
            self.room.drop(table, key)
        else:
            self.room.put(record)

    def _set[Key, Value](self, where: dict[Key, Value], key: Key, value: Value | _ABSENT) -> None:
        if self._undo is not None:
            before = where.get(key, _ABSENT)
            self._undo.append(lambda: _assign(where, key, before))
        _assign(where, key, value)


def _assign[Key, Value](where: dict[Key, Value], key: Key, value: Value | _ABSENT) -> None:
    if value is _ABSENT:
        where.pop(key, None)
    else:
        where[key] = value
