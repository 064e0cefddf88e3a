"""A panel that follows one of the hub's streams, and pages through its history."""

import bisect
from dataclasses import replace
from functools import partial
from typing import ClassVar

from controlroom.api.room import Dismiss
from controlroom.api.screen import History, PackedRecord
from controlroom.errors import Refused
from controlroom.model import views
from controlroom.model.records import HUB, USER, Alert, Entry, Message, Record, StreamItem
from controlroom.ui import words
from controlroom.ui.dialogs import mail
from controlroom.ui.panels.base import Panel
from controlroom.ui.room.requests import HubRequests
from controlroom.ui.room.state import RoomState, unpacked
from controlroom.ui.toolkit.dialog import DialogStack
from controlroom.ui.toolkit.keys import Hint
from controlroom.ui.toolkit.lines import Line, joined
from controlroom.ui.toolkit.picker import Choice, Picker
lazy from controlroom.api.files import FilesNamed

PAGE = 100
KEPT = 300  # items held while following
KEPT_SCROLLED = 2000
TALLEST = 70  # rows


class Stream(Panel):
    view: ClassVar[views.View]
    place = "stream"
    watches = frozenset({"message", "entry", "alert", "info", "agent"})

    def __init__(self, dialogs: DialogStack, state: RoomState, hub: HubRequests) -> None:
        super().__init__(dialogs, state, hub)
        self.following = True
        self.items: dict[str, StreamItem] = {}
        self.only: str | None = None  # the agent whose traffic alone is shown
        self.fold = False  # whether plumbing is left out, unless the user searches
        self.new = 0  # items that came while the user was scrolled up
        self._order: list[tuple[float, str, str]] = []  # time, key in its table, key here
        self._drawn: dict[str, tuple[object, list[Line]]] = {}
        self._parties: tuple[str | None, str | None] = (None, None)  # chat and coordinator
        self._generation = 0
        self._loading = self._older = self._newer = False

    def draw(self, item: StreamItem, width: int) -> list[Line]:
        raise NotImplementedError

    def item(self, key: str) -> StreamItem:
        return self.items[key]

    def arrange(self, keys: list[str]) -> list[str]:
        """The items to list, from all that are held, oldest first."""
        return keys

    def variant(self, key: str) -> object:
        """Whatever else than the item itself its lines depend on."""
        return None

    def lines(self, key: str, width: int) -> list[Line]:
        item = self.item(key)
        state = (item, width, self.ui.theme, self.variant(key))
        if key not in self._drawn or self._drawn[key][0] != state:
            if len(self._drawn) > KEPT:
                self._drawn.clear()
            self._drawn[key] = (state, self.draw(item, width))
        return self._drawn[key][1]

    def wants(self, width: int) -> int:
        return 2 * len(self.keys) or super().wants(width)

    def rows_of_latest(self, width: int) -> int:
        """The rows that its items fill, counted from the end for as far as any panel could show them."""
        rows = 0
        for key in reversed(self.keys):
            rows += len(self.lines(key, width))
            if rows >= TALLEST:
                break
        return rows

    def update(self, changed: list[Record] | None) -> None:
        chat = self.state.chat_target
        parties = (chat, views.coordinator_of(self.room, chat))
        if changed is None or parties != self._parties:
            self._parties = parties
            self.reload()
            return
        items = _stream_items(changed)
        taken = [item for item in items if self._take(item)]
        if taken or any(isinstance(item, Alert) for item in items):
            self._trim()
            self.relist()
        elif any(record.TABLE == "info" or record.key in parties for record in changed):
            self.stale = True

    def relist(self) -> None:
        self.set_keys(self.arrange([key for _, _, key in self._order]))

    def note(self) -> Line:
        only = f"only {words.who(self.room, self.only)}" if self.only else ""
        behind = f"↓ {self.new} new" if self.new else "" if self.following else "↓ more"
        end = self.ui.keymap.key("last") if behind else ""
        return joined(
            [*super().note(), (only, "badge"), (behind, "badge" if self.new else "muted"), (end, "key")], " "
        )

    def hints(self) -> list[Hint]:
        fixes = ["fix", "dismiss"] if self._on_alert else []
        return self.ui.hints(*fixes, "details", "view", "filter", "by_agent", "copy", "zoom")

    def agent(self) -> str | None:
        return next((p for p in views.parties(self.item(self.current())) if p not in (USER, HUB)), None)

    def named_files(self) -> FilesNamed:
        item = self.item(self.current())
        return FilesNamed(text=mail.text_of(item), agent=self.agent())

    def select(self, key: str) -> None:
        super().select(key)
        self.following = key == self.keys[-1]
        if self.following and self._newer:
            self.reload()
        elif self.following:
            self.new = 0
        elif self.index[key] < PAGE // 4:
            self._load_older()

    def clear_filter(self) -> bool:
        only, self.only = self.only, None
        if only and not self.query:
            self.reload()
        return super().clear_filter() or bool(only)

    def do_details(self) -> None:
        mail.show(self.dialogs, self.state, self.hub, self.item(self.current(settled=self._on_alert)))

    def do_copy(self) -> None:
        mail.copy(self.ui, self.hub, self.item(self.current()))

    def do_by_agent(self) -> None:
        def show(agent: str | None) -> None:
            self.only = agent
            self.reload()

        names = {None: "Everyone"} | {key: words.who(self.room, key) for key in self.room.agents}
        Picker(
            self.dialogs, "Whose traffic?", [Choice(name, partial(show, key)) for key, name in names.items()]
        ).open()

    def do_fix(self) -> None:
        alert = self._alert()
        if len(alert.fixes) == 1:
            mail.apply_fix(self.ui, self.hub, alert, 0)
        else:
            self.do_details()

    def do_dismiss(self) -> None:
        self.hub.ask(Dismiss(id=self._alert().id), done="Dismissed")

    @property
    def _on_alert(self) -> bool:
        return self.selected is not None and isinstance(self.item(self.selected), Alert)

    def _alert(self) -> Alert:
        item = self.item(self.current(settled=True))
        if not isinstance(item, Alert) or not item.open:
            raise Refused(f"That is for an open alert; {self.ui.keymap.key('alerts')} lists them")
        return item

    def _take(self, item: StreamItem) -> bool:
        """Adds or replaces an item that the hub just sent, if it belongs here."""
        key = f"{item.TABLE} {item.key}"
        if key not in self.items:
            if not views.belongs(item, self.view, *self._parties) or not self._wanted(item):
                return False
            if self._older and self._order and (item.time, item.key, key) < self._order[0]:
                return False
            latest = not self._order or item.time >= self._order[-1][0]
            if latest and not self.following:
                self.new += 1
            if self._newer:
                return True
        self._put(item)
        return True

    def _put(self, item: StreamItem) -> None:
        key = f"{item.TABLE} {item.key}"
        if key not in self.items:
            bisect.insort(self._order, (item.time, item.key, key))
        if isinstance(item, Message) and len(item.text) > mail.TEXT_LIMIT:
            item = replace(item, text=item.text[: mail.TEXT_LIMIT + 1])
        self.items[key] = item

    def _wanted(self, item: StreamItem) -> bool:
        if self.only and self.only not in views.parties(item):
            return False
        if self.fold and not self.query and views.is_plumbing(item):
            return False
        return not self.query or self.matches(
            mail.text_of(item), item.summary if isinstance(item, Message) else ""
        )

    def _trim(self) -> None:
        """Forgets what is farthest from the reader."""
        extra = len(self._order) - (KEPT if self.following else KEPT_SCROLLED)
        if extra <= 0:
            return
        oldest = self.following or self.index.get(self.selected or "", 0) > len(self.keys) // 2
        part = slice(extra) if oldest else slice(-extra, None)
        for _, _, key in self._order[part]:
            del self.items[key]
        del self._order[part]
        self._older, self._newer = self._older or oldest, self._newer or not oldest

    def reload(self) -> None:
        self._generation += 1
        self.items, self._order = {}, []
        self.following, self.new = True, 0
        self._loading = self._newer = False
        self._older = True
        self.relist()
        self._load_older()

    def _load_older(self) -> None:
        if self._loading or not self._older:
            return
        self._loading, generation = True, self._generation

        def add(rows: list[PackedRecord]) -> None:
            if generation == self._generation:
                self._loading, self._older = False, len(rows) >= PAGE
                for item in _stream_items(unpacked(rows)):
                    if f"{item.TABLE} {item.key}" not in self.items:  # a change may have overtaken the page
                        self._put(item)
                self._trim()
                self.relist()

        request = History(
            view=self.view,
            before=self._order[0][:2] if self._order else None,
            limit=PAGE,
            query=self.query,
            chat=self._parties[0],
            agent=self.only,
            team=self.state.team,
            plumbing=not self.fold or bool(self.query),
        )
        self.hub.ask(request, then=add)

    def placeholder(self, width: int) -> list[Line]:
        return [] if self._loading else super().placeholder(width)


def _stream_items(records: list[Record]) -> list[StreamItem]:
    return [record for record in records if isinstance(record, Message | Entry | Alert)]


def shortened(text: str) -> str:
    return (
        text
        if len(text) <= mail.TEXT_LIMIT
        else text[: mail.TEXT_LIMIT] + "\n\n… (the details hold the rest)"
    )
