"""The six panels of one room, and which of them the user is in."""

from collections.abc import Callable, Iterator

from controlroom.model.records import Agent
from controlroom.ui.actions import PANELS
from controlroom.ui.editor import Editor
from controlroom.ui.panels.agents import Agents
from controlroom.ui.panels.base import Panel
from controlroom.ui.panels.chat import Chat
from controlroom.ui.panels.coordinator import Coordinator
from controlroom.ui.panels.decisions import Decisions
from controlroom.ui.panels.inbox import Inbox
from controlroom.ui.panels.stream import Stream
from controlroom.ui.panels.tasks import Tasks
from controlroom.ui.review.opening import Reviews
from controlroom.ui.room.drafts import Drafts
from controlroom.ui.room.requests import HubRequests
from controlroom.ui.room.state import Changes, RoomState
from controlroom.ui.toolkit.dialog import DialogStack


class PanelGroup:
    def __init__(
        self,
        dialogs: DialogStack,
        state: RoomState,
        hub: HubRequests,
        drafts: Drafts,
        editor: Editor,
        peek: Callable[[Agent], None],
        read: Callable[[Agent], None],
        reviews: Reviews,
    ) -> None:
        self.chat = Chat(dialogs, state, hub, drafts, editor)
        self.own_decisions = Decisions(dialogs, state, hub, reviews, user_types=lambda: self.chat.typing)
        self.decisions: Panel = self.own_decisions
        self.agents = Agents(dialogs, state, hub, peek, read)
        self.coordinator = Coordinator(dialogs, state, hub)
        tasks, inbox = Tasks(dialogs, state, hub, reviews), Inbox(dialogs, state, hub)
        panels = (self.chat, self.decisions, self.agents, tasks, self.coordinator, inbox)
        self.by_name: dict[str, Panel] = {panel.name: panel for panel in panels}
        self.active: Panel = self.decisions
        self.active.active = True

    def __iter__(self) -> Iterator[Panel]:
        return iter(self.by_name.values())

    @property
    def reading_reports(self) -> bool:
        return self.coordinator.active and self.coordinator.unread() > 0

    def share_decisions(self, shared: Panel) -> None:
        """Makes panel 2 the one that holds the decisions of all rooms."""
        self.decisions = self.active = self.by_name["decisions"] = shared

    def activate(self, name: str, *, typing: bool = True) -> None:
        before, self.active = self.active, self.by_name[name]
        before.active, self.active.active = False, True
        before.stale = self.active.stale = self.decisions.stale = True
        self.chat.typing = False  # while it is set, the chat counts as writable
        self.chat.typing = typing and self.chat.active and self.chat.writable

    def step(self, by: int) -> None:
        self.activate(PANELS[(PANELS.index(self.active.name) + by) % len(PANELS)])

    def follow(self, changes: Changes) -> None:
        for panel in self:
            if panel.watches & changes.tables:
                afresh = changes.dropped and not isinstance(panel, Stream)
                panel.update(None if afresh else changes.records)

    def make_stale(self) -> None:
        for panel in self:
            panel.stale = True
