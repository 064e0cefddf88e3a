"""Starting each schedule's run when it is due, and telling the user of one that could not start."""

from collections.abc import Iterator

from controlroom.api.fixes import fix
from controlroom.api.schedules import RunSchedule
from controlroom.model.room import Room
from controlroom.rules.actions import Action, ScheduleDue, Set
from controlroom.rules.alerts import AlertCause
from controlroom.rules.clock import Clock


def run_when_due(room: Room, clock: Clock) -> Iterator[Action | AlertCause]:
    """Unlike the timers, this counts time asleep: what was missed is made up."""
    if not room.info.up:
        return
    for schedule in room.schedules.values():
        wait = schedule.next_at - clock.now
        if wait <= 0:
            yield ScheduleDue(schedule)
        elif schedule.every and wait > schedule.every + 1:  # the clock was set back
            yield Set(schedule, since=clock.now, next_at=clock.now + schedule.every)
        else:
            clock.wake_in(wait)
        if schedule.error:
            text = f"The schedule {schedule.name} could not start: {schedule.error}"
            again = fix(f"Run {schedule.name} now", RunSchedule(name=schedule.name))
            yield AlertCause("schedule_failed", 0, text, about=schedule.name, fixes=[again])
