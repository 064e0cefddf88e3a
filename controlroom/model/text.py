"""Keeping other people's text as text."""

import re

_ACTIVE = "\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
_CONTROLS = re.compile(f"[{_ACTIVE}]")
_UNUSUAL = re.compile(r"[^\n\t -~]")
# Printable by Python's account, yet they take no room or only change the character before them.
_INKLESS = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u20e3\u2800\u3164\ufe00-\ufe0f\uffa0"
    "\U0001f3fb-\U0001f3ff\U000e0100-\U000e01ef]"
)
_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))")


def plain(text: str) -> str:
    """The text without escape sequences, controls and direction marks. Newlines and tabs stay."""
    return _CONTROLS.sub("", _ESCAPES.sub("", text.replace("\r\n", "\n").replace("\r", "\n")))


def visible(text: str) -> str:
    """The text with every unseen character spelled out, for what the user is asked to approve."""
    return _UNUSUAL.sub(_spelled, text)


def _spelled(found: re.Match[str]) -> str:
    seen = found[0].isprintable() and not _INKLESS.match(found[0])
    return found[0] if seen else found[0].encode("unicode_escape").decode()


def one_line(text: str, limit: int = 120) -> str:
    """The start of the text as one plain line of at most `limit` characters."""
    start = text.lstrip()
    line = " ".join(plain(start[: limit * 4]).split())
    return line if len(line) <= limit and len(start) <= limit * 4 else line[: limit - 1] + "…"


def ending(text: str, limit: int) -> str:
    """The end of a text, where a conclusion or a question is, in at most `limit` characters."""
    text = text.strip()
    return text if len(text) <= limit else f"…{text[1 - limit :]}"


def span(seconds: float) -> str:
    """A duration in its largest unit: 40s, 3m, 2h, 5d."""
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= size:
            return f"{int(seconds // size)}{unit}"
    return f"{max(0, int(seconds))}s"
