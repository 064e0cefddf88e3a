"""The totals that `controlroom usage` and the digest show."""

import time
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from itertools import takewhile

from controlroom.api import public
from controlroom.api.usage import LimitRow, Total, Usage, UsageReport
from controlroom.hub.callers import Caller
from controlroom.hub.storage.store import Store
from controlroom.hub.usage.meter import PERIOD
from controlroom.model.records import Alert, Spending
from controlroom.model.usage import day_of, plus
from controlroom.rules import usage_limits

LONGEST_LIMIT = 8 * 86400  # seconds: how far back one that was still in force is looked for


@dataclass
class UsageReports:
    store: Store

    @Usage.handler
    def usage(self, caller: Caller, request: Usage) -> UsageReport:
        self.store.flush()
        room = self.store.room
        rows = self.store.journal.spending(after=request.since - PERIOD)
        days = _totals(rows, lambda row: day_of(row.time))
        agents = _totals(rows, lambda row: (row.agent, row.cli))
        tasks = _totals(rows, lambda row: row.task)
        return {
            "total": _total(rows),
            "days": [{"day": day, **total} for day, total in days.items()],
            "agents": [{"agent": agent, "cli": cli, **total} for (agent, cli), total in agents.items()],
            "tasks": [
                {"task": key, "subject": room.tasks[key].subject if key in room.tasks else "", **total}
                for key, total in tasks.items()
                if key is not None
            ],
            "windows": public.windows(room, time.time()),
            "limits": self._limits(request.since),
        }

    def _limits(self, since: float) -> list[LimitRow]:
        alerts = takewhile(lambda row: row.time > since - LONGEST_LIMIT, self.store.journal.scan("alert"))
        limits = [row for row in alerts if isinstance(row, Alert) and row.code == usage_limits.CODE]
        return [
            {"cli": alert.about, "began_at": alert.time, "ended_at": alert.cleared_at}
            for alert in reversed(limits)
            if alert.cleared_at is None or alert.cleared_at > since
        ]


def _totals[Key: Hashable](rows: Iterable[Spending], key: Callable[[Spending], Key]) -> dict[Key, Total]:
    groups: dict[Key, list[Spending]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return {name: _total(group) for name, group in groups.items()}


def _total(rows: Iterable[Spending]) -> Total:
    tokens, cost = 0, None
    for row in rows:
        tokens, cost = tokens + row.tokens, plus(cost, row.cost)
    return {"tokens": tokens, "cost": cost}
