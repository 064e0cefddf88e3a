"""Mends how Textual reads the terminal's input. This reaches into the pinned version's private modules."""

import re
from collections.abc import Iterator
from typing import Any, cast

from textual._xterm_parser import BRACKETED_PASTE_END, BRACKETED_PASTE_START, XTermParser
from textual.drivers import linux_driver
from textual.events import Key, Paste
from textual.message import Message

# tmux holds esc back and sends it along with the next key, which is also how a terminal sends alt+key.
# For these keys only the keyboard module can tell which was meant.
ALT_KEYS = {"\r": "enter", "\x7f": "backspace", "b": "b", "f": "f"}
_ESCAPE = re.compile(rf"\x1b(?=[^\[O\]P\\])([{''.join(ALT_KEYS)}]?)")  # but not one that starts a sequence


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
                yield from self._keys(keys)
            else:
                self._pasted, ended, data = (self._pasted + data).partition(BRACKETED_PASTE_END)
                if ended:
                    yield Paste(self._pasted)
                    self._pasted = None

    def _keys(self, data: str) -> Iterator[Message]:
        for number, part in enumerate(_ESCAPE.split(data)):
            if number % 2:
                yield Key(f"alt+{ALT_KEYS[part]}" if part else "escape", None)
            elif part:
                yield from super().feed(part)


def install() -> None:
    cast(Any, linux_driver).XTermParser = Parser
