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
from controlroom.model.text import plain
from controlroom.ui import actions, clipboard
from controlroom.ui.commands import ScreenCommands
from controlroom.ui.editor import Editor
from controlroom.ui.keyboard import Keyboard
from controlroom.ui.mouse import Mouse
from controlroom.ui.notifications import Notifications
from controlroom.ui.open_room import OpenRoom
from controlroom.ui.results import ResultCommands
from controlroom.ui.room.link import Link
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
    ) -> None:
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
        dialogs = DialogStack(self.ui)

        editor = Editor(self.terminal, self.jobs)
        room = OpenRoom(link, dialogs, self.jobs, editor, self, team=team, notes=notes)
        self.room = room
        self.overview = Overview(dialogs, room.panels, room.hide_notices)
        self.pages = PageStack(self.overview)
        self.notifications = Notifications(room.state, self.terminal, clock, self.jobs)
        self.visits = PaneVisits(self.pages, room.state, room.hub, self.terminal, self.jobs)

        runner = ActionRunner(self.pages)
        room_commands = RoomCommands(dialogs, room.state, room.hub, room.away, room.show_team)
        screen_commands = ScreenCommands(self.overview, room_commands, runner.run, self.exit)
        task_commands = TaskCommands(room.panels.by_name["tasks"], self.pages, self.jobs)
        results = ResultCommands(self.pages, room.hub, editor)
        runner.commands = (task_commands, results, room_commands, screen_commands, self.visits)
        self.keyboard = Keyboard(self.ui, self.pages, runner)
        self.mouse = Mouse(self.ui, self.pages, room.panels, self.keyboard, runner)
        self._configured_theme = self.ui.theme.name  # the palette's choice lasts until the config's changes
        self._use_theme()

    def get_default_screen(self) -> Overview:
        return self.overview

    async def on_load(self) -> None:
        """Lays the room out before anything is mounted, so that the first frame is the useful one."""
        self.jobs.start(self._follow())
        with suppress(TimeoutError):
            await asyncio.wait_for(self.room.loaded.wait(), SNAPSHOT_SECONDS)
        self._use_theme()
        self.overview.paint(*self.size, self._header)

    def on_mount(self) -> None:
        self.room.panels.chat.load_draft()
        self.call_after_refresh(self._begin)

    async def on_unmount(self) -> None:
        self.ui.in_sight = self.terminal.open = False
        await self.room.leave()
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
        self.app_focus = True
        self.room.away.touched(reading_reports=self.room.panels.reading_reports)
        self.visits.user_is_here()
        self.redraw()

    def redraw(self) -> None:
        self.frames.draw(self._paint)

    def tick(self) -> None:
        self.room.panels.agents.stale = self.room.panels.decisions.stale = True
        self.redraw()

    def room_replaced(self, *, first: bool) -> None:
        panels = self.room.panels
        self.settings_changed()
        if first:
            chat_is_main = panels.chat.writable and self.size.width >= layout.NARROW
            chat_says_what_to_do = not self.room.state.room.agents
            panels.activate("chat" if chat_is_main or chat_says_what_to_do else "decisions")
            panels.active.unsettle()
        self.needs_changed()
        panels.make_stale()
        self.redraw()

    def settings_changed(self) -> None:
        info = self.room.state.room.info
        if info.theme != self._configured_theme:
            self._configured_theme, self.ui.theme = info.theme, theme.load(info.theme)
        if info.keys != self.ui.keymap.rebound:
            self.ui.keymap = actions.keymap(info.keys)
            if self.ui.keymap.problems:
                self.ui.complain(f"controlroom.toml: {'; '.join(self.ui.keymap.problems)}")

    def needs_changed(self) -> None:
        self.notifications.review()

    def open_page(self, page: WidgetPage) -> None:
        self.pages.push(page)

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
        self.room.panels.chat.save_draft()
        if self.terminal.lent:
            signal.raise_signal(number)
        self.exit()

    def _paint(self) -> None:
        if not self.ui.in_sight:
            return
        self.room.catch_up()
        self._use_theme()
        page = self.pages.top
        page.paint(*self.size, self._header)
        if self.app_focus:
            page.show_cursor()

    def _header(self, width: int, height: int) -> list[Line]:
        state = self.room.state
        lines = [header.status_line(self.ui, state, self.overview.zoomed, width)]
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
