"""One screen's state: its copy of the room, which panel is active, and what is open over it."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Coroutine, Mapping, Sequence
from typing import Any

from controlroom.errors import Refused
from controlroom.model.records import Decision, Info, Record, unpack
from controlroom.model.room import Room
from controlroom.model.views import chat_target, in_scope
from controlroom.ui import theme
from controlroom.ui.actions import PANELS, Action, Keymap
from controlroom.ui.attention import Attention
from controlroom.ui.away import Away
from controlroom.ui.clock import Clock
from controlroom.ui.dialogs.base import Dialog, Prompt
from controlroom.ui.keyboard import Keyboard
from controlroom.ui.lines import Span, brief
from controlroom.ui.link import Link, Row
from controlroom.ui.outside import Outside
from controlroom.ui.panels.agents import Agents
from controlroom.ui.panels.base import Panel
from controlroom.ui.panels.chat import Chat
from controlroom.ui.panels.coordinator import Coordinator
from controlroom.ui.panels.decisions import Decisions
from controlroom.ui.panels.inbox import Inbox
from controlroom.ui.panels.stream import Stream
from controlroom.ui.panels.tasks import Tasks
from controlroom.ui.tasklist import TaskList
from controlroom.ui.view import View
from controlroom.ui.widgets import TextBox
lazy from controlroom.ui.app import ControlRoom

FLASH_SECONDS = 5.0
CLOSED_KEPT = 50


class Desk:
    def __init__(self, app: ControlRoom, link: Link, team: str | None, read_only: bool) -> None:
        self.app, self.link, self.team, self.read_only = app, link, team, read_only
        self.room = Room()
        self.chat_target: str | None = None
        self.has_room = asyncio.Event()
        self.offline = ""  # why there is no hub
        self.last_closed: dict[str, Decision] = {}
        self.unsent: dict[str, str] = {}  # text that was refused, by its prompt's name
        self.notes: Sequence[str] = ()  # from `up`, shown until the user hides them
        self.flash: Span | None = None
        self.clock = Clock()
        self.keymap = Keymap()
        self.theme = theme.load("dark")
        self.composer, self.prompt = TextBox("composer"), TextBox("prompt")
        self.task_list = TaskList()
        self.chat, self.coordinator = Chat(self), Coordinator(self)
        # Tasks come first, since Decisions and Agents read the task list that it keeps current.
        made = (Tasks(self), Decisions(self), Agents(self), self.chat, self.coordinator, Inbox(self))
        self.panels: dict[str, Panel] = {panel.name: panel for panel in made}
        self.panel: Panel = self.panels["decisions"]
        self.zoomed = False
        self.dialogs: list[Dialog] = []
        self.keyboard, self.outside = Keyboard(self), Outside(self)
        self.attention, self.away = Attention(self), Away(self)
        self._changes: list[Row] = []
        self._running: set[asyncio.Task[None]] = set()
        self._next_team = team
        self._flash_timer: asyncio.TimerHandle | None = None

    @property
    def loaded(self) -> bool:
        return self.has_room.is_set()

    @property
    def front(self) -> View:
        return self.dialogs[-1] if self.dialogs else self.panel

    @property
    def box(self) -> TextBox | None:
        """The text box that keys go to."""
        return (self.prompt if self.dialogs else self.composer) if self.front.typing else None

    def may(self, action: Action) -> bool:
        return not (self.read_only and action.writes)

    async def follow(self) -> None:
        try:
            await self.link.follow(self)
        except Refused as error:
            self.app.exit(str(error))

    def show_team(self, team: str | None) -> None:
        """Shows one native team, or with None the whole project."""

        def opened(_: None) -> None:
            self._next_team = team
            self.link.subscribe()

        self.call("open_team", {"name": team}, then=opened)

    def got_snapshot(self, rows: list[Row]) -> None:
        before, first = self.room.info, not self.loaded
        if self.team != self._next_team:
            self.team, self.chat_target = self._next_team, None
            self.attention.forget()
        elif self.team and self.offline:
            self.call("open_team", {"name": self.team})
        whole = Room(unpack(table, data) for table, _, data in rows)
        self.room = Room(r for r in whole.records() if in_scope(whole, self.team, r))
        self.offline, self._changes = "", []
        self._configure(before)
        for panel in self.panels.values():
            panel.update(None)
        if first:
            self.has_room.set()
            self.activate("chat" if self.app.starts_in_chat else "decisions")
            self.panel.unsettle()
            self.away.opened()
        self.attention.review()
        self.app.redraw(everything=True)

    def got_changes(self, rows: list[Row]) -> None:
        self._changes += rows
        self.redraw_soon()

    def lost_hub(self, why: str) -> None:
        self.offline = why
        self.redraw_soon()

    def catch_up(self) -> None:
        """Applies what the hub sent. Only a redraw does this, so keys act on the room that is on screen."""
        rows, self._changes = self._changes, []
        if not rows:
            return
        before = self.room.info
        changed: list[Record] = []
        for table, key, data in rows:
            if data is None:
                self.room.drop(table, key)
                continue
            if not in_scope(self.room, self.team, record := unpack(table, data)):
                continue
            changed.append(record)
            self.room.put(record)
            if isinstance(record, Decision) and not record.open:
                self.last_closed = dict([*self.last_closed.items(), (key, record)][-CLOSED_KEPT:])
        self._configure(before)
        if self.room.info.visiting != before.visiting:
            self.link.subscribe()  # what belongs on this screen has changed
        tables = {row[0] for row in rows}
        dropped = any(data is None and table != "entry" for table, _, data in rows)
        for panel in self.panels.values():
            if panel.watches & tables:
                panel.update(None if dropped and not isinstance(panel, Stream) else changed)
        if tables & {"decision", "alert"}:
            self.attention.review()

    def activate(self, name: str, *, typing: bool = True) -> None:
        self.panel.stale, self.chat.typing = True, False
        self.panel = self.panels[name]
        self.panel.stale = self.panels["decisions"].stale = True
        self.chat.typing = typing and self.panel is self.chat and self.chat.writable

    def step(self, by: int) -> None:
        self.activate(PANELS[(PANELS.index(self.panel.name) + by) % len(PANELS)])

    def open(self, dialog: Dialog) -> None:
        self.dialogs.append(dialog)
        self.panel.stale = True
        if isinstance(dialog, Prompt):
            dialog.text = self.unsent.pop(dialog.name, dialog.text)
        if dialog.typing:
            self.prompt.set(dialog.text if isinstance(dialog, Prompt) else "")

    def close(self, dialog: Dialog) -> None:
        if dialog in self.dialogs:
            self.dialogs.remove(dialog)
            self.panel.stale = True

    def tell(self, text: str, role: str = "good") -> None:
        """Shows a line in place of the footer, until the next key or for a few seconds."""
        self.flash = (brief(text, 600), role)
        if self._flash_timer:
            self._flash_timer.cancel()
        self._flash_timer = asyncio.get_running_loop().call_later(
            FLASH_SECONDS + len(text) / 30, self._unflash
        )
        self.redraw_soon()

    def complain(self, text: str) -> None:
        self.tell(text, "warn")

    def copy(self, text: str) -> None:
        self.start(self.outside.copy(text))

    def call(
        self,
        op: str,
        args: Mapping[str, Any],
        *,
        done: str = "",
        then: Callable[[Any], None] | None = None,
        failed: Callable[[], None] | None = None,
    ) -> None:
        """Asks the hub without waiting. A refusal is shown to the user."""

        async def ask() -> None:
            result = await self.link.call(op, **args)
            if done:
                self.tell(done)
            if then:
                then(result)

        self.start(ask(), failed=failed)

    def start(
        self, work: Coroutine[Any, Any, None], failed: Callable[[], None] | None = None
    ) -> asyncio.Task[None]:
        def finished(task: asyncio.Task[None]) -> None:
            self._running.discard(task)
            error = None if task.cancelled() else task.exception()
            if isinstance(error, Refused):
                self.complain(str(error))
                if failed:
                    failed()
            elif error:
                self.app.crash(error)
            self.redraw_soon()

        task = asyncio.create_task(work, eager_start=False)  # Textual would run its start inside this call
        self._running.add(task)
        task.add_done_callback(finished)
        return task

    def redraw_soon(self) -> None:
        self.app.redraw_soon()

    def use_theme(self, name: str) -> None:
        self.theme = theme.load(name)
        self.app.use_theme(self.theme)

    async def shut(self) -> None:
        await self.away.leave()  # its round trip also brings the answers to what was just sent
        await self.outside.leave()
        await self.attention.leave()
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    def _unflash(self) -> None:
        self.flash = None
        self.redraw_soon()

    def _configure(self, before: Info) -> None:
        info = self.room.info
        if self.chat_target not in self.room.agents or (info.chat and not self.team):  # never by itself
            self.chat_target = chat_target(self.room, self.team)
        if info.theme != before.theme:
            self.use_theme(info.theme)
        if info.keys != before.keys:
            self.keymap = Keymap(info.keys)
            if self.keymap.problems:
                self.complain(f"controlroom.toml: {'; '.join(self.keymap.problems)}")
