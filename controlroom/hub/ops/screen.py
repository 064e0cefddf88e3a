"""Operations that only screens need."""

import heapq
import time
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal

from controlroom.hub.callers import Caller
from controlroom.hub.journal import Dated
from controlroom.hub.ops import op
from controlroom.hub.store import Row, row_of
from controlroom.model.records import Decision, Message
from controlroom.model.views import belongs, chat_target, coordinator_of, in_team, parties

if TYPE_CHECKING:
    from controlroom.hub.core import Hub


@op("anyone")
def subscribe(hub: "Hub", caller: Caller, *, team: str | None = None) -> dict[str, Any]:
    """The room as it is. Changes follow on the same connection. For a team, call `open_team` first."""
    return {"records": [row_of(record) for record in hub.room.records()]}


@op("anyone")
def history(
    hub: "Hub",
    caller: Caller,
    *,
    view: Literal["chat", "coordinator", "inbox", "decisions"],
    before: tuple[float, str] | None = None,
    limit: int = 100,
    query: str = "",
    agent: str | None = None,
    team: str | None = None,
) -> list[Row]:
    """One page of a stream, oldest first."""
    hub.store.commit()
    room = hub.room
    chat = chat_target(room, team)
    coordinator = coordinator_of(room, chat)

    def scan(table: str, one: str | None = None, other: str | None = None) -> Iterator[Dated]:
        return hub.store.journal.scan(table, beyond=before, query=query, one=one, other=other)

    if view == "decisions":
        scans = [scan("decision")]
    elif view == "inbox":
        scans = [scan("message"), scan("alert")]
    elif view == "chat":
        scans = [scan("entry", one=chat), scan("message", one="user", other=chat)] if chat else []
    elif coordinator:
        scans = [
            scan("entry", one=coordinator),
            scan("message", one=coordinator),
            scan("message", other=coordinator),
        ]
    else:
        scans = []

    def shown(item: Dated) -> bool:
        involved = (item.agent,) if isinstance(item, Decision) else parties(item)
        return (
            (
                not item.open
                if isinstance(item, Decision)
                else view != "decisions" and belongs(item, view, chat, coordinator)
            )
            and (agent is None or agent in involved)
            and any(in_team(room, team, party) for party in involved)
        )

    merged = heapq.merge(*scans, key=lambda item: (item.time, item.key), reverse=True)
    return [row_of(item) for item in islice(filter(shown, merged), max(0, min(limit, 2000)))][::-1]


@op("anyone")
def message_text(hub: "Hub", caller: Caller, *, id: str) -> str:
    message = hub.record("message", id)
    assert isinstance(message, Message)
    return message.text


@op("user")
def seen(hub: "Hub", caller: Caller, *, reports: bool = False) -> None:
    hub.store.update(hub.room.info, **{"reports_seen_at" if reports else "seen_at": time.time()})
