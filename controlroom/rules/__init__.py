"""Rules: functions from the room and the time to actions. No I/O."""

from controlroom.model.room import Room
from controlroom.rules import delivery, dispatch
from controlroom.rules.actions import Action


def decide(room: Room, now: float) -> list[Action]:
    return [*delivery.deliver(room), *dispatch.dispatch(room), *dispatch.deadlines(room, now)]
