"""Running all the rules, and knowing when that is not needed."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields
from operator import attrgetter

from controlroom.model.records import Agent, Message, Record
from controlroom.model.room import Room
from controlroom.model.states import Table
from controlroom.rules import (
    alerts,
    choices,
    dispatch,
    followup,
    idle_shutdown,
    native,
    overloads,
    reviews,
    schedules,
    supervision,
    usage_limits,
    watchdog,
)
from controlroom.rules.actions import Action
from controlroom.rules.alerts import AlertCause
from controlroom.rules.clock import Clock
from controlroom.rules.tool_loops import ToolLoops
from controlroom.rules.traffic import FailedMail, MessageLoops

Rule = Callable[[Room, Clock], Iterable[Action | AlertCause]]
# These change all the time while an agent works, and no rule needs them sooner than in a second.
_READINGS = {
    "activity",
    "heard_at",
    "wrote_at",
    "context_tokens",
    "tokens_used",
    "cost",
    "memory_mb",
    "details",
}
_state_of = attrgetter(*(field.name for field in fields(Agent) if field.name not in _READINGS))


class Engine:
    """Runs the rules when a change or a timer calls for it. It does no I/O, and is told the time."""

    def __init__(self, room: Room, now: float, on_error: Callable[[Exception], object]) -> None:
        self.room, self.clock = room, Clock(room, now)
        self._on_error = on_error
        self._loops, self._failed_mail = MessageLoops(), FailedMail(room)
        self._tool_loops = ToolLoops()
        self._states: dict[str, object] = {}
        self._stale = True  # something that the rules read has changed
        self._rules: list[Rule] = [
            usage_limits.wait_out_limits,
            schedules.run_when_due,
            followup.follow_up,
            overloads.retry_agents_without_tasks,
            dispatch.hand_out,
            choices.choices,
            reviews.review_and_land,
            native.start_ready,
            idle_shutdown.stop_finished,
            followup.ended_tasks,
            followup.failed_checks,
            watchdog.watch_agents,
            watchdog.watch_deaths,
            watchdog.watch_requests,
            self._tool_loops.causes,
            self._loops.causes,
            self._failed_mail.causes,
        ]

    def notice(self, changes: Mapping[tuple[Table, str], Record | None]) -> None:
        """Must be given every change to the room, by table and key. None is a record that is gone."""
        for (table, key), record in changes.items():
            if record is not None:
                self._loops.see(self.room, record)
                self._failed_mail.see(record)
                self._tool_loops.see(record)
            if table == "agent":
                before = self._states.pop(key, None)
                if record is not None:
                    self._states[key] = _state_of(record)
                if before != self._states.get(key):
                    self._stale = True
            elif table not in ("entry", "spending") and not (
                isinstance(record, Message) and not record.routed
            ):
                self._stale = True
            self.clock.wake_in(1)

    def decide(self, now: float) -> list[Action]:
        """What should happen now. A rule that fails does not stop the others."""
        timer_due = now >= self.clock.due or now < self.clock.now  # or the time was set back
        # Mail that is on its way depends on the drivers too, and they leave no trace in the room.
        if not (self._stale or timer_due or self.room.mail_index.woken):
            return []
        self._stale = False
        complete = True
        self.clock.begin_pass(now)
        found: list[Action | AlertCause] = []
        for rule in self._rules:
            try:
                found += rule(self.room, self.clock)
            except Exception as error:
                complete = False
                self._on_error(error)
        actions, causes = _split(found)
        causes = usage_limits.without_consequences(self.room, causes)
        reports, causes = _split(supervision.lead_first(self.room, self.clock, causes, complete=complete))
        return [*actions, *reports, *alerts.reconcile(self.room, self.clock, causes, complete=complete)]


def _split(found: Iterable[Action | AlertCause]) -> tuple[list[Action], list[AlertCause]]:
    items = list(found)
    actions = [item for item in items if not isinstance(item, AlertCause)]
    return actions, [item for item in items if isinstance(item, AlertCause)]
