"""Bringing up for review what has landed on a lead's branch, when no task of the lead will hand it in."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field

from controlroom.errors import Refused
from controlroom.hub.changes.hand_in import HandIn
from controlroom.hub.changes.rounds import LANDED_UNDER_LEADS
from controlroom.hub.scheduler import Scheduler
from controlroom.hub.storage.store import Store
from controlroom.hub.worktrees.repository import Repository
from controlroom.model.records import Task


@dataclass
class LeadsBranches:
    store: Store
    scheduler: Scheduler
    repository: Repository
    hand_in: HandIn
    _tried: set[str] = field(default_factory=set, init=False)  # the keys of tasks
    _turn: asyncio.Lock = field(default_factory=asyncio.Lock, init=False)

    def keep_up(self) -> None:
        for key in self._landed():
            if key not in self._tried:
                self._tried.add(key)
                self.scheduler.spawn(self._see_to(key))

    async def _see_to(self, key: str) -> None:
        async with self._turn:
            with suppress(Refused):  # the next hub tries again
                await self._offer(self.store.room.tasks[key])
                self.store.remember(LANDED_UNDER_LEADS, [each for each in self._landed() if each != key])
                self._tried.discard(key)

    async def _offer(self, landed: Task) -> None:
        room = self.store.room
        owner = room.agents.get(landed.owner or "")
        lead = room.agents.get(owner.parent or "") if owner else None
        if lead is None or any(task.open and task.branch == landed.into for task in room.tasks.values()):
            return
        main = await asyncio.to_thread(self.repository.open)
        if tip := await asyncio.to_thread(main.tip, landed.into or ""):
            await self.hand_in.adopt(main, lead, tip, await self.repository.target_of(main, lead), None)

    def _landed(self) -> list[str]:
        return self.store.recall(LANDED_UNDER_LEADS) or []
