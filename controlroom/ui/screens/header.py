"""The lines above the panels."""

from collections.abc import Sequence

from controlroom.model import summary
from controlroom.ui.room.state import RoomState
from controlroom.ui.screens.gauges import WITHOUT_RESET, gauges
from controlroom.ui.toolkit.context import ViewContext
from controlroom.ui.toolkit.lines import Line, Span, brief, hanging, joined, width_of, wrap
from controlroom.ui.words import STATUS_MARKS


def status_line(ui: ViewContext, state: RoomState, zoomed: bool, width: int) -> Line:
    """What needs the user is the last to go when the line is too long."""
    room = state.room
    name = brief(f"team {state.team}" if state.team else room.info.name or state.folder_name, 30)
    if state.host:
        name = f"{brief(state.host, 20)}:{name}"
    counts = [(text, STATUS_MARKS[status][1]) for status, text in summary.statuses(room).items()]
    decisions, alerts = summary.needs(room)
    badges = [(f" {text} ", role) for text, role in ((decisions, "needs"), (alerts, "alarm")) if text]
    if state.outage:
        age = f"as of {ui.clock.label(state.outage.since)} · " if state.loaded else ""
        counts, badges = [], [(" reconnecting ", "alarm"), (age + brief(state.outage.why), "bad")]
    elif state.loaded and not counts:
        counts = [("nothing is running", "muted")]
    demo = "demo: scripted agents" if room.info.demo else ""
    usage = [[]] if state.outage else gauges(room, ui.clock)
    while True:
        left = ((" ", ""), *joined([(name, "key"), *counts]), ("  ", ""), *joined(badges, " "))
        modes = (demo, "read-only" if ui.read_only else "", "zoomed" if zoomed else "")
        right = joined([*usage[0], *((mode, "other") for mode in modes)])
        spare = width - width_of(left) - width_of(right) - 1
        if spare > 0 or not (counts or name):
            return (*left, (" " * max(1, spare), ""), *right)
        if demo not in ("", "demo"):
            demo = "demo"
        elif len(usage) > WITHOUT_RESET + 1:
            del usage[0]
        elif counts:  # they go before a reset does, since the agents' panel shows as much
            counts.pop()
        elif len(usage) > 1:
            del usage[0]
        else:
            name = ""


def config_line(key: str, width: int) -> Line:
    what = " controlroom.toml has changed · " if width >= 50 else " New settings · "
    return ((what, "warn"), (key, "key"), (" shows how", "muted"))


def note_lines(notes: Sequence[str], back: str, width: int, rows: int) -> list[Line]:
    """The notes of `up`, in at most that many rows. They take no key, since the user may type at once."""
    lines = [line for note in notes for line in hanging(((" ! ", "bold+other"),), wrap(note, width - 4))]
    if not lines or rows < 2:
        return []
    hint: list[Span] = [(f"   {back} {back}", "key"), (" hides this", "muted")]
    if len(lines) >= rows:
        hint.append(("; the doctor has the rest", "muted"))
    elif width_of([*lines[-1], *hint]) < width:
        return [*lines[:-1], (*lines[-1], *hint)]
    return [*lines[: rows - 1], tuple(hint)]
