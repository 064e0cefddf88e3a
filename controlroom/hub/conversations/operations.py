"""Operations that read a conversation, and that list what `/` and `@` complete."""

import asyncio
import time
from dataclasses import dataclass, field
from pathlib import Path

from controlroom.api.conversations import FindFiles, ListCommands, Page, ReadConversation, SlashCommand
from controlroom.drivers.ports import Port
from controlroom.drivers.vendors import VENDORS
from controlroom.errors import Refused
from controlroom.hub.callers import Caller
from controlroom.hub.driver_table import DriverTable
from controlroom.hub.storage.store import Store
lazy from controlroom.drivers.paging import ConversationReader, empty_page
lazy from controlroom.host import file_names
lazy from controlroom.hub.conversations.reported import ReportedConversations

READERS_KEPT = 20
LISTING_SECONDS = 5  # for which a folder's files are not listed again


@dataclass
class ConversationOperations:
    store: Store
    drivers: DriverTable
    port: Port
    _started_at: float = field(default_factory=time.time, init=False)  # of this hub
    # By agent and subagent. A subagent's row goes when it ends, which is when its last words are read.
    _readers: dict[tuple[str, str], ConversationReader] = field(default_factory=dict, init=False)
    _listing: tuple[str, float, asyncio.Task[list[str]]] | None = field(default=None, init=False)

    @ReadConversation.handler
    async def read_conversation(self, caller: Caller, request: ReadConversation) -> Page:
        asked = (request.agent, request.subagent)
        if asked in self._readers and request.agent not in self.store.room.agents:
            return await asyncio.to_thread(self._readers[asked].read, request)
        agent = self.store.room.find_agent(request.agent)
        vendor = VENDORS.get(agent.cli)
        if vendor is None or vendor.conversation is None:
            return ReportedConversations(self.store, self._started_at).read(agent, request)
        reader = vendor.conversation(self.port, agent, request.subagent)
        if reader is None:
            return empty_page(request)
        self._readers[agent.key, request.subagent] = reader
        if len(self._readers) > READERS_KEPT:
            del self._readers[next(iter(self._readers))]
        return await asyncio.to_thread(reader.read, request)

    @ListCommands.handler
    async def list_commands(self, caller: Caller, request: ListCommands) -> list[SlashCommand]:
        agent = self.store.room.find_agent(request.agent)
        if not agent.live:
            raise Refused(f"{agent.name} is not running, so its commands are not known")
        driver = self.drivers.get(agent.key)
        return await driver.commands() if driver else []

    @FindFiles.handler
    async def find_files(self, caller: Caller, request: FindFiles) -> list[str]:
        folder = self.store.room.find_agent(request.agent).cwd or str(self.port.project)
        now = time.monotonic()
        if self._listing is None or self._listing[0] != folder or now - self._listing[1] > LISTING_SECONDS:
            listing = asyncio.to_thread(file_names.below, Path(folder), self.port.env)
            self._listing = (folder, now, asyncio.create_task(listing))
        return await asyncio.to_thread(file_names.best, await self._listing[2], request.query)
