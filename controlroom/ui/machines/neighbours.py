"""Whether another room on this machine needs the user, for a screen that shows only one."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from controlroom.api.rooms import RoomRow
lazy from controlroom.api import local_rooms

LOOK_SECONDS = 5.0


class Neighbours:
    def __init__(self, changed: Callable[[], None]) -> None:
        self.rooms: list[RoomRow] = []
        self._changed = changed

    async def watch(self, own: Path | None) -> None:
        """It only asks now and then, since a subscription would keep their hubs running."""
        while True:
            found = await asyncio.to_thread(local_rooms.listing, without=own)
            if found["rooms"] != self.rooms:
                self.rooms = found["rooms"]
                self._changed()
            await asyncio.sleep(LOOK_SECONDS)
