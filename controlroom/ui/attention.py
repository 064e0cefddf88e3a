"""Calling the user back: the bell, the terminal's title and a desktop notification."""

from __future__ import annotations

import asyncio
import os
import shutil
from contextlib import suppress
from html import escape

from controlroom.host import tmux, visits
from controlroom.model import summary
from controlroom.model.news import News, calls
from controlroom.model.text import one_line
lazy from controlroom.ui.desk import Desk


class Attention:
    def __init__(self, desk: Desk) -> None:
        self.desk = desk
        self._news: News | None = None
        self._title = ""
        self._opened: tmux.Pane | None = None  # where passthrough was turned on for us
        self._timer: asyncio.TimerHandle | None = None

    def forget(self) -> None:
        """What the next snapshot holds is no news."""
        self._news = None

    def review(self) -> None:
        if not self.desk.loaded:
            return
        room = self.desk.room
        title = " · ".join(filter(None, (*summary.needs(room), one_line(room.info.name, 40), "controlroom")))
        if title != self._title and self.desk.app.emit(f"\x1b]2;{title}\a"):
            self._title = title
        self._news = self._news or News(calls(room))
        if self._timer is None and (wait := self._news.wait(room, self.desk.clock.steady())) is not None:
            self._timer = asyncio.get_running_loop().call_later(wait, self._ring)

    async def leave(self) -> None:
        if self._opened:
            await asyncio.to_thread(visits.end_passthrough, self._opened)

    def _ring(self) -> None:
        self._timer = None
        if self._news and (news := self._news.take(self.desk.room, self.desk.clock.steady())):
            self.desk.app.emit("\a")
            if not self.desk.app.is_headless:
                self.desk.start(self._notify(*news))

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
        self.desk.app.emit(sequence)


def desktop_command(title: str, text: str) -> list[str] | None:
    """The program that shows a notification, if the user sits at this machine. The text is an argument."""
    if "SSH_CONNECTION" in os.environ:
        return None
    if shutil.which("osascript"):
        script = ("on run a", "display notification (item 2 of a) with title (item 1 of a)", "end run")
        return ["osascript", *(word for line in script for word in ("-e", line)), "--", title, text]
    if shutil.which("notify-send") and os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY"}:
        return [
            "notify-send",
            "--",
            title,
            escape(text, quote=False).replace("\\", "\\\\"),
        ]  # it reads markup and C escapes
    return None


def terminal_notification(title: str, text: str) -> str:
    """OSC 9. It starts with our own name, since a leading number would be read as a subcommand."""
    return f"\x1b]9;{title}: {text}\a"
