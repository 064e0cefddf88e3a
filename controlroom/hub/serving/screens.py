"""The screens that are open, each of which is sent every change."""

import json
from collections.abc import Callable

from controlroom.api.screen import PackedRecord
from controlroom.hub.storage.store import Changes
from controlroom.model.packing import pack
from controlroom.model.records import Entry, Record
from controlroom.model.states import Table
from controlroom.model.streaming import ADDED, added_text

Send = Callable[[bytes], None]


class Screens:
    def __init__(self) -> None:
        self._answers: dict[Send, bool] = {}
        self._streaming: dict[str, Entry] = {}  # as every open screen has them

    @property
    def answering(self) -> int:
        """How many are open at which the user can answer a prompt."""
        return sum(self._answers.values())

    def add(self, send: Send, *, answers: bool) -> None:
        self._answers[send] = answers
        self._streaming.clear()

    def remove(self, send: Send) -> None:
        self._answers.pop(send, None)

    def show(self, changes: Changes) -> None:
        if not changes or not self._answers:
            return
        rows = [self._row(table, key, record) for (table, key), record in changes.items()]
        line = json.dumps({"changes": rows}).encode() + b"\n"
        for send in list(self._answers):
            send(line)

    def _row(self, table: Table, key: str, record: Record | None) -> PackedRecord:
        before = self._streaming.pop(key, None) if table == "entry" else None
        if isinstance(record, Entry) and record.streaming:
            self._streaming[key] = record
        added = added_text(before, record)
        if added is not None:
            return table, key, {ADDED: added}
        return table, key, pack(record) if record else None
