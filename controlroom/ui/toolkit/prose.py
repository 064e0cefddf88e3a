"""Markdown, prose, diffs and commands as lines."""

import re
from functools import lru_cache

from controlroom.model.text import visible
from controlroom.ui.toolkit.lines import PROSE_LIMIT, Line, chop, clean, fit, wrap
from controlroom.ui.toolkit.theme import Theme
lazy from controlroom.ui.toolkit.markdown import typeset  # 60 ms that plain talk need not spend

_MARKDOWN = re.compile(r"[*`|~]|\]\(|\b_|^\s*(?:[-+>#]|\d+[.)])", re.MULTILINE)
_HEADING = re.compile(r"#{1,6} ")
_PARAGRAPH_LIMIT = 2000  # characters; a longer one is slow to break between words
_DIFF_ROLES = {"+++": "bold", "---": "bold", "diff ": "bold", "@@": "accent", "+": "good", "-": "bad"}


def markdown(text: str, width: int, theme: Theme) -> list[Line]:
    if len(text) > PROSE_LIMIT:
        return chop(text, width)
    if not _MARKDOWN.search(text):
        return wrap(text.strip(), width)

    return typeset(clean(text), max(width, 8), theme)


def unfinished(text: str, width: int, theme: Theme) -> list[Line]:
    """Markdown that is still being written, with a cursor. Only its last paragraph is typeset again."""
    done, _, rest = text.rstrip().rpartition("\n\n")
    while done.count("```") % 2:
        done, _, opened = done.rpartition("\n\n")
        rest = f"{opened}\n\n{rest}"
    *lines, last = markdown(rest, width, theme) or [()]
    last = (*last[:-1], (last[-1][0].rstrip(), last[-1][1])) if last else ()
    return [*([*_finished(done, width, theme), ()] if done else []), *lines, (*last, (" ▍", "accent"))]


_finished = lru_cache(2)(markdown)


def diff(text: str, width: int) -> list[Line]:
    lines: list[Line] = []
    for row in visible(text).rstrip("\n").split("\n"):
        role = next((role for start, role in _DIFF_ROLES.items() if row.startswith(start)), "")
        lines += _verbatim(row, width, role)
    return lines


def for_approval(text: str, syntax: str, width: int) -> list[Line]:
    """What the user is asked to allow, whole, with unseen characters spelled out."""
    if syntax == "diff":
        return diff(text, width)
    if syntax == "markdown":
        return as_written(text, width)
    return command(text, width, "other" if syntax == "shell" else "")


def as_written(text: str, width: int) -> list[Line]:
    """Prose with every character kept. Typesetting would take `__init__` and `*.o` for emphasis."""
    lines: list[Line] = []
    for row in visible(text).rstrip("\n").split("\n"):
        role = "bold" if _HEADING.match(row) else ""
        lines += chop(row, width, role) if len(row) > _PARAGRAPH_LIMIT else wrap(row, width, role)
    return lines


def command(text: str, width: int, role: str = "other") -> list[Line]:
    return [line for row in visible(text).rstrip("\n").split("\n") for line in _verbatim(row, width, role)]


def _verbatim(row: str, width: int, role: str) -> list[Line]:
    """A row that goes on is marked in a column that no text reaches, so a new line cannot pass for one."""
    *broken, last = chop(row, width - 1, role)
    return [*((*fit(line, width - 1), ("↩", "muted")) for line in broken), last]
