"""The file in which a keeper notes all that happens. The hub reads it, also long afterwards."""

import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Unpack

from controlroom.drivers.acp.wire import Event


class Record:
    def __init__(self, path: str, listener: Callable[[Event], None]) -> None:
        self._file = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        self._listener = listener
        self._unwritten = b""
        self.size = os.fstat(self._file).st_size

    @property
    def is_behind(self) -> bool:
        return bool(self._unwritten)

    def add(self, **event: Unpack[Event]) -> None:
        event.setdefault("id", new_id())
        event["time"] = time.time()
        self._unwritten += json.dumps(event).encode() + b"\n"
        self.flush()
        self._listener(event)

    def flush(self) -> None:
        """What a full disk does not take is kept for the next try."""
        with suppress(OSError):
            while self._unwritten:
                written = os.write(self._file, self._unwritten)
                self.size += written
                self._unwritten = self._unwritten[written:]


def new_id() -> str:
    return os.urandom(8).hex()
