"""Whatever a driver reports and in whatever order, mail only moves as designed."""

import asyncio
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from controlroom.drivers.base import Driver, NotNow
from controlroom.hub.assembly import Hub
from controlroom.model.records import Agent

STEPS = ["request", "fyi", "say", "delivered", "read", "reply", "restart", "shut", "open", "turn"]


class Recorder(Driver):
    can = ("deliver",)

    def __init__(self, feed):
        super().__init__(feed)
        self.shut, self.parcels = False, []

    async def deliver(self, parcel):
        if self.shut:
            raise NotNow("a dialog is open")
        self.parcels.append(parcel)


def room_in(project):
    hub = Hub(project)
    hub.store.put(Agent(name="lead", role="coordinator", status="idle"))
    hub.store.put(Agent(name="api", parent="lead", status="idle"))
    feed = hub.port.feed("api")
    driver = Recorder(feed)
    hub.drivers.bind("api", driver)
    hub.loop.restored = True
    return hub, feed, driver


async def pass_time():
    for _ in range(12):
        await asyncio.sleep(0)


async def play(steps, project):
    hub, feed, driver = room_in(project)
    sent, read = [], []

    async def step(name):
        if name in ("request", "fyi", "say"):
            sender, kind = ("user", "text") if name == "say" else ("lead", name)
            sent.append(hub.outbox.send(sender, "api", kind, name))
        elif name == "reply":
            hub.outbox.send("api", "lead", "reply", "done")
        elif name == "delivered" and driver.parcels:
            feed.receipt(driver.parcels[-1].ids, "delivered")
        elif name == "read" and driver.parcels:
            read.extend(driver.parcels[0].ids)
            feed.receipt(driver.parcels.pop(0).ids, "read")
        elif name == "turn" and (held := feed.take_held()):
            driver.parcels.append(held)
        elif name == "restart":
            driver.parcels.clear()
            feed.status("stopped", "test")
            feed.status("idle", "test")
        elif name in ("shut", "open"):
            driver.shut = name == "shut"
            hub.delivery.retry_now("api")
        await pass_time()
        for message in sent:
            assert (hub.store.get("message", message.id).state in ("read", "answered")) == (
                message.id in read
            )

    for name in steps:
        await step(name)
    if all(message.kind == "fyi" for message in sent) and "turn" not in steps:
        assert driver.parcels == read == []
    for name in ["open", *["read", "turn"] * (len(sent) + 1)]:
        await step(name)
    hub.close()

    assert sorted(read) == sorted(message.id for message in sent)
    for kind in ("request", "text"):
        in_order = [message.id for message in sent if message.kind == kind]
        assert [id for id in read if id in in_order] == in_order


@settings(max_examples=150)
@given(st.lists(st.sampled_from(STEPS), max_size=25))
def test_each_message_is_read_once_in_order_and_only_on_evidence(steps):
    with tempfile.TemporaryDirectory() as project:
        asyncio.run(play(steps, Path(project)))


@pytest.mark.parametrize(("receipt", "times"), [("queued", 1), ("read", 0)])
def test_mail_with_a_receipt_between_its_attempt_and_its_sending_is_not_doubled(tmp_path, receipt, times):
    async def run():
        hub, feed, driver = room_in(tmp_path)
        message = hub.outbox.send("user", "api", "text", "once")
        hub.delivery.deliver("api", [[message]])
        feed.receipt([message.id], receipt)
        await pass_time()
        hub.close()
        assert [parcel.ids for parcel in driver.parcels] == [[message.id]] * times

    asyncio.run(run())
