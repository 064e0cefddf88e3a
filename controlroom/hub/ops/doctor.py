"""The doctor's findings, for the screen."""

import asyncio
from typing import Any

from controlroom.hub.callers import Caller
from controlroom.hub.ops import op
lazy from controlroom.doctor import examine
lazy from controlroom.hub.core import Hub


@op("anyone")
async def doctor(hub: Hub, caller: Caller) -> dict[str, Any]:
    """What `controlroom doctor --json` prints, for the environment in which the room runs."""

    found = await asyncio.to_thread(examine, hub.project, hub.env)
    return {"findings": [finding.as_json() for finding in found]}
