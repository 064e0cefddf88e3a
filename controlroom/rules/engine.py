"""Running all the rules, and knowing when that is not needed."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields
from operator import attrgetter

from controlroom.model.records import Agent, Message, Record
from controlroom.model.room import Room
from controlroom.rules import alerts, choices, dispatch, followup, native, reaping, watchdog
from controlroom.rules.actions import Action
from controlroom.rules.alerts import Concern
from controlroom.rules.clock import Clock
from controlroom.rules.traffic import Losses, Rallies

Rule = Callable[[Room, Clock], Iterable[Action | Concern]]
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
    """Tell it of every change. It does no I/O, and reads no clock but the one that it is given."""

    def __init__(self, room: Room, now: float, on_error: Callable[[Exception], object]) -> None:
        self.room, self.clock = room, Clock(room, now)
        self._on_error = on_error
        self._rallies, self._losses = Rallies(), Losses(room)
        self._states: dict[str, object] = {}
        self._stale = True
        self._rules: list[Rule] = [
            followup.follow_up,
            dispatch.hand_out,
            choices.choices,
            native.start_ready,
            reaping.reap,
            followup.ends,
            followup.denials,
            watchdog.watch_agents,
            watchdog.watch_requests,
            self._rallies.concerns,
            self._losses.concerns,
        ]

    def notice(self, changes: Mapping[tuple[str, str], Record | None]) -> None:
        for (table, key), record in changes.items():
            if record is not None:
                self._rallies.see(self.room, record)
                self._losses.see(record)
            if table == "agent":
                before = self._states.pop(key, None)
                if record is not None:
                    self._states[key] = _state_of(record)
                self._stale |= before != self._states.get(key)
            elif table != "entry" and not (isinstance(record, Message) and not record.routed):
                self._stale = True
            self.clock.wake_in(1)

    def decide(self, now: float) -> list[Action]:
        """What should happen now. A rule that fails does not stop the others."""
        # Mail that is on its way depends on the drivers too, and they leave no trace in the room.
        if not (self._stale or self.room.ties.woken or not self.clock.now <= now < self.clock.due):
            return []
        self._stale, complete = False, True
        self.clock.begin_pass(now)
        found: list[Action | Concern] = []
        for rule in self._rules:
            try:
                found += rule(self.room, self.clock)
            except Exception as error:
                complete = False
                self._on_error(error)
        concerns = [item for item in found if isinstance(item, Concern)]
        actions = [item for item in found if not isinstance(item, Concern)]
        return [*actions, *alerts.reconcile(self.room, self.clock, concerns, complete=complete)]
