"""Calling the user back: the bell, the terminal's title and a desktop notification."""

import asyncio
import os
import shutil
from contextlib import suppress
from html import escape

from controlroom.host import tmux, visits
from controlroom.model import summary
from controlroom.model.news import News, calls
from controlroom.model.text import one_line
from controlroom.ui.room.state import RoomState
from controlroom.ui.toolkit.clock import Clock
from controlroom.ui.toolkit.jobs import Jobs
from controlroom.ui.toolkit.terminal import Terminal


class Notifications:
    def __init__(self, state: RoomState, terminal: Terminal, clock: Clock, jobs: Jobs) -> None:
        self._state, self._terminal, self._clock, self._jobs = state, terminal, clock, jobs
        self._news: News | None = None
        self._team = state.team
        self._title = ""
        self._opened: tmux.Pane | None = None  # where passthrough was turned on for us
        self._timer: asyncio.TimerHandle | None = None

    def review(self) -> None:
        state, room = self._state, self._state.room
        if not state.loaded:
            return
        needs = ("hub out of reach",) if state.outage else summary.needs(room)
        title = " · ".join(filter(None, (*needs, one_line(room.info.name, 40), "controlroom")))
        if title != self._title and self._terminal.emit(f"\x1b]2;{title}\a"):
            self._title = title
        if self._news is None or self._team != state.team:  # what is there on first sight is no news
            self._news, self._team = News(calls(room)), state.team
        if self._timer is None:
            wait = self._news.wait(room, self._clock.steady())
            if wait is not None:
                self._timer = asyncio.get_running_loop().call_later(wait, self._ring)

    async def leave(self) -> None:
        if self._opened:
            await asyncio.to_thread(visits.end_passthrough, self._opened)

    def _ring(self) -> None:
        self._timer = None
        news = self._news.take(self._state.room, self._clock.steady()) if self._news else None
        if news:
            self._terminal.emit("\a")
            if self._terminal.is_real:
                self._jobs.start(self._notify(*news))

    async def _notify(self, title: str, text: str) -> None:
        if command := desktop_command(title, text):
            quiet = asyncio.subprocess.DEVNULL
            with suppress(OSError):
                process = await asyncio.create_subprocess_exec(
                    *command, stdin=quiet, stdout=quiet, stderr=quiet
                )
                if await process.wait() == 0:
                    return
        sequence = terminal_notification(title, text)
        if pane := visits.own_pane():
            if await asyncio.to_thread(visits.allow_passthrough, pane):
                self._opened = pane
            sequence = "\x1bPtmux;" + sequence.replace("\x1b", "\x1b\x1b") + "\x1b\\"
        self._terminal.emit(sequence)


def desktop_command(title: str, text: str) -> list[str] | None:
    """The program that shows a notification, if the user sits at this machine. The text is an argument."""
    if "SSH_CONNECTION" in os.environ:
        return None
    if shutil.which("osascript"):
        script = ("on run a", "display notification (item 2 of a) with title (item 1 of a)", "end run")
        return ["osascript", *(word for line in script for word in ("-e", line)), "--", title, text]
    if shutil.which("notify-send") and os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY"}:
        body = escape(text, quote=False).replace("\\", "\\\\")  # it reads markup and C escapes
        return ["notify-send", "--", title, body]
    return None


def terminal_notification(title: str, text: str) -> str:
    """OSC 9. It starts with our own name, since a leading number would be read as a subcommand."""
    return f"\x1b]9;{title}: {text}\a"
