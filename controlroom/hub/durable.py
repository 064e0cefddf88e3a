"""A call that changed something is acknowledged only once a power cut cannot take that back."""

from collections.abc import Awaitable, Callable
from typing import Any

from controlroom.hub import ops
from controlroom.hub.callers import Caller
from controlroom.hub.core import Hub


def call(hub: Hub, identify: Callable[[], Caller], name: str, args: dict[str, Any], once: object) -> object:
    """As `ops.call`. What only reads, and what the hub writes by itself, never waits for the disk."""
    before = hub.store.journal.writes
    result = ops.call(hub, identify, name, args, once)

    def needs_sync() -> bool:
        # This may repeat a call that the last hub wrote, and did not live to sync.
        return hub.store.journal.writes != before or hub.store.never_synced

    async def once_on_disk() -> object:
        value = await result if isinstance(result, Awaitable) else result
        if needs_sync():
            await hub.store.sync()
        return value

    if ops.find(name).who != "anyone" and (isinstance(result, Awaitable) or needs_sync()):
        return once_on_disk()
    return result
