"""Keeping the members and tasks of a team that is over out of the room, until it is opened again."""

import json
from contextlib import suppress
from pathlib import Path

from controlroom.drivers.claude.teams import files
from controlroom.drivers.claude.teams.notes import TASK_BLOCKS, TASK_STAMPS
from controlroom.drivers.ports import Port
from controlroom.host.paths import private_dir, write_private
from controlroom.model.packing import pack, unpack
from controlroom.model.records import Agent, Task


def names(port: Port) -> list[str]:
    return [file.stem for file in files.listing(port.folder / "teams") if file.suffix == ".json"]


def store(port: Port, team: str) -> None:
    """Takes a team out of the room. Its messages stay in the journal."""
    everything: list[Agent | Task] = [*port.room.agents.values(), *port.room.tasks.values()]
    records = [record for record in everything if record.team == team]
    if any(isinstance(record, Task) or record.role == "teammate" for record in records):
        private_dir(port.folder / "teams")
        write_private(_file(port, team), json.dumps([(record.TABLE, pack(record)) for record in records]))
    for record in records:
        port.drop(record)
    port.remember(TASK_STAMPS.of(team), None)
    port.remember(TASK_BLOCKS.of(team), None)
    for alert in list(port.room.alerts.values()):
        if any(f"/{team}/" in f"/{subject}" for subject in (alert.agent, alert.task, alert.about)):
            port.clear(*alert.subject)


def restore(port: Port, team: str) -> None:
    with suppress(OSError, ValueError, TypeError):
        for table, data in json.loads(_file(port, team).read_bytes()):
            record = unpack(table, data)
            if port.room.get(table, record.key) is None:
                port.put(record)


def _file(port: Port, team: str) -> Path:
    return port.folder / "teams" / f"{team}.json"
