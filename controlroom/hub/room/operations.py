"""Operations on the room as a whole."""

import asyncio
import time
from dataclasses import asdict, dataclass
from itertools import islice

from controlroom.api import public
from controlroom.api.room import (
    ConfigChanges,
    ConfigDiff,
    Dismiss,
    Doctor,
    Down,
    DownResult,
    Findings,
    Inspect,
    Log,
    LogPage,
    Ping,
    Up,
    UpResult,
)
from controlroom.api.rooms import Counts, RequireUser, RoomCounts
from controlroom.api.rows import RoomStatus
from controlroom.api.status import Status, StatusLine
from controlroom.hub import config_review
from controlroom.hub.agents.roster import running_members
from controlroom.hub.callers import Caller
from controlroom.hub.driver_table import DriverTable
from controlroom.hub.project import Project
from controlroom.hub.room.lifecycle import Lifecycle
from controlroom.hub.room.teams import TeamOperations
from controlroom.hub.storage.store import Store
from controlroom.model import aging, summary
from controlroom.model.records import Message, key_of
from controlroom.model.views import in_scope
lazy from controlroom.config import load
lazy from controlroom.doctor import examine

LOG_PAGE = 500


@dataclass
class RoomOperations:
    store: Store
    project: Project
    drivers: DriverTable
    lifecycle: Lifecycle
    teams: TeamOperations

    @Up.handler
    async def up(self, caller: Caller, request: Up) -> UpResult:
        notes = await self.lifecycle.up(self.project.reviewed(request.config), request.env, demo=request.demo)
        return {"notes": notes, "agents": [agent.name for agent in running_members(self.store.room)]}

    @ConfigChanges.handler
    def config_changes(self, caller: Caller, request: ConfigChanges) -> ConfigDiff:
        config = load(self.project.path)
        return {"diff": self.project.changes_in(config), "digest": config_review.digest(config)}

    @Ping.handler
    def ping(self, caller: Caller, request: Ping) -> None:
        """Shows that the hub is alive."""

    @Down.handler
    async def down(self, caller: Caller, request: Down) -> DownResult:
        return await self.lifecycle.down()

    @Status.handler
    async def status(self, caller: Caller, request: Status) -> RoomStatus:
        await self.teams.bring_in(request.team)
        room = self.store.room
        status = public.status(room, request.team)
        if request.recent and request.team is None:
            old_agents, old_tasks = aging.old_agents(room, time.time()), aging.old_tasks(room, time.time())
            agents = [row for row in status["agents"] if key_of(row["team"], row["name"]) not in old_agents]
            tasks = [row for row in status["tasks"] if key_of(row["team"], row["id"]) not in old_tasks]
            status["left_out"] = (len(status["agents"]) - len(agents), len(status["tasks"]) - len(tasks))
            status["agents"], status["tasks"] = agents, tasks
        return status

    @StatusLine.handler
    def status_line(self, caller: Caller, request: StatusLine) -> str:
        return summary.status_line(self.store.room)

    @RoomCounts.handler
    def room_counts(self, caller: Caller, request: RoomCounts) -> Counts:
        room = self.store.room
        return {
            "up": room.info.up,
            "working": summary.working(room),
            "decisions": len(room.decisions),
            "alerts": summary.open_alerts(room),
        }

    @RequireUser.handler
    def require_user(self, caller: Caller, request: RequireUser) -> None:
        """Any other caller has been refused by now."""

    @Log.handler
    async def log(self, caller: Caller, request: Log) -> LogPage:
        if request.after is None:
            await self.teams.bring_in(request.team)
            for source in self.drivers.sources:
                await source.caught_up()
            self.store.flush()
        page = list(
            islice(self.store.journal.scan("message", newest_first=False, beyond=request.after), LOG_PAGE)
        )
        shown = [
            public.message(m)
            for m in page
            if isinstance(m, Message) and in_scope(self.store.room, request.team, m)
        ]
        return {"messages": shown, "next": (page[-1].time, page[-1].key) if len(page) == LOG_PAGE else None}

    @Inspect.handler
    def inspect(self, caller: Caller, request: Inspect) -> dict[str, object]:
        return asdict(self.store.record(request.table, request.key))

    @Dismiss.handler
    def dismiss(self, caller: Caller, request: Dismiss) -> None:
        if alert := self.store.room.alerts.get(request.id):
            self.store.update(alert, dismissed=True, cleared_at=None if alert.by_rule else time.time())

    @Doctor.handler
    async def doctor(self, caller: Caller, request: Doctor) -> Findings:
        found = await asyncio.to_thread(examine, self.project.path, self.project.env)
        return {"findings": [finding.as_json() for finding in found]}
