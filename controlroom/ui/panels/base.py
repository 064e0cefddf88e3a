"""What the six panels have in common: a list that follows a room, and acts on it through the hub."""

from typing import ClassVar

from controlroom.model.records import Record
from controlroom.model.room import Room
from controlroom.ui.actions import PANELS
from controlroom.ui.room.requests import HubRequests
from controlroom.ui.room.state import RoomState
from controlroom.ui.toolkit.dialog import DialogStack
from controlroom.ui.toolkit.lines import Line, Span, joined, width_of
from controlroom.ui.toolkit.listing import ListView


class Panel(ListView):
    watches: ClassVar[frozenset[str]]  # the tables that it shows

    def __init__(self, dialogs: DialogStack, state: RoomState, hub: HubRequests) -> None:
        super().__init__(dialogs.ui)
        self.dialogs, self.state, self.hub = dialogs, state, hub

    @property
    def room(self) -> Room:
        return self.state.room

    def heading(self) -> list[Span]:
        """Its name, then what else its title says as far as there is room."""
        raise NotImplementedError

    def update(self, changed: list[Record] | None) -> None:
        """Follows the room. None means that anything may have changed."""
        raise NotImplementedError

    def agent(self) -> str | None:
        """The agent that the selected item is about."""
        raise NotImplementedError

    def refilter(self) -> None:
        self.update(None)

    def placeholder(self, width: int) -> list[Line]:
        return super().placeholder(width) if self.state.loaded else []

    def title(self) -> Line:
        (name, role), *rest = self.heading()
        while rest and width_of(joined([(name, role), *rest])) > self.width - 4:
            rest.pop()
        role = role or ("key" if self.active else "bold")
        return ((f"{PANELS.index(self.name) + 1} ", "accent"), *joined([(name, role), *rest]))
