"""The room in a few words, for the screen's top line and the tmux status bar."""

from collections import Counter

from controlroom.model.records import HUB, name_of
from controlroom.model.room import Room
from controlroom.model.text import one_line


def counted(number: int, noun: str) -> str:
    """`1 alert`, `2 alerts`, and nothing for none."""
    return f"{number} {noun}{'s' * (number != 1)}" if number else ""


def needs(room: Room) -> tuple[str, str]:
    """The open decisions and the alerts, counted."""
    alerts = sum(not alert.dismissed for alert in room.alerts.values())
    return counted(len(room.decisions), "decision"), counted(alerts, "alert")


def statuses(room: Room) -> dict[str, str]:
    """`2 working` and the like, by status. Stopped agents are left out."""
    counts = Counter(agent.status for agent in room.agents.values())
    shown = ("working", "waiting", "idle", "starting", "unknown", "dead")
    return {status: f"{counts[status]} {status}" for status in shown if counts[status]}


def status_line(room: Room) -> str:
    """What needs the user comes first. It holds only counts, since tmux would read a name as a format."""
    return " · ".join(filter(None, (*needs(room), *statuses(room).values()))) or "no agents"


def calls(room: Room) -> dict[tuple[str, str], str]:
    """All that calls for the user, in a line each, by table and id."""
    decisions = {
        ("decision", d.id): f"{name_of(d.agent or HUB)}: {d.summary}" for d in room.decisions.values()
    }
    return decisions | {("alert", a.id): a.message for a in room.alerts.values() if not a.dismissed}


def notification(room: Room, news: list[str]) -> tuple[str, str]:
    """A title and a text, both one plain line, for some of `calls`."""
    more = f" (and {len(news) - 1} more)" if len(news) > 1 else ""
    return f"controlroom {one_line(room.info.name, 40)}".strip(), one_line(news[0], 200) + more
