"""The rooms that one screen has open, and the one that its panels show."""

import asyncio
import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from controlroom.api.rooms import Address
from controlroom.errors import Refused
from controlroom.ui.open_room import OpenRoom
from controlroom.ui.room.link import Link, NoLink
from controlroom.ui.toolkit.jobs import Jobs
lazy from controlroom.api import local_rooms
lazy from controlroom.ui.machines.far_link import FarLink
lazy from controlroom.ui.machines.machine import FarMachine

LOOK_SECONDS = 2.0
REFUSED_PAUSE_SECONDS = 10.0


class RoomSet:
    def __init__(
        self,
        first: OpenRoom,
        machines: Sequence[FarMachine],
        open_room: Callable[[Link], OpenRoom],
        jobs: Jobs,
        changed: Callable[[], None],
        *,
        read_only: bool,
    ) -> None:
        self.current = first
        self.about = first  # the room of the open dialog or page, which a card of any room may have opened
        self.machines = {machine.host: machine for machine in machines}
        self.known: dict[str | None, list[Address]] = {}  # by host, once that has answered
        self._rooms = {first.link.address: first}
        self._following: dict[Address, asyncio.Task[None]] = {}
        self._open_room, self._jobs, self._changed, self._read_only = open_room, jobs, changed, read_only
        for machine in machines:
            machine.changed = changed

    def __iter__(self) -> Iterator[OpenRoom]:
        """This machine's first, then each host's."""
        rooms = (room for room in self._rooms.values() if not isinstance(room.link, NoLink))
        return iter(sorted(rooms, key=lambda room: (room.state.host or "", room.link.address.project)))

    @property
    def closed(self) -> list[Address]:
        """The rooms that have no hub running."""
        return [address for known in self.known.values() for address in known if address not in self._rooms]

    def watch(self) -> None:
        """Opens every room whose hub runs, now or later. It starts none."""
        self._jobs.start(self._watch_here())
        for host, machine in self.machines.items():
            self._jobs.start(machine.watch(partial(self._listed, host)))

    def open(self, address: Address) -> OpenRoom:
        if address not in self._rooms:
            if address.host:
                link: Link = FarLink(self.machines[address.host], address.project)
            else:
                link = Link(Path(address.project))
            self._rooms[address] = self._open_room(link)
            self.follow(self._rooms[address])
        return self._rooms[address]

    def follow(self, room: OpenRoom) -> None:
        self._following[room.link.address] = self._jobs.start(self._follow(room))
        self._name_rooms()

    async def _follow(self, room: OpenRoom) -> None:
        while True:
            try:
                await room.link.follow(room, read_only=self._read_only)
            except Refused as error:
                room.lost_hub(str(error))
                await asyncio.sleep(REFUSED_PAUSE_SECONDS)

    async def _watch_here(self) -> None:
        while True:
            self._listed(None, await asyncio.to_thread(local_rooms.running))
            await asyncio.sleep(LOOK_SECONDS)

    def _listed(self, host: str | None, running: dict[str, bool]) -> None:
        before = (self.known.get(host), set(self._rooms))
        known = self.known[host] = [Address(host, project) for project in running]
        for address, room in list(self._rooms.items()):
            if address.host == host and address not in known and room not in (self.current, self.about):
                del self._rooms[address]  # its project has been moved or deleted
                self._following.pop(address).cancel()
                room.panels.chat.save_draft()
        for address in known:
            if running[address.project]:
                self.open(address)
        if before != (known, set(self._rooms)):
            self._changed()

    def _name_rooms(self) -> None:
        """Gives each as few folders of its path as tell it from the others."""
        unnamed = list(self)
        for folders in itertools.count(1):
            uses = Counter(room.link.address.label(folders) for room in unnamed)
            for room in unnamed:
                room.state.label = room.link.address.label(folders)
            unnamed = [room for room in unnamed if uses[room.state.label] > 1]
            if not unnamed:
                return
