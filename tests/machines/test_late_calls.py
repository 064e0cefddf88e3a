"""What a screen sends again when the link to a far room comes back."""

import asyncio
import json
import time
from contextlib import asynccontextmanager, suppress
from unittest.mock import Mock

import pytest

from controlroom.api.agents import Stop
from controlroom.api.decisions import Decide
from controlroom.api.dialing import Connection
from controlroom.api.mail import Say
from controlroom.errors import Refused
from controlroom.ui.machines.far_link import FarLink
from controlroom.ui.machines.machine import FarMachine


class EchoMachine(FarMachine):
    """It connects at once, and answers each request with the name of its operation."""

    @asynccontextmanager
    async def connect(self, errand, *words):
        reader = asyncio.StreamReader()

        def answer(line):
            request = json.loads(line)
            if request["id"] > 0:
                reader.feed_data(json.dumps({"id": request["id"], "result": request["op"]}).encode() + b"\n")

        yield Connection({"time": time.time()}, reader, Mock(write=answer))


async def sent_after(seconds, monkeypatch):
    link = FarLink(EchoMachine("devbox"), "/api")
    requests = Say(text="hello"), Decide(id="1"), Stop(agent="main")
    calls = [asyncio.create_task(link.call(request)) for request in requests]
    await asyncio.sleep(0)
    woke_at = time.time() + seconds
    monkeypatch.setattr(time, "time", lambda: woke_at)
    following = asyncio.create_task(link.follow(Mock(), read_only=False))
    answered = []
    for call in calls:
        with suppress(Refused):
            answered.append(await call)
    following.cancel()
    return answered


@pytest.mark.parametrize(
    ("slept", "sent"), [(1, ["say", "decide", "stop"]), (3600, ["say", "decide"]), (4 * 86400, [])]
)
def test_only_answers_and_messages_are_sent_after_a_sleep(monkeypatch, slept, sent):
    assert asyncio.run(sent_after(slept, monkeypatch)) == sent
