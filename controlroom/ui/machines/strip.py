"""The rows of the header that tell of rooms other than the one in the panels."""

from controlroom.api.rooms import Address, RoomRow
from controlroom.model import summary
from controlroom.ui.machines.room_set import RoomSet
from controlroom.ui.open_room import OpenRoom
from controlroom.ui.toolkit.context import ViewContext
from controlroom.ui.toolkit.lines import Line, Span, brief, clip, joined, spread, width_of

_GAP: Span = (" │", "faint")


def room_rows(ui: ViewContext, rooms: RoomSet, width: int, most: int, *, hints: bool) -> list[Line]:
    """Every room, in words if they fit and else in signs. Those that need nothing are the first to go."""
    extras: list[Line] = [
        ((f" {brief(host, 30)} connecting", "muted"),)
        for host, machine in rooms.machines.items()
        if host not in rooms.known and not machine.trouble
    ]
    shown, hidden = list(rooms), 0
    if not shown:
        extras.insert(0, ((" No room is running; `controlroom up` starts one", "bold"),))
    if rooms.closed:
        extras.append(((f" {len(rooms.closed)} down", "muted"),))
    keys = [span for key, label in ui.hints("next_room", "rooms") for span in _hint(key, label)]
    rows = _flowed([*(_entry(ui, rooms, room, signs=False) for room in shown), *extras], width)
    if len(rows) > 1:
        rows = _flowed([*(_entry(ui, rooms, room, signs=True) for room in shown), *extras], width)
    while len(rows) > most and shown:
        shown.remove(min(reversed(shown), key=lambda room: (room is rooms.current, _needs(room))))
        hidden += 1
        entries = [_entry(ui, rooms, room, signs=True) for room in shown]
        rows = _flowed([*entries, ((f" {hidden} more", "muted"),), *extras], width)
    if hints and width_of((*rows[-1], *keys)) < width:
        rows[-1] = spread(rows[-1], tuple(keys), width)
    return rows


def trouble_rows(rooms: RoomSet, width: int) -> list[Line]:
    """A row for each host that cannot be used, and for each other room whose hub cannot."""
    rows = []
    for host, machine in rooms.machines.items():
        if machine.trouble:
            unsent = sum(room.link.unsent for room in rooms if room.state.host == host)
            remedy = joined(
                [(f"{unsent} to send" if unsent else "", "warn"), (machine.trouble.remedy, "bold")]
            )
            rows.append(_trouble(machine.trouble.what, remedy, width))
    for room in rooms:
        far = rooms.machines.get(room.state.host or "")
        if room.state.outage and room is not rooms.current and not (far and far.trouble):
            rows.append(_trouble(f"{room.state.label}: {room.state.outage.why}", (), width))
    return rows


def neighbour_rows(others: list[RoomRow], width: int) -> list[Line]:
    """One row if other rooms on this machine need the user."""
    needy = [room for room in others if room["decisions"] or room["alerts"]]
    if not needy:
        return []
    names = ", ".join(brief(Address(None, room["project"]).label(), 30) for room in needy)
    decisions = summary.counted(sum(room["decisions"] for room in needy), "decision")
    alerts = summary.counted(sum(room["alerts"] for room in needy), "alert")
    needs = " and ".join(filter(None, (decisions, alerts)))
    left = ((" ◆ ", "warn"), (f"{needs} in {names}", ""))
    way: Line = (("controlroom --all ", "key"),)
    return [spread(left, way, width) if width_of(left + way) < width or width >= 60 else clip(left, width)]


def describe(ui: ViewContext, room: OpenRoom, *, signs: bool = False) -> list[Span]:
    """What works, waits and is wrong in a room."""
    state = room.state
    if not state.loaded:
        return [("out of reach", "bad") if state.outage else ("…", "muted")]
    working, decisions = summary.working(state.room), len(state.room.decisions)
    alerts = summary.open_alerts(state.room)
    counts = [
        (working, f"●{working}", f"{working} working", "good"),
        (decisions, f"◆{decisions}", summary.counted(decisions, "decision"), "bold+warn"),
        (alerts, f"!{alerts}", summary.counted(alerts, "alert"), "bold+bad"),
    ]
    parts = [(sign if signs else words, role) for number, sign, words, role in counts if number]
    if not parts and not signs:
        live = any(agent.live for agent in state.room.agents.values())
        parts.append(("quiet" if live or state.room.info.up else "down", "muted"))
    if state.outage:
        with ui.clock.skewed(room.link.skew):
            parts.append((f"as of {ui.clock.label(state.outage.since)}", "bad"))
    return parts


def _entry(ui: ViewContext, rooms: RoomSet, room: OpenRoom, *, signs: bool) -> Line:
    name = brief(room.state.label, 30)
    head: Span = (f"▸{name}", "key") if room is rooms.current else (f" {name}", "bold")
    counts = joined(describe(ui, room, signs=signs), " " if signs else " · ")
    return (head, (" ", ""), *counts) if counts else (head,)


def _needs(room: OpenRoom) -> bool:
    return any(summary.needs(room.state.room))


def _hint(key: str, label: str) -> Line:
    return ((f" {key}", "key"), (f" {label} ", "muted"))


def _flowed(entries: list[Line], width: int) -> list[Line]:
    rows: list[Line] = []
    for entry in entries:
        if rows and width_of((*rows[-1], _GAP, *entry)) <= width:
            rows[-1] += (_GAP, *entry)
        else:
            rows.append(clip(entry, width))
    return rows


def _trouble(what: str, remedy: Line, width: int) -> Line:
    left: Line = ((" ✗ ", "bold+bad"), (brief(what), "bad"))
    return spread(left, clip((*remedy, (" ", "")), width * 3 // 5), width)
