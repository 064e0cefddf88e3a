"""Operations that only screens need."""

import heapq
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, takewhile

from controlroom.api.room import Observe
from controlroom.api.screen import (
    History,
    MessageText,
    PackedRecord,
    Seen,
    Snapshot,
    Subscribe,
    Thread,
    Undelivered,
)
from controlroom.hub.callers import Caller
from controlroom.hub.storage.journal import Dated
from controlroom.hub.storage.store import Store, row_of
from controlroom.model.records import Decision, Message, name_of
from controlroom.model.states import Table
from controlroom.model.views import belongs, chat_target, coordinator_of, in_scope, is_plumbing, parties


@dataclass
class ScreenOperations:
    store: Store

    @Subscribe.handler
    def subscribe(self, caller: Caller, request: Subscribe) -> Snapshot:
        return self._snapshot()

    def _snapshot(self) -> Snapshot:
        return {"records": [row_of(record) for record in self.store.room.records()]}

    @History.handler
    def history(self, caller: Caller, request: History) -> list[PackedRecord]:
        chat = request.chat
        self.store.flush()
        room = self.store.room
        chat = chat or chat_target(room, request.team)
        coordinator = coordinator_of(room, chat)

        def scan(table: Table, one: str | None = None, other: str | None = None) -> Iterator[Dated]:
            return self.store.journal.scan(
                table, beyond=request.before, query=request.query, one=one, other=other
            )

        if request.view == "decisions":
            scans = [scan("decision")]
        elif request.view == "inbox":
            scans = [scan("message"), scan("alert")]
        elif request.view == "chat":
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
                    else request.view != "decisions" and belongs(item, request.view, chat, coordinator)
                )
                and (request.agent is None or request.agent in involved)
                and (request.plumbing or isinstance(item, Decision) or not is_plumbing(item))
                and in_scope(room, request.team, item)
            )

        merged = heapq.merge(*scans, key=lambda item: (item.time, item.key), reverse=True)
        return [row_of(item) for item in islice(filter(shown, merged), max(0, min(request.limit, 2000)))][
            ::-1
        ]

    @MessageText.handler
    def message_text(self, caller: Caller, request: MessageText) -> str:
        message = self.store.record("message", request.id)
        assert isinstance(message, Message)
        return message.text

    @Thread.handler
    def thread(self, caller: Caller, request: Thread) -> list[PackedRecord]:
        self.store.flush()
        first = self.store.record("message", request.id)
        assert isinstance(first, Message)
        found = {first.id: first}
        while (
            isinstance(earlier := self.store.get("message", first.reply_to or ""), Message)
            and earlier.id not in found
        ):
            first = found[earlier.id] = earlier
        scans = (
            self.store.journal.scan(
                "message", newest_first=False, beyond=(first.time, ""), one=one, other=other
            )
            for one, other in ((first.to, first.sender), (first.sender, first.to))
        )
        for later in heapq.merge(*scans, key=lambda item: item.time):
            if isinstance(later, Message) and later.reply_to in found:
                found[later.id] = later
        return [row_of(message) for message in sorted(found.values(), key=lambda message: message.time)]

    @Undelivered.handler
    def undelivered(self, caller: Caller, request: Undelivered) -> list[str]:
        self.store.flush()
        recent = takewhile(lambda message: message.time > request.since, self.store.journal.scan("message"))
        return [
            f"To {name_of(message.to)}: {message.why or message.summary}"
            for message in recent
            if isinstance(message, Message)
            and message.state == "failed"
            and in_scope(self.store.room, request.team, message)
        ]

    @Seen.handler
    def seen(self, caller: Caller, request: Seen) -> None:
        if request.reports:
            self.store.update(self.store.room.info, reports_seen_at=time.time())
        else:
            self.store.update(self.store.room.info, seen_at=time.time())

    @Observe.handler
    def observe(self, caller: Caller, request: Observe) -> Snapshot:
        return self._snapshot()
