"""The Textual app, which only wires: the terminal, the pages, the keys and the room."""

import asyncio
import gc
import os
import signal
from collections.abc import Sequence
from contextlib import suppress

from textual import events
from textual.app import App

from controlroom.errors import Refused
from controlroom.host import user_config
from controlroom.host.paths import CONFIG_NAME
from controlroom.host.user_config import UserConfig
from controlroom.model.records import Info
from controlroom.model.text import plain
from controlroom.ui import actions, clipboard
from controlroom.ui.commands import ScreenCommands
from controlroom.ui.editor import Editor, FarEditor
from controlroom.ui.keyboard import Keyboard
from controlroom.ui.machines import strip
from controlroom.ui.machines.all_decisions import AllDecisions
from controlroom.ui.machines.commands import MachineCommands
from controlroom.ui.machines.neighbours import Neighbours
from controlroom.ui.machines.room_set import RoomSet
from controlroom.ui.mouse import Mouse
from controlroom.ui.notifications import Notifications
from controlroom.ui.open_room import OpenRoom
from controlroom.ui.results import ResultCommands
from controlroom.ui.room.link import Link, NoLink
from controlroom.ui.room_commands import RoomCommands
from controlroom.ui.runner import ActionRunner
from controlroom.ui.screens import header, layout
from controlroom.ui.screens.overview import Overview
from controlroom.ui.task_commands import TaskCommands
from controlroom.ui.toolkit import internals, theme
from controlroom.ui.toolkit.clock import Clock
from controlroom.ui.toolkit.context import ViewContext
from controlroom.ui.toolkit.dialog import DialogStack
from controlroom.ui.toolkit.frames import FrameTimer
from controlroom.ui.toolkit.jobs import Jobs
from controlroom.ui.toolkit.keys import KeyRefused
from controlroom.ui.toolkit.lines import Line
from controlroom.ui.toolkit.terminal import Terminal
from controlroom.ui.toolkit.widget_page import PageStack, WidgetPage
from controlroom.ui.visits import PaneVisits
lazy from controlroom.ui.machines.machine import FarMachine

SNAPSHOT_SECONDS = 0.4  # how long the first frame waits for the room, so that it is painted once


class ControlRoom(App[str]):
    """Exits with the reason if the hub will not serve it."""

    CSS_PATH = theme.STYLES / "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = None
    ALLOW_SELECT = False

    def __init__(
        self,
        link: Link,
        *,
        team: str | None = None,
        read_only: bool = False,
        notes: Sequence[str] = (),
        clock: Clock | None = None,
        settings: UserConfig | None = None,
        machines: Sequence[FarMachine] = (),
        every_room: bool = False,
    ) -> None:
        """`link` leads to the room that the panels show first, and `machines` to the user's other hosts."""
        super().__init__(driver_class=internals.Driver, ansi_color="NO_COLOR" in os.environ or None)
        self.animation_level = "none"
        clock = clock or Clock()
        self.frames = FrameTimer(
            clock, lambda: self.call_next(self.redraw), lambda: self.call_next(self.tick)
        )
        self.jobs = Jobs(self._job_finished)
        self.terminal = Terminal(self, taken_back=self.needs_changed)
        self.ui = ViewContext(
            actions.keymap(), clock, read_only=read_only, copy=self._copy, redraw_soon=self.frames.soon
        )
        self._dialogs = dialogs = DialogStack(self.ui)
        self._every_room, self._settings = every_room, settings or UserConfig()

        room = self._open_room(link, team, notes)
        self.rooms = RoomSet(
            room, machines, self._open_shared, self.jobs, self._rooms_changed, read_only=read_only
        )
        self._all_decisions = AllDecisions(dialogs, self.rooms)
        if every_room:
            room.panels.share_decisions(self._all_decisions)
        self._neighbours = Neighbours(self.frames.soon)
        self._entered: set[OpenRoom] = set()
        self.overview = Overview(dialogs, room.panels, room.hide_notices)
        self.pages = PageStack(self.overview)
        self.notifications = Notifications(
            lambda: [room.state for room in self.rooms], self.terminal, clock, self.jobs
        )
        self.visits = PaneVisits(self.pages, lambda: self.rooms.about, self.terminal, self.jobs)

        self._runner = ActionRunner(self.pages)
        self._commands: dict[OpenRoom, Sequence[object]] = {}
        self.keyboard = Keyboard(self.ui, self.pages, self._runner)
        self._wire(room)
        self._configured_theme = self.ui.theme.name  # the palette's choice lasts until the config's changes
        self._use_theme()

    @property
    def room(self) -> OpenRoom:
        """The one in the panels."""
        return self.rooms.current

    def get_default_screen(self) -> Overview:
        return self.overview

    async def on_load(self) -> None:
        """Lays the room out before anything is mounted, so that the first frame is the useful one."""
        self.settings_changed()
        if self._every_room:
            self.room.panels.activate("decisions")
            self.rooms.follow(self.room)
        else:
            self.jobs.start(self._follow())
        if self.room.state.host and self.room.state.team:
            self.room.show_team(self.room.state.team)
        if not isinstance(self.room.link, NoLink):
            with suppress(TimeoutError):
                await asyncio.wait_for(self.room.loaded.wait(), SNAPSHOT_SECONDS)
        self._use_theme()
        self.overview.paint(*self.size, self._header)

    def on_mount(self) -> None:
        self.room.panels.chat.load_draft()
        self.call_after_refresh(self._begin)

    async def on_unmount(self) -> None:
        self.ui.in_sight = self.terminal.open = False
        await asyncio.gather(*(room.leave() for room in self.rooms))
        await self.visits.unbind()
        await self.notifications.leave()
        await self.jobs.cancel()

    def on_resize(self) -> None:
        self.room.panels.make_stale()
        self.call_next(self.redraw)

    def on_text_area_changed(self) -> None:
        self.redraw()

    async def on_event(self, event: events.Event) -> None:
        """Takes the user's input ahead of Textual, which would queue it for widgets that may have left."""
        if not isinstance(event, events.InputEvent | events.Paste) or event.is_forwarded:
            await super().on_event(event)
            return
        try:
            await self._take_input(event)
        except (Refused, KeyRefused) as error:
            self.ui.complain(str(error))
        await self.pages.settle()
        if not self.pages.top.keeps_keys:
            self.rooms.about = self.room
        self.app_focus = True
        self.room.away.touched(reading_reports=self.room.panels.reading_reports)
        self.visits.user_is_here()
        self.redraw()

    def redraw(self) -> None:
        self.frames.draw(self._paint)

    def tick(self) -> None:
        self.room.panels.agents.stale = self.room.panels.decisions.stale = True
        self.redraw()

    def room_replaced(self, room: OpenRoom, *, first: bool) -> None:
        self.settings_changed()
        if isinstance(self.room.link, NoLink) and self.ui.in_sight:
            self._turn_to(room)
        elif first and room is self.room:
            self._enter(room)
            panels = room.panels
            chat_is_main = panels.chat.writable and self.size.width >= layout.NARROW
            chat_says_what_to_do = not room.state.room.agents
            if not self._every_room:
                panels.activate("chat" if chat_is_main or chat_says_what_to_do else "decisions")
            panels.active.unsettle()
        self.needs_changed()
        room.panels.make_stale()
        if room is self.room:
            self.redraw()
        else:
            self.frames.soon()

    def settings_changed(self) -> None:
        """With all rooms only the user's own hold, since a key must not change its meaning with the room."""
        info = Info() if self._every_room else self.room.state.room.info
        name = info.theme if info.theme_is_set or info.theme != Info().theme else self._settings.theme
        if name != self._configured_theme:
            self._configured_theme, self.ui.theme = name, theme.load(name)
        keys = self._settings.keys | info.keys
        if keys != self.ui.keymap.rebound:
            self.ui.keymap = actions.keymap(keys)
            if self.ui.keymap.problems:
                file = user_config.location() if actions.keymap(self._settings.keys).problems else CONFIG_NAME
                self.ui.complain(f"{file}: {'; '.join(self.ui.keymap.problems)}")
        for machine in self.rooms.machines.values():
            machine.remedy = f"{self.ui.keymap.key('sign_in')} signs in"

    def needs_changed(self) -> None:
        self.notifications.review()

    def open_page(self, page: WidgetPage) -> None:
        self.pages.push(page)

    def _open_room(self, link: Link, team: str | None = None, notes: Sequence[str] = ()) -> OpenRoom:
        host = link.address.host
        editor = FarEditor(self.terminal, self.jobs, host) if host else Editor(self.terminal, self.jobs)
        return OpenRoom(link, self._dialogs, self.jobs, editor, self, team=team, notes=notes)

    def _open_shared(self, link: Link) -> OpenRoom:
        room = self._open_room(link)
        room.panels.share_decisions(self._all_decisions)
        return room

    def _wire(self, room: OpenRoom) -> None:
        """Points the keys and the mouse at the room in the panels."""
        if room not in self._commands:
            room_commands = RoomCommands(self._dialogs, room.state, room.hub, room.away, room.show_team)
            turn_to = self._turn_to if self._every_room else None
            self._commands[room] = (
                TaskCommands(room.panels.by_name["tasks"], self.pages, self.jobs),
                ResultCommands(self.pages, lambda: self.rooms.about),
                room_commands,
                ScreenCommands(self.overview, room_commands, self._runner.run, self.exit),
                MachineCommands(self._dialogs, self.rooms, turn_to, self.terminal, self.jobs),
                self.visits,
            )
        self._runner.commands = self._commands[room]
        self.mouse = Mouse(self.ui, self.pages, room.panels, self.keyboard, self._runner)

    def _turn_to(self, room: OpenRoom) -> None:
        panel = self.room.panels.active.name
        self.rooms.current = self.rooms.about = room
        self.overview.turn_to(room.panels, room.hide_notices)
        room.panels.activate(panel, typing=False)
        if panel != "decisions":
            room.panels.active.unsettle()
        self._wire(room)
        self._enter(room)

    def _enter(self, room: OpenRoom) -> None:
        """A room's digest is for when the user first looks at it."""
        if room.state.loaded and room not in self._entered:
            self._entered.add(room)
            with self.ui.clock.skewed(room.link.skew):
                room.away.opened()

    def _rooms_changed(self) -> None:
        if self._every_room:
            self._all_decisions.update(None)
        self.needs_changed()
        self.frames.soon()

    async def _take_input(self, event: events.Event) -> None:
        match event:
            case events.Key():
                self.mouse.forget_click()
                await self.keyboard.press(event)
            case events.Paste():
                self.keyboard.paste(event.text)
            case events.MouseDown() if not self.mouse.begin_click(event.screen_x, event.screen_y):
                pass
            case events.MouseEvent() if self.mouse.over_widgets:
                await super().on_event(event)
            case events.MouseDown(button=1):
                await self.mouse.click(event.screen_x, event.screen_y)
            case events.MouseScrollDown():
                self.mouse.wheel(event.screen_x, event.screen_y, 1)
            case events.MouseScrollUp():
                self.mouse.wheel(event.screen_x, event.screen_y, -1)

    async def _follow(self) -> None:
        try:
            await self.room.link.follow(self.room, read_only=self.ui.read_only)
        except Refused as error:
            self.exit(str(error))

    def _begin(self) -> None:
        """The streams come after the first frame, since their Markdown takes a while to load."""
        self.ui.in_sight = self.terminal.open = True
        self.room.panels.active.unsettle()
        self.room.panels.make_stale()
        self.redraw()
        self.needs_changed()
        if self._every_room:
            self.rooms.watch()
        else:
            self.jobs.start(self._neighbours.watch(None if self.room.state.host else self.room.link.project))
        if self.terminal.is_real:
            gc.freeze()
            gc.enable()
            self.app_resume_signal.subscribe(self, lambda _: self.screen.refresh(layout=True))
            for number in (signal.SIGHUP, signal.SIGTERM):
                if signal.getsignal(number) == signal.SIG_DFL:
                    asyncio.get_running_loop().add_signal_handler(number, self._end, number)

    def _end(self, number: int) -> None:
        """Leaves as `q` does, with the draft saved and the terminal put back, if that is ours just now."""
        asyncio.get_running_loop().remove_signal_handler(number)
        for room in self.rooms:
            room.panels.chat.save_draft()
        if self.terminal.lent:
            signal.raise_signal(number)
        self.exit()

    def _paint(self) -> None:
        if not self.ui.in_sight:
            return
        for room in self.rooms:
            room.catch_up()
        self.ui.clock.set_skew(self.rooms.about.link.skew)
        self._use_theme()
        page = self.pages.top
        page.paint(*self.size, self._header)
        if self.app_focus:
            page.show_cursor()

    def _header(self, width: int, height: int) -> list[Line]:
        state = self.room.state
        lines = [header.status_line(self.ui, self.rooms.about.state, self.overview.zoomed, width)]
        if self._every_room:
            lines += strip.room_rows(
                self.ui, self.rooms, width, max(1, height // 8), hints=not self.pages.top.keeps_keys
            )
        lines += strip.trouble_rows(self.rooms, width)[: height // 4]
        lines += strip.neighbour_rows(self._neighbours.rooms, width)
        if banner := self.room.away.banner:
            lines.append(banner)
        if state.room.info.config_changed and not self.ui.read_only:
            lines.append(header.config_line(self.ui.keymap.key("start_room"), width))
        return lines + header.note_lines(state.notes, self.ui.keymap.key("back"), width, height // 4)

    def _use_theme(self) -> None:
        if self.theme != self.ui.theme.name:
            self.register_theme(self.ui.theme.for_textual())
            self.theme = self.ui.theme.name
            self.room.panels.make_stale()

    def _copy(self, text: str) -> None:
        async def copy(text: str) -> None:
            await clipboard.copy(self.terminal, text)
            self.ui.tell(f"Copied {len(text):,} characters")

        self.jobs.start(copy(plain(text)))

    def _job_finished(self, error: BaseException | None) -> None:
        def crash(error: BaseException) -> None:
            raise error

        if isinstance(error, Refused | KeyRefused):
            self.ui.complain(str(error))
        elif error:
            self.call_next(crash, error)
        self.frames.soon()
