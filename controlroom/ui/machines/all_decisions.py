"""Panel 2 for many rooms. A card is drawn and answered by the Decisions panel of its own room."""

from collections.abc import Callable
from typing import NamedTuple

from controlroom.model.records import Record
from controlroom.ui.machines.room_set import RoomSet
from controlroom.ui.open_room import OpenRoom
from controlroom.ui.panels.base import Panel
from controlroom.ui.panels.decisions import Decisions
from controlroom.ui.toolkit.dialog import DialogStack
from controlroom.ui.toolkit.keys import Hint
from controlroom.ui.toolkit.lines import Line, Span, wrap


class _Card(NamedTuple):
    room: OpenRoom
    id: str
    proposed: str | None

    @property
    def panel(self) -> Decisions:
        return self.room.panels.own_decisions


class AllDecisions(Panel):
    name = place = Decisions.name
    watches = Decisions.watches
    resting_mark = Decisions.resting_mark

    def __init__(self, dialogs: DialogStack, rooms: RoomSet) -> None:
        super().__init__(dialogs, rooms.current.state, rooms.current.hub)
        self._rooms = rooms
        self._cards: dict[str, _Card] = {}  # each room numbers its own decisions, so the key names the room
        self._count = 0

    def update(self, changed: list[Record] | None) -> None:
        before, self._cards, self._count = self._cards, {}, 0
        ranks = {}
        for room in self._rooms:
            panel, decisions = room.panels.own_decisions, room.state.room.decisions
            panel.filter("" if self.matches(room.state.label) else self.query)
            self._count += len(decisions)
            for id in panel.keys:
                key = f"{id} {room.link.address}"
                self._cards[key] = _Card(room, id, decisions[id].proposed)
                ranks[key] = (-panel.held_up[id], decisions[id].time - room.link.skew)
        self.set_keys(sorted(ranks, key=ranks.__getitem__))
        if self.selected in before and before[self.selected] != self._cards[self.selected]:
            self.unsettle()  # the approve key has just come to mean something else

    def heading(self) -> list[Span]:
        name = (f"Decisions ({self._count})", "bold+warn") if self._count else ("Decisions", "")
        return [name, ("all rooms", "muted")]

    def border(self) -> str:
        return "warn" if self._count else super().border()

    def placeholder(self, width: int) -> list[Line]:
        return wrap(f"Nothing matches {self.query!r}" if self.query else self.empty(), width, "muted")

    def empty(self) -> str:
        rooms = self._rooms
        heard = all(room.state.loaded and not room.state.outage for room in rooms)
        listed = all(host in rooms.known and not far.trouble for host, far in rooms.machines.items())
        return "Nothing needs you." if heard and listed else "Nothing needs you in the rooms within reach."

    def note(self) -> Line:
        if self.keys and not self.active and not self.query:
            key = self.ui.keymap.key("decisions")
            typing = self._rooms.current.panels.chat.typing
            return ((f"esc {key}" if typing else key, "key"), (" to answer", "muted"))
        return super().note()

    def wants(self, width: int) -> int:
        return sum(len(self.lines(key, width)) for key in self.keys[:20]) or 1

    def lines(self, key: str, width: int) -> list[Line]:
        card = self._cards[key]
        with self.ui.clock.skewed(card.room.link.skew):
            lines = card.panel.lines(card.id, width)
            if outage := card.room.state.outage:
                return [*lines, ((f"  as of {self.ui.clock.since(outage.since)} ago: out of reach", "bad"),)]
        return lines

    def body(self, width: int, height: int) -> list[Line]:
        rows = super().body(width, height)
        if self.selected is not None:
            card = self._cards[self.selected]
            all_rows = self.in_sight.count(self.selected) == len(self.lines(self.selected, self.width))
            card.panel.select(card.id)
            with self.ui.clock.skewed(card.room.link.skew):
                card.panel.note_drawn(self.width, all_rows=all_rows)
        return rows

    def hints(self) -> list[Hint]:
        return self._cards[self.selected].panel.hints() if self.selected else self.ui.hints("history")

    def agent(self) -> str | None:
        return self._owner(settled=False).agent()

    def do_history(self) -> None:
        self._rooms.current.panels.own_decisions.do_history()

    def do_copy(self) -> None:
        self._owner(settled=False).do_copy()

    def __getattr__(self, name: str) -> Callable[[], None]:
        """Every other action of a room's Decisions panel goes to the one whose card is selected."""
        if not (name.startswith("do_") and hasattr(Decisions, name)):
            raise AttributeError(name)
        return lambda: getattr(self._owner(settled=True), name)()

    def _owner(self, *, settled: bool) -> Decisions:
        """The panel of the selected card's room. What opens next is about that room."""
        card = self._cards[self.current(settled=settled)]
        self._rooms.about = card.room
        card.panel.select(card.id)
        return card.panel
