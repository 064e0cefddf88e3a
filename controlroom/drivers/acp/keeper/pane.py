"""The keeper's terminal: the conversation scrolls by, above a few rows that are drawn anew."""

import codecs
import os
import re
import sys
import termios
import tty
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from controlroom.drivers.acp.wire import Event, Request, line_of
from controlroom.model.text import one_line, plain, visible

DRAFT_ROWS = 6
_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"
_KEY = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1bO.|.", re.DOTALL)
_UNFINISHED = re.compile(r"\x1b\[[0-?]*\Z")
_BOLD, _DIM = "1", "2"
_CHOICES = "1. Yes  2. No  (a number, then Enter; esc to cancel)"


class Pane:
    def __init__(self) -> None:
        self.draft = ""
        self._hint = ""
        self._asking: str | None = None  # the ref of the request that is shown
        self._prose = ""  # the end of it, until that fills a row
        self._rows = 0  # those at the bottom that are drawn anew
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._unread, self._pasting = "", False

    @contextmanager
    def opened(self) -> Iterator[None]:
        before = termios.tcgetattr(0)
        tty.setraw(0)
        _write("\x1b[?2004h")
        try:
            yield
        finally:
            _write(f"{self._erase()}\x1b[?2004l")
            termios.tcsetattr(0, termios.TCSANOW, before)

    def read(self, on_enter: Callable[[], None], on_cancel: Callable[[], None]) -> None:
        """Takes the keys that have been pressed."""
        data = os.read(0, 1 << 16)
        if not data:
            sys.exit("Its terminal has closed")
        text = self._unread + self._decoder.decode(data)
        unfinished = _UNFINISHED.search(text)
        self._unread = unfinished[0] if unfinished else ""
        for key in _KEY.findall(text.removesuffix(self._unread)):
            if key in (_PASTE_START, _PASTE_END):
                self._pasting = key == _PASTE_START
            elif self._pasting or key == "\n" or key.isprintable():
                self.draft += plain(key)
            elif key == "\r":
                on_enter()
            elif key in ("\x1b", "\x03"):
                on_cancel()
            elif key in ("\x7f", "\b"):
                self.draft = self.draft[:-1]
            elif key == "\x17":
                self.draft = re.sub(r"\S*\s*\Z", "", self.draft)
            elif key == "\x15":
                self.draft = ""
        self._draw([])

    def show(self, event: Event) -> None:
        text = plain(event.get("text", ""))
        match event["kind"]:
            case "said":
                rest, self._prose = self._prose, ""
                self._draw([rest] if rest else [])
            case "told":
                self._print(f"\n> {text}\n", _BOLD)
            case "ran":
                self._print(f"• {one_line(line_of(event['call']), 200)}", _DIM)
            case "result" if event["failed"]:
                self._print(f"  failed: {one_line(text)}", _DIM)
            case "answered":
                self._print("  allowed" if event["allow"] else "  denied", _DIM)
            case "ended" if event["interrupted"]:
                self._print("Interrupted", _DIM)
            case "ended" if "error" in event:
                self._print(f"Error: {plain(event['error'])}", _BOLD)
            case "note":
                self._print(text, _DIM)

    def add_prose(self, more: str) -> None:
        *full, self._prose = _wrapped(self._prose + plain(more))
        self._draw(full)

    def set_footer(self, hint: str, request: Request | None) -> None:
        ref = request["ref"] if request else None
        hint = _CHOICES if request else hint
        if (hint, ref) == (self._hint, self._asking):
            return
        if request and ref != self._asking:
            if self.draft.strip().isdecimal():  # it was typed before this could be read
                self.draft = ""
            self._print(f"\n{visible(request['call']['tool'])}: allow this?", _BOLD)
            self._print(visible(request["call"]["details"]).rstrip("\n"), "0")
        self._hint, self._asking = hint, ref
        self._draw([])

    @property
    def asking(self) -> str | None:
        return self._asking

    def _print(self, text: str, style: str) -> None:
        self._draw([f"\x1b[{style}m{line}\x1b[m" for line in text.split("\n")])

    def _draw(self, lines: list[str]) -> None:
        """Adds lines to the conversation. The rows below it do not wrap, so that their number is known."""
        draft = _wrapped(f"> {self.draft}")[-DRAFT_ROWS:]
        rows = [self._prose, f"\x1b[{_DIM}m{self._hint}\x1b[m", *draft]
        above = "".join(f"{line}\r\n" for line in lines)
        _write(f"{self._erase()}{above}\x1b[?7l{'\r\n'.join(rows)}\x1b[?7h")
        self._rows = len(rows)

    def _erase(self) -> str:
        return "\r\x1b[K" + "\x1b[A\x1b[K" * max(0, self._rows - 1)


def _wrapped(text: str) -> list[str]:
    """Rows that fit the pane, broken after a space where there is one."""
    width, rows = max(10, os.get_terminal_size(1).columns - 1), []
    for line in text.expandtabs(4).split("\n"):
        row, cells = "", 0
        for character in line:
            if cells + _cells(character) > width:
                cut = row.rfind(" ") + 1 or len(row)
                rows.append(row[:cut])
                row, cells = row[cut:], sum(map(_cells, row[cut:]))
            row, cells = row + character, cells + _cells(character)
        rows.append(row)
    return rows


def _cells(character: str) -> int:
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def _write(text: str) -> None:
    sys.stdout.buffer.write(text.encode(errors="replace"))
    sys.stdout.buffer.flush()
