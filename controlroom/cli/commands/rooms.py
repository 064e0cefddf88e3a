"""`controlroom rooms`."""

import json
lazy import asyncio

import click

from controlroom.api import bridge, local_rooms
from controlroom.api.rooms import Address, Listing, RoomRow
from controlroom.cli.options import json_option
from controlroom.cli.show import columns, show, show_json
from controlroom.errors import Refused
from controlroom.host import user_config
lazy from controlroom.api.dialing import dial
lazy from controlroom.cli.machines.caller import require_user
lazy from controlroom.model.summary import counted


@click.command()
@json_option
def rooms(as_json: bool) -> None:
    """List the rooms on this machine and on your hosts."""
    hosts = user_config.load().hosts
    found = asyncio.run(_with_hosts(hosts)) if hosts else local_rooms.listing()
    if as_json:
        show_json(found)
        return
    lines = list(columns([_cells(room) for room in found["rooms"]]))
    for problem in found["problems"]:
        where = f"{Address(problem['host'], problem['project'])}: " if problem["project"] else ""
        lines.append(where + problem["message"])
    show("\n".join(lines) or "There is no room yet. Start one in a project with `controlroom up`.")


async def _with_hosts(hosts: list[str]) -> Listing:
    parts = await asyncio.gather(asyncio.to_thread(local_rooms.listing), *map(_listing_of, hosts))
    return {
        "rooms": [room for part in parts for room in part["rooms"]],
        "problems": [problem for part in parts for problem in part["problems"]],
    }


async def _listing_of(host: str) -> Listing:
    try:
        await asyncio.to_thread(require_user)
        async with dial(
            host, "list", remedy="Sign in with `controlroom --all`, or check it with `ssh`"
        ) as far:
            line = await asyncio.wait_for(far.reader.readline(), bridge.GREETING_SECONDS)
        found: Listing = json.loads(line)
    except Refused as error:
        message = str(error)
    except TimeoutError, ValueError:
        message = f"The link to {host} dropped. Try again"
    else:
        for room in found["rooms"]:
            room["host"] = host
        for problem in found["problems"]:
            problem["host"] = host
        return found
    return {"rooms": [], "problems": [{"host": host, "project": None, "message": message}]}


def _cells(room: RoomRow) -> list[str]:
    return [
        str(Address(room["host"], room["project"])),
        "up" if room["up"] else "down",
        f"{room['working']} working" if room["working"] else "",
        counted(room["decisions"], "decision"),
        counted(room["alerts"], "alert"),
    ]
