"""Checking that a task is as complete as its owner says."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from controlroom.hub.core import Hub


async def gate_native(hub: "Hub", task: str, outputs: list[str], check: str | None) -> str | None:
    missing = [path for path in outputs if not Path(hub.project, path).exists()]
    return f"Task {task} is not complete: {', '.join(missing)} is missing" if missing else None
