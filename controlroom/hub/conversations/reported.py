"""The conversation of an agent whose CLI keeps no record: its mail, and what it reported."""

import heapq
import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import dropwhile, islice

from controlroom.api.conversations import Page, ReadConversation, Step, holds, new_step
from controlroom.hub.storage.store import Store
from controlroom.model.records import Agent, Entry, Message, name_of

ITEMS_SEARCHED = 1000  # for one page

Place = tuple[float, str]  # just before the item of that time and key


@dataclass
class ReportedConversations:
    store: Store
    started_at: float  # of this hub

    def read(self, agent: Agent, request: ReadConversation) -> Page:
        self.store.flush()
        forwards = request.after is not None
        given = request.after if forwards else request.before
        origin = _parsed(given) if given else None
        items = self._items(agent, origin, forwards=forwards)
        looked_at: list[Message | Entry] = []
        steps: list[Step] = []
        unfinished: Place | None = None
        for item in islice(items, ITEMS_SEARCHED):
            if self._is_being_written(agent, item):  # a reader must come back for it, so it ends the page
                unfinished = _place(item)
                if forwards:
                    break
                looked_at, steps = [], []
                continue
            looked_at.append(item)
            if holds(step := _step(item), request.query):
                steps.append(step)
            if len(steps) >= request.limit:
                break
        ran_out = next(items, None) is None
        if forwards:
            newer = _after(looked_at[-1]) if looked_at else origin
            older, at_end = origin, ran_out or unfinished is not None
        else:
            newer = origin or unfinished or (_after(looked_at[0]) if looked_at else None)
            older, at_end = None if ran_out or not looked_at else _place(looked_at[-1]), origin is None
        return {
            "conversation": agent.key,
            "steps": steps if forwards else steps[::-1],
            "older": json.dumps(older) if older else None,
            "newer": json.dumps(newer) if newer else "",
            "at_end": at_end,
        }

    def _items(self, agent: Agent, origin: Place | None, *, forwards: bool) -> Iterator[Message | Entry]:
        scan = self.store.journal.scan
        beyond = (origin[0], "") if origin and forwards else origin
        merged = heapq.merge(
            scan("entry", one=agent.key, newest_first=not forwards, beyond=beyond),
            scan("message", other=agent.key, newest_first=not forwards, beyond=beyond),
            key=lambda item: (item.time, item.key),
            reverse=not forwards,
        )
        items = (item for item in merged if isinstance(item, Message | Entry))
        return dropwhile(lambda item: _place(item) < origin, items) if origin and forwards else items

    def _is_being_written(self, agent: Agent, item: Message | Entry) -> bool:
        """Prose that was cut off by the end of its program, or of a hub, stays marked as streaming."""
        in_this_run = agent.live and item.time >= max(agent.launched_at, self.started_at)
        return isinstance(item, Entry) and item.streaming and in_this_run


def _step(item: Message | Entry) -> Step:
    if isinstance(item, Message):
        step = new_step("told", item.text, item.time, by=name_of(item.sender))
    else:
        step = new_step(item.kind, item.text, item.time)
    step["id"], step["place"] = item.key, json.dumps(_place(item))
    return step


def _place(item: Message | Entry) -> Place:
    return item.time, item.key


def _after(item: Message | Entry) -> Place:
    return item.time, f"{item.key}\x01"


def _parsed(place: str) -> Place:
    when, key = json.loads(place)
    return when, key
