"""The room in a few words, for the screen's top line and the tmux status bar."""

from collections import Counter

from controlroom.model.room import Room
from controlroom.model.states import RunResult


def counted(number: int, noun: str) -> str:
    """`1 alert`, `2 alerts`, and nothing for none."""
    if number == 0:
        return ""
    return f"1 {noun}" if number == 1 else f"{number} {noun}s"


def needs(room: Room) -> tuple[str, str]:
    """The open decisions and the alerts, counted."""
    return counted(len(room.decisions), "decision"), counted(open_alerts(room), "alert")


def open_alerts(room: Room) -> int:
    return sum(not alert.dismissed for alert in room.alerts.values())


def working(room: Room) -> int:
    return sum(agent.status == "working" for agent in room.agents.values())


def statuses(room: Room) -> dict[str, str]:
    """`2 working` and the like, by status. Stopped agents are left out."""
    counts: Counter[str] = Counter(agent.status for agent in room.agents.values())
    shown = ("working", "waiting", "idle", "starting", "unknown", "dead")
    return {status: f"{counts[status]} {status}" for status in shown if counts[status]}


def status_line(room: Room) -> str:
    """What needs the user comes first. It holds only counts, since tmux would read a name as a format."""
    return " · ".join(filter(None, (*needs(room), *statuses(room).values()))) or "no agents"


def run_in_words(result: RunResult | None, tasks: list[str], skipped: int, error: str) -> str:
    """How a schedule's last run stands."""
    if result is None:
        return "has not run yet"
    if result == "not_started":
        return f"could not start: {error}"
    words = f"{'under way' if result == 'open' else result} ({', '.join(f'#{id}' for id in tasks)})"
    return f"{words}; {counted(skipped, 'run')} skipped while it was open" if skipped else words
