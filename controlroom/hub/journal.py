"""The SQLite file that holds a project's state and history."""

import json
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from controlroom.errors import Refused
from controlroom.model.records import Alert, Decision, Entry, Message, Record, pack, unpack
from controlroom.model.room import Room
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

Dated = Message | Entry | Alert | Decision


def is_damage(error: Exception) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or isinstance(
        error, ValueError | TypeError
    )


class Journal:
    """Records by table and key, small notes by key, and a log of what must happen only once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._db = sqlite3.connect(path)

    def prepare(self) -> None:
        found = self._db.execute("PRAGMA user_version").fetchone()[0]
        if found > FORMAT:
            raise Refused(f"{self.path} was written by a newer controlroom (format {found}). Upgrade")
        # A commit outlives any crash of the hub. Only a power cut can take back the last few.
        self._db.execute("PRAGMA journal_mode = WAL")
        self._db.execute("PRAGMA synchronous = NORMAL")
        if not found:
            self._db.executescript(_SCHEMA)

    def present(self) -> list[Record]:
        rows = self._db.execute("SELECT kind, data FROM records WHERE present ORDER BY seq")
        return [unpack(table, json.loads(data)) for table, data in rows]

    def notes(self) -> dict[str, Any]:
        return {key: json.loads(value) for key, value in self._db.execute("SELECT key, value FROM notes")}

    def get(self, table: str, key: str) -> Record | None:
        row = self._db.execute("SELECT data FROM records WHERE kind = ? AND key = ?", (table, key)).fetchone()
        return unpack(table, json.loads(row[0])) if row else None

    def logged(self, key: str) -> list[Any] | None:
        """The value logged under a key, as a list of one."""
        row = self._db.execute("SELECT value FROM log WHERE key = ?", (key,)).fetchone()
        return [json.loads(row[0])] if row else None

    def write(
        self,
        records: Mapping[tuple[str, str], Record | None],
        notes: Mapping[str, Any],
        log: Mapping[str, Any],
    ) -> None:
        """All of it or none. None removes a record or note."""
        with self._db as db:
            db.executemany(_PUT, [_row(record) for record in records.values() if record is not None])
            gone = [key for key, record in records.items() if record is None]
            db.executemany("DELETE FROM records WHERE kind = ? AND key = ?", gone)
            for key, value in notes.items():
                if value is None:
                    db.execute("DELETE FROM notes WHERE key = ?", (key,))
                else:
                    db.execute("REPLACE INTO notes VALUES (?, ?)", (key, json.dumps(value)))
            entries = [(key, time.time(), json.dumps(value)) for key, value in log.items()]
            db.executemany("REPLACE INTO log VALUES (?, ?, ?)", entries)

    def forget(self, prefix: str, before: float) -> None:
        with self._db as db:
            db.execute("DELETE FROM log WHERE key GLOB ? AND time < ?", (f"{prefix}*", before))

    def scan(
        self,
        table: str,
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
                    record = unpack(table, data)
                    assert isinstance(record, Dated)
                    yield record

    def set_aside(self) -> Path:
        """Keeps a damaged file under another name, and goes on in a new one with all that can be read."""
        kept = self.path.with_name(f"journal.damaged-{time.time_ns()}.db")
        for suffix in ("", "-wal", "-shm"):
            with suppress(FileNotFoundError):
                Path(f"{self.path}{suffix}").rename(f"{kept}{suffix}")
        damaged, self._db = self._db, sqlite3.connect(self.path)
        self.prepare()
        with closing(damaged), self._db as db:
            for table in ("records", "notes", "log"):
                for order in ("ASC", "DESC"):  # what lies on either side of the damage
                    with suppress(sqlite3.Error):
                        for row in damaged.execute(f"SELECT * FROM {table} ORDER BY rowid {order}"):
                            with suppress(ValueError, TypeError, KeyError):
                                value = json.loads(row[-1])
                                if table == "records":
                                    unpack(row[1], value)
                                db.execute(
                                    f"INSERT OR IGNORE INTO {table} VALUES ({','.join('?' * len(row))})", row
                                )
        return kept

    def close(self) -> None:
        self._db.close()


def _caseless(character: str) -> str:
    """NUL for a letter whose case SQLite cannot fold."""
    return character if character.isascii() or character.lower() == character.upper() else "\0"


def _row(record: Record) -> tuple[Any, ...]:
    one, other = parties(record) if isinstance(record, Message | Entry | Alert) else (None, None)
    when = record.time if isinstance(record, Dated) else 0.0
    return record.TABLE, record.key, Room.keeps(record), when, one, other, json.dumps(pack(record))
