"""The SQLite file that holds a project's state and history."""

import fcntl
import json
import os
import sqlite3
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args

from controlroom.errors import Refused
from controlroom.host.folders import inode_of
from controlroom.hub.storage.pieces import Pieces
from controlroom.model.packing import pack, unpack
from controlroom.model.records import Alert, Decision, Entry, Message, Record, Spending
from controlroom.model.room import Room
from controlroom.model.states import Table
from controlroom.model.views import parties

FORMAT = 1
_SCHEMA = f"""
BEGIN;
CREATE TABLE records (
    seq INTEGER PRIMARY KEY, kind TEXT NOT NULL, key TEXT NOT NULL, present INTEGER NOT NULL,
    time REAL NOT NULL, one TEXT, other TEXT, data TEXT NOT NULL, UNIQUE (kind, key)
);
CREATE INDEX present ON records (seq) WHERE present;
CREATE INDEX by_time ON records (kind, time, key);
CREATE INDEX by_one ON records (kind, one, time, key);
CREATE INDEX by_other ON records (kind, other, time, key);
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE log (key TEXT PRIMARY KEY, time REAL NOT NULL, value TEXT NOT NULL);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_PUT = """INSERT INTO records (kind, key, present, time, one, other, data) VALUES (?, ?, ?, ?, ?, ?, ?)
ON CONFLICT (kind, key) DO UPDATE SET present = excluded.present, time = excluded.time,
one = excluded.one, other = excluded.other, data = excluded.data"""
_SEARCHED = ("text", "summary", "message", "details", "sender", "to", "agent")
_FIELDS = {kind.TABLE: {field.name for field in fields(kind)} for kind in get_args(Record)}
_SUFFIXES = ("", "-wal", "-shm")

Dated = Message | Entry | Alert | Decision


def is_damage(error: Exception) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or isinstance(
        error, ValueError | TypeError
    )


class Journal:
    """Records by table and key, small notes by key, and a log of what must happen only once.

    Fields and tables that this release does not know are passed over, and kept.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.writes = 0  # how many have been made
        self._db = sqlite3.connect(path)
        self._wal = Path(f"{path}-wal")
        self._inodes = self._on_disk()
        self._unknown: dict[tuple[str, str], dict[str, Any]] = {}  # fields, by table and key

    def prepare(self) -> None:
        found = self._db.execute("PRAGMA user_version").fetchone()[0]
        if found > FORMAT:
            raise Refused(f"{self.path} was written by a newer controlroom (format {found}). Upgrade")
        # A commit outlives any crash of the hub. Until `sync`, a power cut can take it back.
        self._db.execute("PRAGMA journal_mode = WAL")
        self._db.execute("PRAGMA synchronous = NORMAL")
        self._db.execute("PRAGMA checkpoint_fullfsync = ON")
        if not found:
            self._db.executescript(_SCHEMA)
        self._pieces = Pieces(self._db)
        self._inodes = self._on_disk()

    def sync(self) -> None:
        """Has the disk keep all that was written so far. It may be called from any thread."""
        with open(self._wal, "rb") as wal:
            if sys.platform == "darwin":  # where fsync stops at the disk's cache
                fcntl.fcntl(wal, fcntl.F_FULLFSYNC)
            else:
                os.fdatasync(wal)

    @property
    def lost(self) -> bool:
        """Whether the open files have been deleted or replaced, which SQLite does not notice."""
        return self._on_disk() != self._inodes

    def _on_disk(self) -> tuple[int | None, int | None]:
        return inode_of(self.path), inode_of(self._wal)

    def write_again(self) -> None:
        """Puts a lost journal back from its open files. Another that has taken its place is kept."""
        draft = self.path.with_name("journal.draft")
        draft.unlink(missing_ok=True)
        with closing(sqlite3.connect(draft)) as copy:
            self._db.backup(copy)
        if inode_of(self.path) not in (None, self._inodes[0]):
            self._rename("replaced")
        self._db.close()
        for suffix in _SUFFIXES[1:]:
            Path(f"{self.path}{suffix}").unlink(missing_ok=True)
        draft.replace(self.path)
        self._db = sqlite3.connect(self.path)
        self.prepare()

    def present(self) -> list[Record]:
        rows = self._db.execute("SELECT kind, data FROM records WHERE present ORDER BY seq")
        return [self._unpack(table, json.loads(data)) for table, data in rows if table in _FIELDS]

    def _unpack(self, table: Table, data: dict[str, Any]) -> Record:
        known = _FIELDS[table]
        if known.issuperset(data):
            return unpack(table, data)
        record = unpack(table, {name: data[name] for name in data if name in known})
        self._unknown[table, record.key] = {name: data[name] for name in data if name not in known}
        return record

    def notes(self) -> dict[str, Any]:
        return {key: json.loads(value) for key, value in self._db.execute("SELECT key, value FROM notes")}

    def get(self, table: Table, key: str) -> Record | None:
        if table == "entry" and key in self._pieces.growing:
            return self._pieces.growing[key]
        row = self._db.execute("SELECT data FROM records WHERE kind = ? AND key = ?", (table, key)).fetchone()
        return self._unpack(table, json.loads(row[0])) if row and table in _FIELDS else None

    def logged(self, key: str) -> list[Any] | None:
        """The value logged under a key, as a list of one."""
        row = self._db.execute("SELECT value FROM log WHERE key = ?", (key,)).fetchone()
        return [json.loads(row[0])] if row else None

    def write(
        self,
        records: Mapping[tuple[Table, str], Record | None],
        notes: Mapping[str, Any],
        log: Mapping[str, Any],
    ) -> None:
        """All of it or none. None removes a record or note."""
        with self._db as db:
            db.executemany(_PUT, [self._row(record) for record in self._pieces.write(records)])
            gone = [key for key, record in records.items() if record is None]
            db.executemany("DELETE FROM records WHERE kind = ? AND key = ?", gone)
            for key, value in notes.items():
                if value is None:
                    db.execute("DELETE FROM notes WHERE key = ?", (key,))
                else:
                    db.execute("REPLACE INTO notes VALUES (?, ?)", (key, json.dumps(value)))
            entries = [(key, time.time(), json.dumps(value)) for key, value in log.items()]
            db.executemany("REPLACE INTO log VALUES (?, ?, ?)", entries)
        self._pieces.committed(records)
        self.writes += 1

    def _row(self, record: Record) -> tuple[object, ...]:
        one, other = parties(record) if isinstance(record, Message | Entry | Alert) else (None, None)
        when = record.time if isinstance(record, Dated | Spending) else 0.0
        data = pack(record) | self._unknown.get((record.TABLE, record.key), {})
        return record.TABLE, record.key, Room.keeps(record), when, one, other, json.dumps(data)

    def forget(self, prefix: str, before: float) -> None:
        with self._db as db:
            db.execute("DELETE FROM log WHERE key GLOB ? AND time < ?", (f"{prefix}*", before))

    def scan(
        self,
        table: Table,
        *,
        newest_first: bool = True,
        beyond: Sequence[Any] | None = None,
        one: str | None = None,
        other: str | None = None,
        query: str = "",
    ) -> Iterator[Dated]:
        """History by time, from beyond a [time, key]. `one` is an agent or sender, `other` a recipient."""
        order, past = ("DESC", "<") if newest_first else ("ASC", ">")
        where: list[str] = ["kind = ?"]
        values: list[Any] = [table]
        for column, value in (("one", one), ("other", other)):
            if value is not None:
                where.append(f"{column} = ?")
                values.append(value)
        if beyond:
            where.append(f"(time, key) {past} (?, ?)")
            values += beyond
        if query:
            where.append("instr(lower(data), lower(?))")  # a quick sieve: the exact test is below
            values.append(json.dumps(max("".join(map(_caseless, query)).split("\0"), key=len))[1:-1])
        sql = f"SELECT data FROM records WHERE {' AND '.join(where)} ORDER BY time {order}, key {order}"
        needle = query.lower()
        with closing(self._db.execute(sql, values)) as rows:
            for (text,) in rows:
                data = json.loads(text)
                if not query or any(needle in str(data.get(name, "")).lower() for name in _SEARCHED):
                    record = self._unpack(table, data)
                    assert isinstance(record, Dated)
                    yield self._pieces.growing.get(record.key, record) if table == "entry" else record

    def spending(self, after: float) -> list[Spending]:
        """Oldest first."""
        sql = "SELECT data FROM records WHERE kind = 'spending' AND time > ? ORDER BY time, seq"
        records = (self._unpack("spending", json.loads(data)) for (data,) in self._db.execute(sql, (after,)))
        return [record for record in records if isinstance(record, Spending)]

    def set_aside(self) -> Path:
        """Keeps a damaged file under another name, and goes on in a new one with all that can be read."""
        kept = self._rename("damaged")
        damaged, self._db = self._db, sqlite3.connect(self.path)
        self.prepare()
        with closing(damaged), self._db as db:
            for table in ("records", "notes", "log"):
                for order in ("ASC", "DESC"):  # what lies on either side of the damage
                    with suppress(sqlite3.Error):
                        for row in damaged.execute(f"SELECT * FROM {table} ORDER BY rowid {order}"):
                            with suppress(ValueError, TypeError, KeyError):
                                value = json.loads(row[-1])
                                if table == "records" and row[1] in _FIELDS:
                                    self._unpack(row[1], value)
                                db.execute(
                                    f"INSERT OR IGNORE INTO {table} VALUES ({','.join('?' * len(row))})", row
                                )
        return kept

    def _rename(self, why: str) -> Path:
        kept = self.path.with_name(f"journal.{why}-{time.time_ns()}.db")
        for suffix in _SUFFIXES:
            with suppress(FileNotFoundError):
                Path(f"{self.path}{suffix}").rename(f"{kept}{suffix}")
        return kept

    def close(self) -> None:
        self._db.close()


def _caseless(character: str) -> str:
    """NUL for a letter whose case SQLite cannot fold."""
    return character if character.isascii() or character.lower() == character.upper() else "\0"
