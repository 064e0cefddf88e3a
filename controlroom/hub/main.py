"""The life of the hub process: start, tick, and leave when nobody needs it."""

import asyncio
import gc
import os
import signal
import sqlite3
import time
from contextlib import suppress
from pathlib import Path

from controlroom.api.rooms import ONCE_SECONDS
from controlroom.drivers.vendors import AGENT_VARIABLES, SOURCES
from controlroom.errors import Refused
from controlroom.host import paths
from controlroom.hub import log
from controlroom.hub.assembly import Hub
from controlroom.hub.serving.server import Server
from controlroom.hub.storage.locks import HubLock, await_deleted_state
from controlroom.hub.upkeep import Upkeep

LINGER_TICKS = 4  # of a second each, with no client and no live agent
WEIGH_TICKS = 10  # while agents work, and six times that at rest
RELEASE_TICKS = 60  # with no screen open, after which held-back dialogs go to their panes
TIDY_TICKS = 600


def run(project: Path) -> None:
    for name in AGENT_VARIABLES:  # an agent's command may have started this hub
        os.environ.pop(name, None)
    await_deleted_state(project)
    folder = paths.state_dir(project)
    lock = HubLock(folder)
    if not lock.take():
        return
    log.start(folder)
    if not project.exists():  # whoever started this hub has been running since before a move
        project = paths.project_of(folder) or project
    try:
        asyncio.run(_live(project, lock))
    except Exception as error:
        log.error(error)
        words = (
            str(error)
            if isinstance(error, Refused)
            else f"The hub failed: {error!r}. See {folder / log.NAME}"
        )
        try:
            paths.write_private(folder / "hub.error", words)
        except OSError:
            (folder / "hub.error").touch()  # which takes no room on a full disk


async def _live(project: Path, lock: HubLock) -> None:
    hub = Hub(project)
    loop = asyncio.get_running_loop()
    loop.set_exception_handler(
        lambda _, context: context.get("exception") and hub.alerts.fault(context["exception"])
    )
    server = hub.server
    upkeep = Upkeep(hub.store, hub.project, hub.alerts, hub.lifecycle, hub.move, server, lock)
    hub.store.on_lost, server.before_call = upkeep.write_state_again, upkeep.check
    server.listen()
    loop.add_signal_handler(signal.SIGTERM, server.replaced.set)
    hub.move.follow()
    await hub.lifecycle.restore()
    for make_source in SOURCES:
        try:
            source = make_source(hub.port)
            hub.drivers.sources.append(source)
            await source.start()
        except Exception as error:
            hub.alerts.fault(error)
    hub.loop.restored = True
    server.ready.set()
    hub.scheduler.wake()
    gc.freeze()
    gc.enable()
    await _tick(hub, server, upkeep)
    server.close()
    hub.keeper.dismiss()
    hub.close()
    os._exit(0)  # worker threads may be waiting on tmux or git, and nothing depends on them now


async def _tick(hub: Hub, server: Server, upkeep: Upkeep) -> None:
    """Gives the rules their clock. Returns when the hub should leave."""
    ticks = unneeded = unwatched = 0
    while not server.replaced.is_set():
        upkeep.check()
        needed = (
            server.clients or hub.store.unsaved or any(agent.live for agent in hub.store.room.agents.values())
        )
        unneeded = 0 if needed else unneeded + 1
        if unneeded > LINGER_TICKS:
            hub.lifecycle.end()
            return
        unwatched = 0 if hub.screens.answering else unwatched + 1
        if unwatched >= RELEASE_TICKS:
            for agent in {
                d.agent for d in hub.store.room.decisions.values() if d.answerable and d.kind != "choice"
            }:
                if driver := hub.drivers.get(agent):
                    hub.scheduler.spawn(driver.release())
        unweighed = any(a.live and a.pid and a.memory_mb is None for a in hub.store.room.agents.values())
        if ticks % (WEIGH_TICKS * (6 if hub.loop.at_rest else 1)) == 1 or (unweighed and ticks % 2):
            hub.scheduler.spawn(hub.memory.sample())
        if ticks % TIDY_TICKS == TIDY_TICKS - 1:
            with suppress(sqlite3.Error):
                hub.store.journal.forget("call:", time.time() - TIDY_TICKS)
                hub.store.journal.forget("user-call:", time.time() - ONCE_SECONDS)
        hub.config_watch.look()
        hub.scheduler.wake()
        await asyncio.sleep(0)
        hub.delivery.chase(time.time())
        ticks += 1
        with suppress(TimeoutError):
            async with asyncio.timeout(1):
                await server.replaced.wait()
