"""The lines above the panels and the one below."""

from __future__ import annotations

from controlroom.model import summary
from controlroom.ui.lines import Line, Span, brief, hanging, joined, width_of, wrap
from controlroom.ui.view import Hint
from controlroom.ui.words import STATUS_MARKS
lazy from controlroom.ui.desk import Desk

FLASH_ROWS = 4


def header(desk: Desk, width: int) -> list[Line]:
    """What needs the user is the last to go when the line is too long."""
    room = desk.room
    decisions, alerts = summary.needs(room)
    name: Span = (
        brief(f"team {desk.team}" if desk.team else room.info.name or desk.link.project.name, 30),
        "key",
    )
    counts = [(text, STATUS_MARKS[status][1]) for status, text in summary.statuses(room).items()]
    badges = [(f" {text} ", role) for text, role in ((decisions, "needs"), (alerts, "alarm")) if text]
    modes = ["demo: scripted agents" * room.info.demo, "read-only" * desk.read_only, "zoomed" * desk.zoomed]
    if desk.loaded and not counts:
        counts = [("nothing is running", "muted")]
    if desk.offline:
        badges, counts = [(" reconnecting ", "alarm")], [(brief(desk.offline), "bad")]
    while True:
        left = ((" ", ""), *joined([*joined([name, *counts], " · ")], ""), ("  ", ""), *joined(badges, " "))
        right = joined((mode, "other") for mode in modes)
        spare = width - width_of(left) - width_of(right) - 1
        if spare > 0 or (not counts and not name[0]):
            break
        if ":" in modes[0]:
            modes[0] = "demo"
        elif counts and not desk.offline:
            counts.pop()
        elif name[0]:
            name = ("", "")
        else:
            break
    line = (*left, (" " * max(1, spare), ""), *right)
    return [line, desk.away.banner] if desk.away.banner else [line]


def notes(desk: Desk, width: int, rows: int) -> list[Line]:
    """The notes of `up`, in at most that many rows. They take no key, since the user may type at once."""
    lines = [line for note in desk.notes for line in hanging(((" ! ", "bold+warn"),), wrap(note, width - 4))]
    if not lines or rows < 2:
        return []
    back = desk.keymap.key("back")
    hint: Line = ((f"   {back} {back}", "key"), (" hides this", "muted"))
    if len(lines) < rows and width_of(lines[-1] + hint) < width:
        return [*lines[:-1], lines[-1] + hint]
    rest = (("; the doctor has the rest" * (len(lines) >= rows), "muted"),)
    return [*lines[: rows - 1], hint + rest]


def footer(desk: Desk, width: int) -> list[Line]:
    if desk.flash:
        text, role = desk.flash
        return hanging(
            ((" ✓ " if role == "good" else " ! ", role),), wrap(text, width - 4, role)[:FLASH_ROWS]
        )
    front = desk.front
    hints = front.hints()
    always = [] if desk.dialogs or front.typing else front.keys_for("palette", "help", "leave")
    while width_of(_hints(hints + always)) > width and hints:
        if len(always) == 3 or (len(always) == 2 and width < 70):
            always.pop(0 if len(always) == 3 else 1)
        else:
            hints.pop()
    left, right = _hints(hints), _hints(always)
    return [(*left, (" " * (width - width_of(left + right)), ""), *right)]


def _hints(hints: list[Hint]) -> Line:
    return tuple(span for key, label in hints for span in ((f" {key}", "key"), (f" {label} ", "muted")))
