"""Calling the user back: the bell, the terminal's title and a desktop notification."""

import asyncio
import os
import shutil
from collections.abc import Callable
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
    def __init__(
        self, states: Callable[[], list[RoomState]], terminal: Terminal, clock: Clock, jobs: Jobs
    ) -> None:
        """`states` gives those of all rooms on the screen."""
        self._states, self._terminal, self._clock, self._jobs = states, terminal, clock, jobs
        self._news: dict[tuple[RoomState, str | None], News] = {}  # by room, and the team that it shows
        self._title = ""
        self._opened: tmux.Pane | None = None  # where passthrough was turned on for us
        self._timers: dict[RoomState, asyncio.TimerHandle] = {}

    def review(self) -> None:
        states = [state for state in self._states() if state.loaded]
        if not states:
            return
        title = _title(states)
        if title != self._title and self._terminal.emit(f"\x1b]2;{title}\a"):
            self._title = title
        before, self._news = self._news, {}
        for state in states:
            key = (state, state.team)
            news = self._news[key] = before.get(key) or News(calls(state.room))  # first sight is no news
            wait = None if state in self._timers else news.wait(state.room, self._clock.steady())
            if wait is not None:
                self._timers[state] = asyncio.get_running_loop().call_later(wait, self._ring, state)

    async def leave(self) -> None:
        if self._opened:
            await asyncio.to_thread(visits.end_passthrough, self._opened)

    def _ring(self, state: RoomState) -> None:
        del self._timers[state]
        untold = self._news.get((state, state.team))
        news = untold.take(state.room, self._clock.steady()) if untold else None
        if news:
            title, text = news
            if state.host:
                title += f" on {one_line(state.host, 40)}"
            self._terminal.emit("\a")
            if self._terminal.is_real:
                self._jobs.start(self._notify(title, text))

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


def _title(states: list[RoomState]) -> str:
    rooms = [state.room for state in states if not state.outage]
    parts = (
        summary.counted(sum(len(room.decisions) for room in rooms), "decision"),
        summary.counted(sum(map(summary.open_alerts, rooms)), "alert"),
        "hub out of reach" if len(rooms) < len(states) else "",
        one_line(states[0].room.info.name, 40) if len(states) == 1 else "all rooms",
        "controlroom",
    )
    return " · ".join(filter(None, parts))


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
