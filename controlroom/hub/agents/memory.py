"""How much memory each agent takes, and whether the machine is short of it."""

import asyncio
from dataclasses import dataclass

from controlroom.host import processes
from controlroom.hub.agents.leftovers import Leftovers
from controlroom.hub.agents.roster import running_members
from controlroom.hub.storage.store import Store

SHORT_MEMORY_MB = 500


@dataclass
class MemoryMeter:
    store: Store
    leftovers: Leftovers

    async def sample(self) -> None:
        """Samples each agent's memory, and what the machine has left."""
        pids = {a.key: a.pid for a in self.store.room.agents.values() if a.live and a.pid}
        sizes = await asyncio.to_thread(processes.memory_mb, pids.values()) if pids else {}
        for key, pid in pids.items():
            agent, size = self.store.room.agents.get(key), sizes.get(pid)
            if agent and agent.live and size is not None and abs(size - (agent.memory_mb or 0)) > size / 50:
                self.store.update(agent, memory_mb=size)
        self.store.update(self.store.room.info, memory_short=processes.available_mb() < SHORT_MEMORY_MB)
        for agent in [a for a in running_members(self.store.room) if a.background or a.activity]:
            await self.leftovers.note_commands(agent)
