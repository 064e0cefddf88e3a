"""Requests about usage limits, the budget, and what was used."""

from typing import TypedDict

from controlroom.api.request import Request
lazy from controlroom.api.rows import WindowRow


class Total(TypedDict):
    tokens: int
    cost: float | None  # in US dollars; None where no CLI gave one


class DayTotal(Total):
    day: str


class AgentTotal(Total):
    agent: str
    cli: str


class TaskTotal(Total):
    task: str
    subject: str


class LimitRow(TypedDict):
    """A time for which a CLI was at its usage limit."""

    cli: str
    began_at: float
    ended_at: float | None


class UsageReport(TypedDict):
    total: Total
    days: list[DayTotal]
    agents: list[AgentTotal]
    tasks: list[TaskTotal]
    windows: list[WindowRow]
    limits: list[LimitRow]


class Usage(Request[UsageReport], who="anyone"):
    """What the room's agents have used since a time, and the limits that they met."""

    since: float


class TryNow(Request[None], who="user"):
    """Ends the wait for a CLI's usage limit. If the limit still holds, the wait begins again."""

    cli: str


class MoveWaitingTasks(Request[list[str]], who="user"):
    """Gives the tasks that wait for a CLI's usage limit to new workers from a template."""

    cli: str
    template: str


class GoPastBudget(Request[None], who="user"):
    """Lets tasks start although one figure of the budget is passed, until its day or window ends."""

    about: str
