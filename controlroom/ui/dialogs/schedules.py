"""Each schedule's last result and next time, kept current while it is open."""

import time

from controlroom.model import schedules
from controlroom.model.room import Room
from controlroom.model.summary import run_in_words
from controlroom.ui.room.state import RoomState
from controlroom.ui.toolkit.dialog import Dialog, DialogStack
from controlroom.ui.toolkit.lines import Line, brief, hanging, wrap

_ROLES = {"completed": "good", "failed": "bad", "not_started": "bad"}


class SchedulesDialog(Dialog):
    def __init__(self, dialogs: DialogStack, state: RoomState) -> None:
        super().__init__(dialogs, "Schedules")
        self._state = state

    def version(self) -> object:
        room = self._state.room
        return room.info.up, [(each, schedules.result(room, each)) for each in room.schedules.values()]

    def content(self, width: int) -> list[Line]:
        return _lines(self._state.room, width)


def _lines(room: Room, width: int) -> list[Line]:
    shown: list[Line] = []
    for schedule in room.schedules.values():
        result = schedules.result(room, schedule)
        outcome = run_in_words(result, schedule.tasks, schedule.skipped, schedule.error)
        last = f"{_local(schedule.last_at)} · {outcome}" if schedule.last_at else outcome
        coming = _local(schedule.next_at) if room.info.up else "once the room is up"
        shown += [
            ((brief(schedule.name), "bold"), (f"  {brief(schedule.when)}", "muted")),
            *hanging((("  Last  ", "muted"),), wrap(last, width - 8, _ROLES.get(result or "", ""))),
            *hanging((("  Next  ", "muted"),), wrap(coming, width - 8)),
            (),
        ]
    return shown[:-1]


def _local(moment: float) -> str:
    return time.strftime("%a %b %d %H:%M", time.localtime(moment))
