"""A task's place in the order in which ready tasks are handed out."""

import time
from dataclasses import dataclass

from controlroom.api import public
from controlroom.api.rows import TaskRow
from controlroom.api.tasks import PutFirst
from controlroom.hub.callers import Caller
from controlroom.hub.storage.store import Store


@dataclass
class OrderOperations:
    store: Store

    @PutFirst.handler
    def put_first(self, caller: Caller, request: PutFirst) -> TaskRow:
        task = self.store.room.own_task(request.id)
        task = self.store.update(task, put_first_at=time.time() if request.first else None)
        return public.task(self.store.room, task)
