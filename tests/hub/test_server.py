"""The hub's socket, when either end of it misbehaves."""

import asyncio
import errno
import socket
from types import SimpleNamespace

import psutil
import pytest

from controlroom.api import client
from controlroom.api.status import Status
from controlroom.drivers.base import HookReply
from controlroom.errors import Refused
from controlroom.hub.assembly import Hub
from controlroom.hub.serving import server
from tests.harness.puppets import team


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(client, "QUIET_SECONDS", 0.05)
    monkeypatch.setattr(client, "PING_SECONDS", 0.2)


def serving(sandbox, scenario):
    async def run():
        hub = Hub(sandbox.project)
        serves = hub.server
        serves.listen()
        try:
            async with asyncio.timeout(30):
                await scenario(hub, serves)
        finally:
            serves.close()
            hub.close()

    with sandbox.inside():
        asyncio.run(run())


async def until(condition):
    while not condition():
        await asyncio.sleep(0.005)


def test_a_call_to_a_stopped_hub_ends_and_says_what_to_do(sandbox, request):
    sandbox.up(team())
    hub = psutil.Process(sandbox.hub_pid())
    hub.suspend()
    request.getfixturevalue("impatient")
    for text in ("short", "more than the socket holds " * 100_000):
        with pytest.raises(Refused, match=f"does not answer.*kill -CONT {hub.pid}"):
            sandbox.call("message_text", id=text)
    hub.resume()
    assert "the room is up" in sandbox.controlroom("status").stdout


def test_a_call_outlasts_the_patience_while_the_hub_answers_pings(sandbox, monkeypatch):
    monkeypatch.setattr(client, "QUIET_SECONDS", 0.01)
    pings, answers = [], client._answers
    monkeypatch.setattr(client, "_answers", lambda project: pings.append(answers(project)) or pings[-1])

    async def scenario(hub, serves):
        caller = client.Client(sandbox.project)
        call = asyncio.create_task(asyncio.to_thread(caller.call, Status()))
        await until(lambda: len(pings) >= 3)
        serves.ready.set()
        assert (await call)["agents"] == [] and all(pings)
        caller.close()

    serving(sandbox, scenario)


def test_a_read_only_screen_is_sent_changes_but_holds_no_prompt_back(sandbox):
    async def scenario(hub, serves):
        serves.ready.set()
        reader, writer = await asyncio.open_unix_connection(hub.project.socket)
        writer.write(client.request_line(0, "observe", {}))
        assert b"records" in await reader.readline()
        hub.store.update(hub.store.room.info, theme="light")
        assert b"light" in await reader.readline()
        assert hub.screens.answering == 0
        writer.write(client.request_line(0, "subscribe", {}))
        await reader.readline()
        assert hub.screens.answering == 1
        writer.close()

    serving(sandbox, scenario)


def test_on_macos_a_peer_that_has_closed_is_still_heard(sandbox, monkeypatch):
    def fails_with(code):
        def fail(*_):
            raise OSError(code, errno.errorcode[code])

        return fail

    monkeypatch.setattr(asyncio.trsock.TransportSocket, "setsockopt", fails_with(errno.EINVAL))
    monkeypatch.setattr(server, "peer_pid", fails_with(errno.ENOTCONN))
    heard, faults = [], []

    async def hook(event):
        heard.append(event.payload)
        return HookReply()

    async def scenario(hub, serves):
        asyncio.get_running_loop().set_exception_handler(lambda _, context: faults.append(context))
        hub.drivers.all = lambda: [SimpleNamespace(owns=lambda _: True, hook=hook, close=lambda: None)]
        serves.ready.set()
        task = client.request_line(0, "create_task", {"subject": "From nobody"})
        for words in (b"", task, b'hook 1\n{"hook_event_name": "Stop"}\n'):
            with socket.socket(socket.AF_UNIX) as peer:
                peer.connect(str(hub.project.socket))
                peer.sendall(words)
        await until(lambda: faults or (heard and not serves.clients))
        assert (heard, faults) == ([{"hook_event_name": "Stop"}], [])
        assert not hub.store.room.alerts and not hub.store.room.tasks

    serving(sandbox, scenario)
