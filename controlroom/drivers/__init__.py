"""All that is known of the vendors' CLIs. A driver controls one agent; a source finds running ones."""

from pkgutil import resolve_name
from typing import cast

from controlroom.drivers.base import Driver, Source

_DRIVERS = {
    "claude": "controlroom.drivers.claude.driver:ClaudeDriver",
    "codex": "controlroom.drivers.codex.driver:CodexDriver",
    "command": "controlroom.drivers.command:CommandDriver",
}
_SOURCES = (
    "controlroom.drivers.codex.source:CodexSource",
    "controlroom.drivers.claude.teams.source:TeamsSource",
)


def driver_for(cli: str) -> type[Driver]:
    return cast(type[Driver], resolve_name(_DRIVERS[cli]))


def sources() -> list[type[Source]]:
    return [resolve_name(name) for name in _SOURCES]
