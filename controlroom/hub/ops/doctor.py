"""The doctor's findings, for the screen."""

import asyncio
from typing import TYPE_CHECKING, Any

from controlroom.hub.callers import Caller
from controlroom.hub.ops import op

if TYPE_CHECKING:
    from controlroom.hub.core import Hub


@op("anyone")
async def doctor(hub: "Hub", caller: Caller) -> dict[str, Any]:
    """What `controlroom doctor --json` prints, for the environment in which the room runs."""
    from controlroom.doctor import examine

    found = await asyncio.to_thread(examine, hub.project, hub.env)
    return {"findings": [finding.as_json() for finding in found]}
