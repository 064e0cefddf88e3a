"""Operations on native teams."""

import asyncio
from typing import Any

from controlroom.drivers.base import pane_of, process_of
from controlroom.errors import Refused
from controlroom.host import tmux
from controlroom.hub.callers import Caller
from controlroom.hub.ops import op
lazy from controlroom.hub.core import Hub


@op("anyone")
def teams(hub: Hub, caller: Caller) -> list[dict[str, Any]]:
    """The native teams that can be opened, live or left over."""
    return [team for source in hub.sources for team in source.teams()]


@op("user")
async def end_teammate(hub: Hub, caller: Caller, *, agent: str) -> str:
    """Ends the process and pane of a teammate that would not shut down. Its lead goes on listing it."""
    found = hub.room.find_agent(agent)
    if found.role != "teammate" or not found.live:
        raise Refused(f"{found.name} is not a running teammate")
    if (process := process_of(found)) is None:
        raise Refused(f"{found.name} runs inside its lead's process, so it has no pane to end")
    await process.end()
    if pane := pane_of(found):
        await asyncio.to_thread(tmux.close_pane, pane, process.pid)
    await hub.until(lambda: found.key not in hub.room.agents or not hub.room.agents[found.key].live)
    if found.key in hub.room.agents:
        hub.feed(found.key).status("stopped", "process", "by you")
        hub.feed(found.key).update(stopped_by="user")
    return found.key
