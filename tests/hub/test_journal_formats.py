"""A journal of each released format opens whole. The files in journals/ never change."""

import json
import sqlite3
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import pytest

from controlroom.hub.storage.journal import FORMAT
from controlroom.hub.storage.store import Store


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_every_record_keeps_every_value(tmp_path, version):
    stored = Path(__file__).with_name("journals") / f"format-{version}.sql"
    with closing(sqlite3.connect(tmp_path / "journal.db")) as db:
        db.executescript(stored.read_text(encoding="utf-8"))
    store = Store(tmp_path / "journal.db")
    for line in stored.with_suffix(".jsonl").read_text(encoding="utf-8").splitlines():
        table, key, fields = json.loads(line)
        assert asdict(store.get(table, key)).items() >= fields.items()
    assert (store.damaged, store.next_id("task"), store.once("note:Said once")) == (None, "8", False)
    store.journal.close()
