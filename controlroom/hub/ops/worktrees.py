"""Operations on an agent's worktree."""

from controlroom.hub.callers import Caller
from controlroom.hub.ops import op
lazy from controlroom.hub import worktrees
lazy from controlroom.hub.core import Hub


@op("user")
async def diff(hub: Hub, caller: Caller, *, agent: str) -> str:
    """All that an agent has changed in its worktree, committed or not."""

    found = hub.room.find_agent(agent)
    hub.crew.refresh_worktree(found)
    return await worktrees.diff(hub, found)
