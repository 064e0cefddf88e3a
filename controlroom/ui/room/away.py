"""Noticing that the user was away, and the digest that greets them."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from controlroom.api.screen import Seen, Undelivered
from controlroom.api.usage import LimitRow, Usage, UsageReport
from controlroom.errors import Refused
from controlroom.model.records import Task, name_of
from controlroom.model.room import Room
from controlroom.model.summary import counted
from controlroom.model.text import span
from controlroom.model.usage import amount, dollars, moment
from controlroom.ui import words
from controlroom.ui.room.requests import HubRequests
from controlroom.ui.room.state import RoomState
from controlroom.ui.toolkit.context import ViewContext
from controlroom.ui.toolkit.dialog import DialogStack
from controlroom.ui.toolkit.lines import Line, Span, brief, hanging, joined, wrap
from controlroom.ui.toolkit.questions import Reader

AWAY_SECONDS = 600
REPORT_SECONDS = 60  # how often the hub hears that the user is here
_LISTED = 12


class AwayDigest:
    def __init__(self, ui: ViewContext, state: RoomState, hub: HubRequests) -> None:
        self._ui, self._state, self._hub = ui, state, hub
        self._away_for: float | None = None  # set while the banner greets them
        self._history = _History([], None)
        self._here_at = self._reported_at = 0.0

    @property
    def banner(self) -> Line:
        parts = [] if self._away_for is None else self._parts(self._history)
        if not parts:
            return ()
        return (
            (f" Away {span(self._away_for or 0)}: ", "bold"),
            *joined((part.heading, part.mark[1]) for part in parts),
            (f"  {self._ui.keymap.key('digest')}", "key"),
            (" shows them", "muted"),
        )

    def opened(self) -> None:
        info = self._state.room.info
        self._here_at = info.seen_at or info.up_at or self._ui.clock.now()
        self._state.away_since = self._here_at
        self.touched(reading_reports=False)

    def touched(self, *, reading_reports: bool) -> None:
        """The user pressed a key or clicked."""
        state = self._state
        if not state.loaded or state.outage:
            return
        now = self._ui.clock.now()
        last = max(self._here_at, state.room.info.seen_at)  # they may have been at another screen
        if now - last >= AWAY_SECONDS:
            state.away_since = last
            self._history = _History([], None)
            self._ask(then=partial(self._greet, now - last))
        self._here_at = now
        if not self._ui.read_only and (reading_reports or now - self._reported_at >= REPORT_SECONDS):
            self._reported_at = now
            self._hub.ask(Seen(reports=reading_reports))

    def dismiss(self) -> None:
        self._away_for = None

    def show(self, dialogs: DialogStack) -> None:
        self.dismiss()
        reader = Reader(dialogs, f"In the last {span(self._ui.clock.now() - self._state.away_since)}")
        reader.widest = 90
        reader.open()
        self._ask(then=lambda history: reader.show(partial(_lines, self._parts(history))), failed=reader.fail)

    async def leave(self) -> None:
        recent = self._ui.clock.now() - self._here_at < REPORT_SECONDS
        if recent and not self._ui.read_only:
            with suppress(Refused, TimeoutError):
                await asyncio.wait_for(self._hub.call(Seen()), 0.5)

    def _ask(self, then: Callable[[_History], None], failed: Callable[[], None] | None = None) -> None:
        since, team = self._state.away_since, self._state.team

        def add_usage(lost: list[str]) -> None:
            if team:  # usage is the room's, and a native team's is not counted
                then(_History(lost, None))
            else:
                self._hub.ask(Usage(since=since), then=lambda used: then(_History(lost, used)), failed=failed)

        self._hub.ask(Undelivered(since=since, team=team), then=add_usage, failed=failed)

    def _greet(self, away_for: float, history: _History) -> None:
        self._history = history
        self._away_for = away_for if self._parts(history) else None

    def _parts(self, history: _History) -> list[_Part]:
        room = self._state.room
        parts = _parts(room, self._state.away_since, history.lost)
        if history.usage:
            parts += _usage_parts(room, history.usage, self._ui.clock.now())
        return parts


class _History(NamedTuple):
    """What only the hub knows of the time away."""

    lost: list[str]
    usage: UsageReport | None


class _Part(NamedTuple):
    heading: str  # in the words of the top line and the panels
    mark: Span
    items: list[str]


def _parts(room: Room, since: float, lost: list[str]) -> list[_Part]:
    """Those that have any items. They are read from the room that the panels show, so the two agree."""
    ended = [task for task in room.tasks.values() if not task.open]
    ended.sort(key=lambda task: -(task.finished_at or 0))
    failed = [_about(task) for task in ended if task.status == "failed"]
    done = [_about(task) for task in ended if task.status == "completed" and (task.finished_at or 0) > since]
    asked = [f"{words.asker(room, decision)}: {decision.summary}" for decision in room.decisions.values()]
    alerts = [alert.message for alert in room.alerts.values() if not alert.dismissed]
    parts = [
        _Part(counted(len(asked), "decision"), ("◆", "warn"), asked),
        _Part(counted(len(alerts), "alert"), ("!", "bad"), alerts),
        _Part(f"{counted(len(failed), 'task')} failed", ("✗", "bad"), failed),
        _Part(f"{counted(len(done), 'task')} done", ("✓", "good"), done),
        _Part(f"{counted(len(lost), 'message')} not delivered", ("✗", "bad"), lost),
    ]
    return [part for part in parts if part.items]


def _usage_parts(room: Room, usage: UsageReport, now: float) -> list[_Part]:
    """A limit that still holds is among the alerts."""
    limits = [_about_limit(room, limit, now) for limit in usage["limits"] if limit["ended_at"]]
    agents = sorted(usage["agents"], key=lambda row: -row["tokens"])
    used = [f"{row['agent']} ({row['cli']}) · {amount(row['tokens'], row['cost'])}" for row in agents]
    total, cost = f"{words.thousands(usage['total']['tokens'])} tokens", usage["total"]["cost"]
    parts = [
        _Part(counted(len(limits), "usage limit"), ("○", "muted"), limits),
        _Part(total if cost is None else f"{total}, {dollars(cost)}", ("·", "muted"), used),
    ]
    return [part for part in parts if part.items]


def _about_limit(room: Room, limit: LimitRow, now: float) -> str:
    account, ended_at = room.accounts.get(limit["cli"]), limit["ended_at"] or now
    title = account.title if account else limit["cli"]
    return f"{title} waited from {moment(limit['began_at'], now)} to {moment(ended_at, now)}"


def _about(task: Task) -> str:
    used = amount(task.tokens_used, task.cost)
    return " · ".join(
        filter(None, (f"#{task.id} {task.subject}", name_of(task.owner or ""), used, task.reason))
    )


def _lines(parts: list[_Part], width: int) -> list[Line]:
    lines: list[Line] = []
    for heading, (mark, role), items in parts:
        lines += [(), ((heading, "bold"),)]
        for item in items[:_LISTED]:
            lines += hanging(((f"{mark} ", role),), wrap(brief(item), width - 2))
        if len(items) > _LISTED:
            lines.append(((f"  and {len(items) - _LISTED} more", "muted"),))
    return lines[1:] or wrap("Nothing finished, nothing failed, and nothing waits for you.", width)
