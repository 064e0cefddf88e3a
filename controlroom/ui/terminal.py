"""Mends how Textual reads the terminal's input. This reaches into the pinned version's private modules."""

import re
from collections.abc import Iterator
from typing import Any, cast

from textual._ansi_sequences import ANSI_SEQUENCES_KEYS
from textual._xterm_parser import BRACKETED_PASTE_END, BRACKETED_PASTE_START, XTermParser
from textual.drivers import linux_driver
from textual.events import Paste
from textual.keys import Keys
from textual.message import Message

_ESCAPE_KEY = "\x1b[27u"
# tmux holds esc back and sends it along with the next key. Alt+b, alt+f, alt+enter, alt+backspace and
# the terminal's own sequences start the same way, and are left alone.
_LONE_ESCAPE = re.compile(r"\x1b(?=[^\[O\]P\\bf\r\x7f])")


class Parser(XTermParser):
    """Textual takes esc and a quick key for one symbol, and an escape inside a paste for key presses."""

    _pasted: str | None = None

    def feed(self, data: str) -> Iterator[Message]:
        if not data:
            yield from super().feed(data)
        while data:
            if self._pasted is None:
                keys, pasting, data = data.partition(BRACKETED_PASTE_START)
                self._pasted = "" if pasting else None
                if keys:
                    yield from super().feed(_LONE_ESCAPE.sub(_ESCAPE_KEY, keys))
            else:
                self._pasted, ended, data = (self._pasted + data).partition(BRACKETED_PASTE_END)
                if ended:
                    yield Paste(self._pasted)
                    self._pasted = None


def install() -> None:
    cast(Any, ANSI_SEQUENCES_KEYS).update({_ESCAPE_KEY: (Keys.Escape,), "\x1b\r": (Keys.ControlJ,)})
    cast(Any, linux_driver).XTermParser = Parser
