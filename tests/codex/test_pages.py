"""Lists that Codex's app-server gives by the page."""

import asyncio

from controlroom.drivers.codex.command import socket_for
from controlroom.drivers.codex.rpc import Server
from tests.drivers.team import toml
from tests.harness.responses_api import shell


def test_a_list_is_read_to_its_last_page(sandbox, codex, team):
    codex.on("w", "serve", *[shell("sleep 1234", yield_time_ms=250)] * 3, "Serving")
    team.up(toml("agents.w", cli="codex"))
    team.say("w", "serve")
    sandbox.wait_for(lambda: sandbox.agent("w")["why"] == "3 background commands")
    asked = {"threadId": team.record("w")["session"], "limit": 1}

    async def read():
        server = await Server.connect(socket_for(sandbox.state / "agents/w"))
        try:
            first = await server.call("thread/backgroundTerminals/list", **asked)
            return first["data"], await server.list_all("thread/backgroundTerminals/list", **asked)
        finally:
            server.close()

    first, every = asyncio.run(read())
    assert (len(first), len({each["itemId"] for each in every})) == (1, 3)
