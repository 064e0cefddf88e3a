"""The screens that are open, each of which is sent every change."""

import json
from collections.abc import Callable

from controlroom.hub.storage.store import Changes
from controlroom.model.records import pack

Send = Callable[[bytes], None]


class Screens:
    def __init__(self) -> None:
        self._answers: dict[Send, bool] = {}

    @property
    def answering(self) -> int:
        """How many are open at which the user can answer a prompt."""
        return sum(self._answers.values())

    def add(self, send: Send, *, answers: bool) -> None:
        self._answers[send] = answers

    def remove(self, send: Send) -> None:
        self._answers.pop(send, None)

    def show(self, changes: Changes) -> None:
        if not changes or not self._answers:
            return
        rows = [(*place, pack(record) if record else None) for place, record in changes.items()]
        line = json.dumps({"changes": rows}).encode() + b"\n"
        for send in list(self._answers):
            send(line)
