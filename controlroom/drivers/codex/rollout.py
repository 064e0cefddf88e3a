"""Reading a thread's rollout file. It is searched from its end, so its size hardly matters."""

import json
import mmap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from controlroom.drivers.codex.usage import RateLimits
from controlroom.drivers.codex.wire import UsageFields
from controlroom.model.states import Window

_TURN_ENDS = ("task_complete", "turn_aborted")


class _Row(BaseModel):
    model_config = ConfigDict(defer_build=True)

    timestamp: datetime
    type: str
    payload: dict[str, Any]


class Meta(BaseModel):
    model_config = ConfigDict(defer_build=True)

    cwd: str
    cli_version: str | None = None
    parent_thread_id: str | None = None
    agent_path: str | None = None


@dataclass(frozen=True, slots=True)
class Tail:
    """What the end of a rollout shows."""

    busy: bool
    since: float | None  # when the last turn began or ended
    usage: UsageFields


def find(home: Path, thread: str) -> Path | None:
    return next(home.glob(f"sessions/*/*/*/rollout-*-{thread}.jsonl"), None)


def meta(path: Path) -> Meta | None:
    """None until its first line is whole. Raises ValidationError if that is not what we know."""
    try:
        with path.open("rb") as file:
            line = file.readline()
    except OSError:
        return None
    return Meta.model_validate(_Row.model_validate_json(line).payload) if line.endswith(b"\n") else None


def tail(path: Path) -> Tail:
    with _mapped(path) as data:
        start, turn = _last(data, "task_started")
        for kind in _TURN_ENDS:
            place, end = _last(data, kind, after=start)
            if end:
                start, turn = place, end
        counted = _last(data, "token_count", needs="info")[1]
    usage: UsageFields = {}
    if counted:
        info = counted.payload["info"]
        usage = {
            "context_tokens": info.get("last_token_usage", {}).get("total_tokens"),
            "context_window": info.get("model_context_window"),
            "tokens_used": info.get("total_token_usage", {}).get("total_tokens"),
        }
    busy = turn is not None and turn.payload["type"] == "task_started"
    return Tail(busy, turn.timestamp.timestamp() if turn else None, usage)


def windows(path: Path) -> list[Window]:
    """The plan's windows, as the thread last heard of them."""
    with _mapped(path) as data:
        counted = _last(data, "token_count", needs="rate_limits")[1]
    return RateLimits.model_validate(counted.payload["rate_limits"]).windows() if counted else []


def holds(path: Path, text: str) -> bool:
    with _mapped(path) as data:
        return data.rfind(json.dumps(text)[1:-1].encode()) >= 0


def _last(data: mmap.mmap | bytes, kind: str, after: int = 0, needs: str = "type") -> tuple[int, _Row | None]:
    """The last whole event of a kind, and where it starts."""
    end = data.rfind(b"\n") + 1
    while (found := data.rfind(f'"{kind}"'.encode(), after, end)) >= 0:
        end = data.rfind(b"\n", 0, found) + 1
        try:
            row = _Row.model_validate_json(data[end : data.find(b"\n", found)])
        except ValidationError:
            continue
        if row.type == "event_msg" and row.payload.get("type") == kind and row.payload.get(needs):
            return end, row
    return 0, None


@contextmanager
def _mapped(path: Path) -> Iterator[mmap.mmap | bytes]:
    try:
        with path.open("rb") as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except OSError, ValueError:  # not there yet, or empty
        yield b""
        return
    with data:
        yield data
