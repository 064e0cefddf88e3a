"""Requests about the schedules of controlroom.toml."""

from typing import TypedDict

from controlroom.api.request import Request
from controlroom.model.states import RunResult


class ScheduleRow(TypedDict):
    name: str
    when: str  # as in the config: a cron expression, or "every 30m"
    next_at: str | None  # None while the room is down
    last_at: str | None
    last_result: RunResult | None
    tasks: list[str]  # of the last run
    skipped: int  # times since then that it was due while that run was open
    error: str  # why the last run could not start


class Schedules(Request[list[ScheduleRow]], who="anyone"):
    """Each schedule, with its last result and its next time."""


class RunSchedule(Request[list[str]], who="user"):
    """Runs a schedule now, and leaves its next time as it is. Returns the ids of the run's tasks."""

    name: str
