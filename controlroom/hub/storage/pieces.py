"""Journalling prose as it streams by what was added, so that a reply costs in proportion to its length."""

import json
import sqlite3
from collections.abc import Mapping

from controlroom.model.records import Entry, Record
from controlroom.model.states import Table
from controlroom.model.streaming import added_text

# With no index, a piece changes one page of the file. Releases that do not know the table pass over it.
_SCHEMA = "CREATE TABLE IF NOT EXISTS pieces (entry TEXT NOT NULL, text TEXT NOT NULL)"


class Pieces:
    """An entry's row has its text as it was when last written whole, and its pieces have the rest."""

    def __init__(self, db: sqlite3.Connection) -> None:
        """Joins the pieces that an earlier hub left to their entries."""
        self.growing: dict[str, Entry] = {}  # as journalled, by key
        self._db = db
        with db:
            db.execute(_SCHEMA)
            rests: dict[str, list[str]] = {}
            for key, text in db.execute("SELECT entry, text FROM pieces ORDER BY rowid"):
                rests.setdefault(key, []).append(json.loads(text))
            for key, rest in rests.items():
                self._join(key, "".join(rest))

    def write(self, records: Mapping[tuple[Table, str], Record | None]) -> list[Record]:
        """Writes pieces for the entries that only grew, and returns the records to write whole."""
        whole: list[Record] = []
        for (table, key), record in records.items():
            before = self.growing.get(key) if table == "entry" else None
            added = added_text(before, record)
            if added is not None:
                self._db.execute("INSERT INTO pieces VALUES (?, ?)", (key, json.dumps(added)))
                continue
            if before:
                self._db.execute("DELETE FROM pieces WHERE entry = ?", (key,))
            if record:
                whole.append(record)
        return whole

    def committed(self, records: Mapping[tuple[Table, str], Record | None]) -> None:
        for (table, key), record in records.items():
            if isinstance(record, Entry) and record.streaming:
                self.growing[key] = record
            elif table == "entry":
                self.growing.pop(key, None)

    def _join(self, key: str, rest: str) -> None:
        where = "WHERE kind = 'entry' AND key = ?"
        for (row,) in self._db.execute(f"SELECT data FROM records {where}", (key,)).fetchall():
            data = json.loads(row)
            if data.get("streaming"):
                data["text"] += rest
                self._db.execute(f"UPDATE records SET data = ? {where}", (json.dumps(data), key))
        self._db.execute("DELETE FROM pieces WHERE entry = ?", (key,))
