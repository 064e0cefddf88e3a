"""Operations that only screens need."""

import heapq
import time
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import Any, Literal

from controlroom.hub.callers import Caller
from controlroom.hub.journal import Dated
from controlroom.hub.ops import op
from controlroom.hub.store import Row, row_of
from controlroom.model import news
from controlroom.model.records import Decision, Message, name_of
from controlroom.model.room import Room
from controlroom.model.views import belongs, chat_target, coordinator_of, in_scope, parties
lazy from controlroom.hub.core import Hub


@op("anyone")
def subscribe(hub: Hub, caller: Caller) -> dict[str, Any]:
    """The room as it is. Changes follow on the same connection."""
    return {"records": [row_of(record) for record in hub.room.records()]}


@op("anyone", checked=False)
def history(
    hub: Hub,
    caller: Caller,
    *,
    view: Literal["chat", "coordinator", "inbox", "decisions"],
    before: tuple[float, str] | None = None,
    limit: int = 100,
    query: str = "",
    agent: str | None = None,
    team: str | None = None,
    chat: str | None = None,
) -> list[Row]:
    """One page of a stream, oldest first. `chat` is whom the screen that asks is talking to."""
    hub.store.flush()
    room = hub.room
    chat = chat or chat_target(room, team)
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
            and in_scope(room, team, item)
        )

    merged = heapq.merge(*scans, key=lambda item: (item.time, item.key), reverse=True)
    return [row_of(item) for item in islice(filter(shown, merged), max(0, min(limit, 2000)))][::-1]


@op("anyone")
def message_text(hub: Hub, caller: Caller, *, id: str) -> str:
    message = hub.record("message", id)
    assert isinstance(message, Message)
    return message.text


@op("anyone")
def thread(hub: Hub, caller: Caller, *, id: str) -> list[Row]:
    """A message with the request that it answers and all replies to that, oldest first."""
    hub.store.flush()
    first = hub.record("message", id)
    assert isinstance(first, Message)
    found = {first.id: first}
    while (
        isinstance(earlier := hub.get("message", first.reply_to or ""), Message) and earlier.id not in found
    ):
        first = found[earlier.id] = earlier
    scans = (
        hub.store.journal.scan("message", newest_first=False, beyond=(first.time, ""), one=one, other=other)
        for one, other in ((first.to, first.sender), (first.sender, first.to))
    )
    for later in heapq.merge(*scans, key=lambda item: item.time):
        if isinstance(later, Message) and later.reply_to in found:
            found[later.id] = later
    return [row_of(message) for message in sorted(found.values(), key=lambda message: message.time)]


@op("anyone", checked=False)
def digest(hub: Hub, caller: Caller, *, since: float, team: str | None = None) -> dict[str, list[str]]:
    """What finished and what failed since then, and what waits now, in a line each."""
    hub.store.flush()
    room = Room(record for record in hub.room.records() if in_scope(hub.room, team, record))
    ended = sorted(
        (task for task in room.tasks.values() if (task.finished_at or 0) > since),
        key=lambda task: -(task.finished_at or 0),
    )

    def tasks(status: str) -> list[str]:
        return [
            " · ".join(filter(None, (f"#{task.id} {task.subject}", name_of(task.owner or ""), task.reason)))
            for task in ended
            if task.status == status
        ]

    died = [
        f"{a.name} died: {a.why}".removesuffix(": ")
        for a in room.agents.values()
        if a.status == "dead" and a.since > since
    ]
    lost = [
        f"A message to {name_of(m.to)} was not delivered: {m.why or m.summary}"
        for m in takewhile(lambda m: m.time > since, hub.store.journal.scan("message"))
        if isinstance(m, Message) and m.state == "failed" and in_scope(room, team, m)
    ]
    return {
        "finished": tasks("completed"),
        "failed": tasks("failed") + died + lost,
        "waiting": list(news.calls(room).values()),
    }


@op("user", checked=False)
def seen(hub: Hub, caller: Caller, *, reports: bool = False) -> None:
    hub.store.update(hub.room.info, **{"reports_seen_at" if reports else "seen_at": time.time()})
