"""Markdown, diffs and commands as lines."""

import re

from controlroom.model.text import visible
from controlroom.ui.lines import PROSE_LIMIT, Line, chop, clean, wrap
from controlroom.ui.theme import Theme

_MARKDOWN = re.compile(r"[*`|~]|\]\(|\b_|^\s*(?:[-+>#]|\d+[.)])", re.MULTILINE)
_DIFF_ROLES = {"+++": "bold", "---": "bold", "diff ": "bold", "@@": "accent", "+": "good", "-": "bad"}


def markdown(text: str, width: int, theme: Theme) -> list[Line]:
    if len(text) > PROSE_LIMIT or not _MARKDOWN.search(text):
        return wrap(text.strip(), width)
    from controlroom.ui.markdown import typeset  # 60 ms that plain talk need not spend

    return typeset(clean(text), max(width, 8), theme)


def diff(text: str, width: int) -> list[Line]:
    lines: list[Line] = []
    for row in visible(text).rstrip("\n").split("\n"):
        role = next((role for start, role in _DIFF_ROLES.items() if row.startswith(start)), "")
        lines += chop(row, width, role)
    return lines


def for_approval(text: str, syntax: str, width: int, theme: Theme) -> list[Line]:
    """What the user is asked to allow, whole, with unseen characters spelled out."""
    if syntax == "diff":
        return diff(text, width)
    if syntax == "markdown":
        return markdown(visible(text), width, theme)
    return chop(visible(text).rstrip("\n"), width, "other" if syntax == "shell" else "")
