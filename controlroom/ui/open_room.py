"""One room on a screen: its connection, its state and its panels, kept in step."""

import asyncio
from collections.abc import Sequence
from typing import Protocol

from controlroom.api.screen import PackedRecord
from controlroom.api.teams import OpenTeam
from controlroom.model.records import Agent
from controlroom.ui import words
from controlroom.ui.editor import Editor
from controlroom.ui.panels.group import PanelGroup
from controlroom.ui.review.opening import Reviews
from controlroom.ui.room.away import AwayDigest
from controlroom.ui.room.drafts import Drafts
from controlroom.ui.room.link import Link
from controlroom.ui.room.requests import HubRequests
from controlroom.ui.room.state import Outage, RoomState
from controlroom.ui.toolkit.dialog import DialogStack
from controlroom.ui.toolkit.jobs import Jobs
from controlroom.ui.visits import pane_owner
lazy from controlroom.ui.conversation.page import ConversationPage
lazy from controlroom.ui.screens.peek import PeekPage
lazy from controlroom.ui.toolkit.widget_page import WidgetPage


class RoomObserver(Protocol):
    """The screen, as a room sees it."""

    def room_replaced(self, room: OpenRoom, *, first: bool) -> None: ...
    def settings_changed(self) -> None: ...
    def needs_changed(self) -> None: ...
    def open_page(self, page: WidgetPage) -> None: ...


class OpenRoom:
    def __init__(
        self,
        link: Link,
        dialogs: DialogStack,
        jobs: Jobs,
        editor: Editor,
        observer: RoomObserver,
        *,
        team: str | None,
        notes: Sequence[str],
    ) -> None:
        self.link, self._ui, self._observer = link, dialogs.ui, observer
        self.editor = editor
        self.state = RoomState(link.project.name, team, notes)
        self.state.host = link.address.host
        self.hub = HubRequests(link, jobs, self._ui.tell)
        self.away = AwayDigest(self._ui, self.state, self.hub)
        drafts = Drafts(link.folder / "draft.txt")
        reviews = Reviews(dialogs, self.state, self.hub, observer.open_page)
        self.panels = PanelGroup(
            dialogs, self.state, self.hub, drafts, editor, self._peek, self._read, reviews
        )
        self.loaded = asyncio.Event()
        self._waiting: list[PackedRecord] = []
        self._next_team = team

    def show_team(self, team: str | None) -> None:
        """Shows one native team, or with None the whole project."""

        def opened(_: None) -> None:
            self._next_team = team
            self.link.subscribe()

        self.hub.ask(OpenTeam(name=team), then=opened)

    def hide_notices(self) -> None:
        self.state.notes = ()
        self.away.dismiss()

    def catch_up(self) -> None:
        """Applies what the hub sent. Only a redraw does this, so keys act on the room that is on screen."""
        rows, self._waiting = self._waiting, []
        if not rows:
            return
        visiting = self.state.room.info.visiting
        changes = self.state.apply(rows)
        if self.state.room.info.visiting != visiting:
            self.link.subscribe()  # what belongs on this screen has changed
        self.panels.follow(changes)
        if "info" in changes.tables:
            self._observer.settings_changed()
        if changes.tables & {"decision", "alert"}:
            self._observer.needs_changed()

    async def leave(self) -> None:
        await self.away.leave()  # its round trip also brings the answers to what was just sent
        self.panels.chat.save_draft()

    def got_snapshot(self, rows: list[PackedRecord]) -> None:
        state, first = self.state, not self.state.loaded
        if state.outage and state.team and state.team == self._next_team:
            self.hub.ask(OpenTeam(name=state.team))  # a new hub does not have it open
        self._waiting = []
        state.replace(rows, self._next_team)
        for panel in self.panels:
            panel.update(None)
        if first:
            self.loaded.set()
        self._observer.room_replaced(self, first=first)

    def got_changes(self, rows: list[PackedRecord]) -> None:
        self._waiting += rows
        self._ui.redraw_soon()

    def lost_hub(self, why: str) -> None:
        with self._ui.clock.skewed(self.link.skew):
            since = self.state.outage.since if self.state.outage else self._ui.clock.now()
        self._set_outage(Outage(why, since))

    def heard_hub_again(self) -> None:
        self._set_outage(None)

    def _set_outage(self, outage: Outage | None) -> None:
        self.state.outage = outage
        self.panels.decisions.stale = True
        self._observer.needs_changed()
        self._ui.redraw_soon()

    def _read(self, agent: Agent) -> None:
        open_page = self._observer.open_page
        open_page(ConversationPage(self._ui, self.state, self.hub, open_page, agent.key))

    def _peek(self, agent: Agent) -> None:
        key = pane_owner(self.state.room, agent).key
        self._observer.open_page(PeekPage(self._ui, self.hub, key, words.who(self.state.room, key)))
