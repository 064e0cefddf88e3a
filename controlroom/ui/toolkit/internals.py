"""Every use of Textual's private parts, which its pinned version and tests/ui/test_internals.py hold still.

Textual has no public way to change how the terminal's input is read, or to write an escape sequence.
"""

import codecs
import os
import re
import select
from collections.abc import Iterator
from contextlib import suppress

from textual._xterm_parser import BRACKETED_PASTE_END, BRACKETED_PASTE_START, XTermParser
from textual.app import App
from textual.drivers.linux_driver import LinuxDriver
from textual.events import Key, Paste
from textual.message import Message

ESCAPE_SECONDS = 0.008  # how long an escape waits for the rest of a sequence, which comes in one write
SEQUENCE_SECONDS = 0.03  # how often Textual looks at a sequence that has begun, to give it up
_ESCAPE = re.compile(r"\x1b(?![\[O\]P\\])")  # but not one that starts a sequence


def write[Result](app: App[Result], sequence: str) -> None:
    """Sends an escape sequence in turn with Textual's own output, so that it lands inside no frame."""
    if app._driver:
        app._driver.write(sequence)


class Parser(XTermParser):
    """Textual takes esc and a quick key for one symbol, and an escape inside a paste for key presses.

    tmux holds esc back and sends it along with the next key, which is also how a terminal sends alt and
    that key. Both come out as alt+key, since only the keyboard module can tell which was meant.
    """

    _pasted: str | None = None

    @property
    def undecided(self) -> bool:
        return self._timeout_time is not None

    def feed(self, data: str) -> Iterator[Message]:
        while data:
            if self._pasted is None:
                keys, pasting, data = data.partition(BRACKETED_PASTE_START)
                self._pasted = "" if pasting else None
                yield from self._keys(keys)
            else:
                self._pasted, ended, data = (self._pasted + data).partition(BRACKETED_PASTE_END)
                if ended:
                    yield Paste(self._pasted)
                    self._pasted = None

    def _keys(self, data: str) -> Iterator[Message]:
        for number, part in enumerate(_ESCAPE.split(data)):
            events = list(super().feed(part)) if part else []
            first = events[0] if events else None
            if number and isinstance(first, Key):
                events[0] = Key(f"alt+{first.key}", first.character)
            elif number:
                yield Key("escape", None)
            yield from events


class Driver(LinuxDriver):
    """Textual's own wakes ten times a second, sees esc only then, and dies of a byte that is not UTF-8."""

    def __init__(
        self,
        app: App[object],
        *,
        debug: bool = False,
        mouse: bool = True,
        size: tuple[int, int] | None = None,
    ) -> None:
        super().__init__(app, debug=debug, mouse=mouse, size=size)
        self._stopped, self._stop = os.pipe()
        os.set_blocking(self._stopped, False)

    def start_application_mode(self) -> None:
        with suppress(BlockingIOError):
            os.read(self._stopped, 4096)
        super().start_application_mode()  # type: ignore[no-untyped-call]

    def disable_input(self) -> None:
        os.write(self._stop, b".")
        super().disable_input()

    def run_input_thread(self) -> None:
        parser = Parser()
        decode = codecs.getincrementaldecoder("utf-8")(errors="replace").decode
        while True:
            patience = SEQUENCE_SECONDS if parser.undecided else None
            ready = select.select([self.fileno, self._stopped], [], [], patience)[0]
            if self._stopped in ready:
                return
            data = self._read() if ready else b""
            if ready and not data:
                self._app.call_later(self._app.exit)  # the terminal is gone
                return
            for event in parser.feed(decode(data)) if ready else parser.tick():
                self.process_message(event)

    def _read(self) -> bytes:
        data = b""
        with suppress(OSError):
            while part := os.read(self.fileno, 1 << 16):
                data += part
                if not (data.endswith(b"\x1b") and select.select([self.fileno], [], [], ESCAPE_SECONDS)[0]):
                    break
        return data

    def _enable_mouse_support(self) -> None:
        """Clicks and the wheel, and not every move of the pointer."""
        self.write("\x1b[?1000h\x1b[?1006h")
