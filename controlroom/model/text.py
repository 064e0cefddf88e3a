"""Keeping other people's text as text."""

import re

_ACTIVE = "\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
_CONTROLS = re.compile(f"[{_ACTIVE}]")
_UNSEEN = re.compile(f"[{_ACTIVE}\xad\u200b-\u200d\u2060-\u2064\ufeff\U000e0000-\U000e007f]")
_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))")


def plain(text: str) -> str:
    """The text without escape sequences, controls and direction marks. Newlines and tabs stay."""
    return _CONTROLS.sub("", _ESCAPES.sub("", text.replace("\r\n", "\n").replace("\r", "\n")))


def visible(text: str) -> str:
    """The text with every unseen character spelled out, for what the user is asked to approve."""
    return _UNSEEN.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def one_line(text: str, limit: int = 120) -> str:
    """The start of the text as one plain line of at most `limit` characters."""
    start = text.lstrip()
    line = " ".join(plain(start[: limit * 4]).split())
    return line if len(line) <= limit and len(start) <= limit * 4 else line[: limit - 1] + "…"


def span(seconds: float) -> str:
    """A duration in its largest unit: 40s, 3m, 2h, 5d."""
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= size:
            return f"{int(seconds // size)}{unit}"
    return f"{max(0, int(seconds))}s"
