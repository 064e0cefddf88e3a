"""The Textual app, which only wires: input to the desk, and the desk to the board."""

import asyncio
import gc
import math
import os
import re
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from textual import events
from textual.app import App, ComposeResult

from controlroom.errors import Refused
from controlroom.ui import layout, terminal
from controlroom.ui.board import Board
from controlroom.ui.desk import Desk
from controlroom.ui.link import Link
from controlroom.ui.theme import STYLES, Theme

FRAME_SECONDS = 1 / 100
SNAPSHOT_SECONDS = 0.4  # how long the first frame waits for the room, so that it is painted once
# A terminal with kitty's keyboard protocol reports these by themselves, ahead of the key that they go with.
_MODIFIER = re.compile(r"(.*\+)?(\w+_(shift|control|alt|super|hyper|meta|lock))")


class ControlRoom(App[str]):
    """Exits with the reason if the hub will not serve it."""

    CSS_PATH = STYLES / "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = None
    ALLOW_SELECT = False

    def __init__(
        self, link: Link, *, team: str | None = None, read_only: bool = False, notes: Sequence[str] = ()
    ) -> None:
        super().__init__(driver_class=terminal.Driver, ansi_color="NO_COLOR" in os.environ or None)
        self.desk = Desk(self, link, team, read_only)
        self.desk.notes = notes
        self.board = Board(self.desk)
        self.in_sight = self._aside = False
        self._next_frame = 0.0
        self._soon: asyncio.Handle | None = None
        self._tick: asyncio.Handle | None = None
        self.use_theme(self.desk.theme)

    @property
    def starts_in_chat(self) -> bool:
        """Where the chat is the main thing, or says what to do next."""
        desk = self.desk
        return (desk.chat.writable and self.size.width >= layout.NARROW) or not desk.room.agents

    def compose(self) -> ComposeResult:
        yield from self.board.widgets()

    async def on_load(self) -> None:
        """Lays the room out before anything is mounted, so that the first frame is the useful one."""
        self.desk.start(self.desk.follow())
        with suppress(TimeoutError):
            await asyncio.wait_for(self.desk.has_room.wait(), SNAPSHOT_SECONDS)
        self.board.paint(*self.size)

    def on_mount(self) -> None:
        self.desk.outside.load_draft()
        self.call_after_refresh(self._begin)

    def _begin(self) -> None:
        """The streams come after the first frame, since their Markdown takes a while to load."""
        self.in_sight = True
        self.desk.panel.unsettle()
        self.desk.clock.due = math.inf
        self.redraw(everything=True)
        self.desk.attention.review()
        if not self.is_headless:
            gc.freeze()
            gc.enable()
            self.app_resume_signal.subscribe(self, lambda _: self.screen.refresh(layout=True))
            for number in (signal.SIGHUP, signal.SIGTERM):
                if signal.getsignal(number) == signal.SIG_DFL:
                    asyncio.get_running_loop().add_signal_handler(number, self._end, number)

    def _end(self, number: int) -> None:
        """Leaves as `q` does, with the draft saved and the terminal put back, if that is ours just now."""
        asyncio.get_running_loop().remove_signal_handler(number)
        self.desk.outside.save_draft()
        if self._aside:
            signal.raise_signal(number)
        self.exit()

    async def on_unmount(self) -> None:
        self.in_sight = False
        await self.desk.shut()

    def on_resize(self) -> None:
        self.call_next(self.redraw, everything=True)

    def on_text_area_changed(self) -> None:
        self._fit_text_boxes()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key):
            if _MODIFIER.fullmatch(event.key):
                return
            await self.desk.keyboard.press(event)
            self._after_input()
        elif isinstance(event, events.Paste):
            self.desk.keyboard.paste(event.text)
            self._after_input()
        elif isinstance(event, events.MouseDown) and event.button == 1:
            await self.desk.keyboard.click(event.screen_x, event.screen_y)
            self._after_input()
        elif isinstance(event, events.MouseScrollDown | events.MouseScrollUp):
            steps = 1 if isinstance(event, events.MouseScrollDown) else -1
            self.desk.keyboard.wheel(event.screen_x, event.screen_y, steps)
            self._after_input()
        elif not isinstance(event, events.MouseEvent):
            await super().on_event(event)

    def redraw(self, everything: bool = False) -> None:
        if self._soon:
            self._soon.cancel()
            self._soon = None
        if not self.in_sight:
            return
        desk, loop = self.desk, asyncio.get_running_loop()
        began = loop.time()
        desk.catch_up()
        for panel in desk.panels.values() if everything else ():
            panel.stale = True
        due = desk.clock.due
        self.board.paint(*self.size)
        if self.focused is not desk.box and self.app_focus:
            self.screen.set_focus(desk.box, scroll_visible=False)
        self._next_frame = loop.time() + max(FRAME_SECONDS, loop.time() - began)
        if desk.clock.due != due:
            if self._tick:
                self._tick.cancel()
            self._tick = loop.call_later(
                max(0, desk.clock.due - desk.clock.now()), self.call_next, self._ticked
            )

    def redraw_soon(self) -> None:
        """At once when all is quiet, and in a burst for at most half of the time."""
        if self._soon is None:
            loop = asyncio.get_running_loop()
            self._soon = loop.call_at(self._next_frame, self.call_next, self.redraw)

    def use_theme(self, theme: Theme) -> None:
        self.register_theme(theme.for_textual())
        self.theme = theme.name
        for panel in self.desk.panels.values():
            panel.stale = True

    def emit(self, sequence: str) -> bool:
        """Writes an escape sequence of ours, if the terminal is ours just now."""
        if self._driver is None or not self.in_sight or self._aside:
            return False
        self._driver.write(sequence)
        return True

    @contextmanager
    def stepped_aside(self) -> Iterator[None]:
        """Gives the terminal to another program for a while."""
        if not (self._driver and self._driver.can_suspend):
            raise Refused("This terminal cannot be handed to another program")
        failure = None
        with self.batch_update(), self.suspend():
            self._aside = True
            # ctrl+c is meant for that program. A handler, since it would inherit SIG_IGN.
            interrupt = signal.signal(signal.SIGINT, lambda *_: None)
            try:
                yield
            except OSError as error:  # Textual takes the terminal back only if the block ends normally
                failure = Refused(str(error))
            finally:
                self._aside = False
                signal.signal(signal.SIGINT, interrupt)
        self.desk.attention.review()
        if failure:
            raise failure

    def crash(self, error: BaseException) -> None:
        def fail() -> None:
            raise error

        self.call_next(fail)

    def _after_input(self) -> None:
        self.app_focus = True
        self.desk.away.touched()
        self.desk.outside.touched()
        self._fit_text_boxes()

    def _fit_text_boxes(self) -> None:
        chat = self.desk.chat
        chat.stale = chat.stale or chat.box_rows != self.desk.composer.rows
        self.redraw()

    def _ticked(self) -> None:
        self.desk.clock.due = math.inf
        self.desk.panels["agents"].stale = self.desk.panels["decisions"].stale = True
        self.redraw()
