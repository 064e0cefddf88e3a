"""What the room knows of each CLI's plan, and the words for amounts and resets."""

import time

from controlroom.model.records import Account, Agent
from controlroom.model.room import Room
from controlroom.model.states import Window

_SOON = 12 * 3600  # seconds within which a time of day cannot be misread
_WITHIN_THE_WEEK = 6 * 86400


def limit_on(room: Room, agent: Agent) -> Account | None:
    """The account of the agent's CLI, while that is at its usage limit."""
    account = room.accounts.get(agent.cli)
    return account if account and account.limited else None


def open_windows(account: Account, now: float) -> list[Window]:
    """Those that have not reset since they were read, fullest first."""
    windows = [window for window in account.windows if window["resets_at"] > now]
    return sorted(windows, key=lambda window: -window["used_percent"])


def cost_today(room: Room, now: float) -> float:
    today = day_of(now)
    return sum(account.cost_that_day for account in room.accounts.values() if account.day == today)


def day_of(when: float) -> str:
    """The local date, as in 2027-01-31."""
    return time.strftime("%Y-%m-%d", time.localtime(when))


def midnight(now: float, days_on: int = 0) -> float:
    """When the local day began, or one that many days later. Days differ in length."""
    year, month, day = time.localtime(now)[:3]
    return time.mktime((year, month, day + days_on, 0, 0, 0, 0, 0, -1))


def moment(when: float, now: float) -> str:
    """A local time, with as much of its date as it needs: 19:30, Thu 19:30 or Jan 31 19:30."""
    distance = abs(when - now)
    if distance < _SOON or day_of(when) == day_of(now):
        pattern = "%H:%M"
    else:
        pattern = "%a %H:%M" if distance < _WITHIN_THE_WEEK else "%b %d %H:%M"
    return time.strftime(pattern, time.localtime(when))


def dollars(cost: float) -> str:
    return f"${cost:,.2f}"


def amount(tokens: int | None, cost: float | None) -> str:
    """`1,200 tokens · $0.35`, less what is not known."""
    parts = []
    if tokens is not None:
        parts.append(f"{tokens:,} tokens")
    if cost is not None:
        parts.append(dollars(cost))
    return " · ".join(parts)


def plus(cost: float | None, more: float | None) -> float | None:
    """The sum of two costs, which is unknown for as long as both are."""
    return cost if more is None else round((cost or 0) + more, 6)
