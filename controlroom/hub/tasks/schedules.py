"""Keeping the schedules in step with the config, and turning each run into tasks."""

import time
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from controlroom.api.schedules import RunSchedule, ScheduleRow, Schedules
from controlroom.errors import Refused
from controlroom.hub.callers import Caller
from controlroom.hub.project import Project
from controlroom.hub.storage.store import Store, Unwritable
from controlroom.hub.tasks.pipelines import Pipelines
from controlroom.model import schedules, timetable
from controlroom.model.records import USER, Schedule
lazy from controlroom.config import Config


@dataclass
class ScheduleRunner:
    store: Store
    project: Project
    pipelines: Pipelines

    def follow_config(self, config: Config, *, was_up: bool) -> None:
        """A schedule that fell due while the room was down stays due, and so runs at once."""
        now, known = time.time(), self.store.room.schedules
        for gone in [schedule for schedule in known.values() if schedule.name not in config.schedules]:
            self.store.drop(gone)
        for name, wanted in config.schedules.items():
            before = known.get(name) or Schedule(name=name)
            every = timetable.seconds_in(wanted.every) if wanted.every else None
            when = wanted.cron or f"every {wanted.every}"
            schedule = replace(before, cron=wanted.cron, every=every, when=when)
            same_times = (before.cron, before.every) == (wanted.cron, every)
            if not (same_times and was_up):
                schedule = replace(schedule, since=now)
            if not (same_times and before.next_at <= now):
                schedule = replace(schedule, next_at=_next_time(schedule, now))
            self.store.put(schedule)

    def due(self, schedule: Schedule) -> None:
        """The run and the next time are journalled in one step, so no run is lost or made twice."""
        now = time.time()
        try:
            with self.store.atomic():
                schedule = self.store.update(schedule, next_at=_next_time(schedule, now))
                if self._is_open(schedule):
                    self.store.update(schedule, skipped=schedule.skipped + 1)
                else:
                    self._run(schedule)
        except Unwritable:
            raise
        except Refused as error:
            next_at = _next_time(schedule, now)
            self.store.update(schedule, next_at=next_at, last_at=now, tasks=[], skipped=0, error=str(error))

    @RunSchedule.handler
    def run_schedule(self, caller: Caller, request: RunSchedule) -> list[str]:
        self.project.require_up()
        known = self.store.room.schedules
        if request.name not in known:
            raise Refused(f"There is no schedule {request.name!r}. Known: {', '.join(known) or 'none'}")
        if self._is_open(known[request.name]):
            raise Refused(f"The last run of {request.name} is still open. Let it finish, or cancel it")
        return self._run(known[request.name])

    @Schedules.handler
    def list_schedules(self, caller: Caller, request: Schedules) -> list[ScheduleRow]:
        room = self.store.room
        return [
            {
                "name": schedule.name,
                "when": schedule.when,
                "next_at": _iso(schedule.next_at) if room.info.up else None,
                "last_at": _iso(schedule.last_at) if schedule.last_at else None,
                "last_result": schedules.result(room, schedule),
                "tasks": schedule.tasks,
                "skipped": schedule.skipped,
                "error": schedule.error,
            }
            for schedule in room.schedules.values()
        ]

    def _is_open(self, schedule: Schedule) -> bool:
        return any(task.unsettled for task in schedules.last_run(self.store.room, schedule))

    def _run(self, schedule: Schedule) -> list[str]:
        wanted, user = self.project.config.schedules[schedule.name], Caller(USER)
        topic = wanted.topic or schedule.name
        if wanted.pipeline:
            tasks = self.pipelines.start(user, wanted.pipeline, topic)
        else:
            tasks = self.pipelines.add_steps(user, [wanted.step()], topic)
        ids = [self.store.update(task, schedule=schedule.name).id for task in tasks]
        self.store.update(schedule, last_at=time.time(), tasks=ids, skipped=0, error="")
        return ids


def _next_time(schedule: Schedule, now: float) -> float:
    if schedule.every:
        return timetable.next_by_interval(schedule.every, schedule.since, now)
    return timetable.next_by_cron(schedule.cron or "", now)


def _iso(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="seconds")
