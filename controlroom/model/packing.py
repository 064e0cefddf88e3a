"""Records as the JSON that the journal keeps and the screens are sent."""

from dataclasses import MISSING, fields
from typing import Any

from controlroom.model.records import (
    Account,
    Agent,
    Alert,
    Decision,
    Entry,
    Info,
    Message,
    Record,
    Schedule,
    Spending,
    Task,
)
from controlroom.model.states import Table

_CLASSES: dict[Table, type[Record]] = {
    c.TABLE: c for c in (Agent, Task, Message, Entry, Decision, Alert, Info, Account, Spending, Schedule)
}
_DEFAULTS = {
    table: [(f.name, f.default if f.default_factory is MISSING else f.default_factory()) for f in fields(cls)]
    for table, cls in _CLASSES.items()
}


def pack(record: Record) -> dict[str, Any]:
    """The fields that differ from their defaults, which makes the defaults part of the journal's format."""
    return {
        name: value
        for name, default in _DEFAULTS[record.TABLE]
        if (value := getattr(record, name)) != default
    }


def unpack(table: Table, data: dict[str, Any]) -> Record:
    return _CLASSES[table](**_implied(table, data) | data)


def _implied(table: Table, data: dict[str, Any]) -> dict[str, Any]:
    """The fields that the first release journalled only as part of a text."""
    if table == "decision" and data.get("kind") == "choice" and data.get("ref"):
        return {"cause": data["ref"].partition(":")[0]}
    if table == "agent" and data.get("evidence") == "tmux-agents":
        return {"pane_only": True}
    if table == "message" and data.get("why") == "it has been told to fetch its mail":
        return {"to_fetch": True}
    return {}
