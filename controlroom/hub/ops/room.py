"""Operations on the room as a whole."""

import time
from dataclasses import asdict
from itertools import islice
from typing import Any

from controlroom.api import public
from controlroom.errors import Refused
from controlroom.hub.callers import Caller
from controlroom.hub.ops import op
from controlroom.hub.ops.screen import subscribe
from controlroom.model import summary
from controlroom.model.records import Message
from controlroom.model.views import in_scope
lazy from controlroom.config import load
lazy from controlroom.hub import review
lazy from controlroom.hub.core import Hub

LOG_PAGE = 500


@op("user")
async def up(
    hub: Hub, caller: Caller, *, env: dict[str, Any], demo: bool = False, config: str | None = None
) -> dict[str, Any]:
    """`config` is the digest of the changes that the user was shown."""
    notes = await hub.session.up(hub.session.reviewed(config), env, demo=demo)
    return {"notes": notes, "agents": [agent.name for agent in hub.crew.running()]}


@op("user")
def config_changes(hub: Hub, caller: Caller) -> dict[str, str]:
    """What has changed in controlroom.toml since the last `up`, and the digest that accepts just that."""
    config = load(hub.project)
    return {"diff": hub.session.changes_in(config), "digest": review.digest(config)}


@op("anyone")
def ping(hub: Hub, caller: Caller) -> None:
    """Shows that the hub is alive."""


@op("anyone")
def observe(hub: Hub, caller: Caller) -> dict[str, Any]:
    """Like `subscribe`, for a screen that answers nothing. No prompt is held back for it."""
    return subscribe(hub, caller)


@op("user")
async def down(hub: Hub, caller: Caller) -> dict[str, Any]:
    return await hub.session.down()


@op("anyone", checked=False)
async def status(hub: Hub, caller: Caller, *, team: str | None = None) -> dict[str, Any]:
    await open_team(hub, caller, name=team)
    return public.status(hub.room, team)


@op("anyone")
def status_line(hub: Hub, caller: Caller) -> str:
    return summary.status_line(hub.room)


@op("anyone", checked=False)
async def log(
    hub: Hub, caller: Caller, *, team: str | None = None, after: tuple[float, str] | None = None
) -> dict[str, Any]:
    """One page of messages, oldest first, and where the next one starts."""
    if after is None:
        await open_team(hub, caller, name=team)
        for source in hub.sources:
            await source.caught_up()
        hub.store.flush()
    page = list(islice(hub.store.journal.scan("message", newest_first=False, beyond=after), LOG_PAGE))
    shown = [public.message(m) for m in page if isinstance(m, Message) and in_scope(hub.room, team, m)]
    return {"messages": shown, "next": [page[-1].time, page[-1].key] if len(page) == LOG_PAGE else None}


@op("anyone", checked=False)
async def open_team(hub: Hub, caller: Caller, *, name: str | None) -> None:
    """Brings a native team into the room, unless only its history is left and already here."""
    if name is None:
        return
    for source in hub.sources:
        if await source.open_team(name):
            return
    if not any(a.team == name for a in hub.room.agents.values()) and not any(
        t.team == name for t in hub.room.tasks.values()
    ):
        known = ", ".join(team["name"] for source in hub.sources for team in source.teams())
        raise Refused(f"There is no team {name!r}" + (f". Known: {known}" if known else ""))


@op("anyone")
def inspect(hub: Hub, caller: Caller, *, table: str, key: str) -> dict[str, Any]:
    """Every field of one record."""
    return asdict(hub.record(table, key))


@op("user")
def dismiss(hub: Hub, caller: Caller, *, id: str) -> None:
    """Hides an alert. One that a rule raises stays hidden for as long as its cause lasts."""
    if alert := hub.room.alerts.get(id):
        hub.store.update(alert, dismissed=True, cleared_at=None if alert.by_rule else time.time())
