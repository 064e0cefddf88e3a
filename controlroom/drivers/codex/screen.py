"""Reading Codex's pane. Nothing is ever typed into it. Every call blocks."""

import re
import textwrap

from controlroom.host import tmux
from controlroom.model.text import one_line, plain

_FIRST_OPTION = re.compile(r"\s*[›>]?\s*1\. \S")
_HINT = re.compile(r"\benter\b.*\b(continue|confirm|select)", re.IGNORECASE)
# The title cuts a thread's id short. This much of it holds its time and 26 random bits.
_THREAD = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}")
_PLACEHOLDER = re.compile(r"›(\x1b\[[\d;]*m| )*\x1b\[(\d+;)?2m")


def dialog(pane: tmux.Pane) -> str | None:
    """The text of the start-up dialog that is showing, without its artwork."""
    lines = [line.rstrip() for line in tmux.capture(pane) if re.search(r"[^\W\d_]{2}", line)]
    if any(map(_FIRST_OPTION.match, lines)) and any(map(_HINT.search, lines[-3:])):
        return textwrap.dedent("\n".join(lines))
    return None


def gist(dialog: str) -> str:
    """Its question or, without one, its heading."""
    question = re.search(r"^[^?\n]+\?", dialog, re.MULTILINE)
    return one_line(question[0] if question else dialog.partition("\n")[0])


def has_draft(pane: tmux.Pane) -> bool:
    """False only if the composer is in view and holds nothing but its dim hint."""
    styled = tmux.capture(pane, colour=True)
    rules = [index for index, line in enumerate(styled) if plain(line).startswith("───")]
    box = styled[rules[-2] + 1 : rules[-1]] if len(rules) > 1 else []
    return not (len(box) == 1 and _PLACEHOLDER.search(box[0]))


def asks(pane: tmux.Pane) -> bool:
    """Whether the pane's title says that Codex waits for the user."""
    return "Action Required" in _title(pane)


def thread_shown(pane: tmux.Pane) -> str | None:
    """How the id of the thread in the pane begins, if its title has that."""
    ids: list[str] = _THREAD.findall(_title(pane))
    return ids[-1] if ids else None


def _title(pane: tmux.Pane) -> str:
    return "".join(tmux.run(pane.socket, "display-message", "-p", "-t", pane.id, "#T"))
