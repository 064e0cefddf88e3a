"""The state folder is on a file system of its own, which really fills up."""

import ctypes
import os
import sys
from contextlib import contextmanager, suppress

import psutil
import pytest

from controlroom.errors import Refused
from tests.harness.puppets import Puppet, team
from tests.rules.test_conductor import in_hub, raised

CLONE_NEWNS, MS_REC, MS_PRIVATE, MNT_DETACH = 0x20000, 0x4000, 0x40000, 2


@pytest.fixture
def full(sandbox):
    """In `with full()` there is no room. Only this process and its children see the mount."""
    libc, folder = ctypes.CDLL(None), sandbox.root / "state"
    if (
        sys.platform != "linux"
        or libc.unshare(CLONE_NEWNS)
        or libc.mount(None, b"/", None, ctypes.c_ulong(MS_REC | MS_PRIVATE), None)
        or libc.mount(b"tmpfs", bytes(folder), b"tmpfs", ctypes.c_ulong(0), b"size=4m,mode=700")
    ):
        pytest.skip("needs a mount namespace")
    sandbox.on_close.append(lambda: libc.umount2(bytes(folder), MNT_DETACH))

    @contextmanager
    def no_room():
        with suppress(OSError), open(folder / "filler", "ab", buffering=0) as filler:
            while True:
                filler.write(bytes(4096))
        yield
        os.unlink(folder / "filler")

    return no_room


def codes(sandbox):
    return [alert["code"] for alert in sandbox.status()["alerts"]]


def test_what_cannot_be_saved_is_refused_and_all_goes_on_once_there_is_room(sandbox, full):
    with full():
        assert "Is the disk full?" in sandbox.controlroom("status", check=False).stderr
    sandbox.up(team(api="", docs=""))
    coordinator = Puppet(sandbox, "coordinator")
    Puppet(sandbox, "api")
    coordinator.send("main", "Before", kind="fyi")

    with full():
        for call, arguments in (
            ("send_message", {"to": "main", "text": "During"}),
            ("send_message", {"to": "main", "text": "long " * 5000}),
            ("create_task", {"subject": "During"}),
            ("start_agent", {"template": "worker"}),
            ("stop_agent", {"name": "api"}),
        ):
            with pytest.raises(Refused, match=r"Nothing was (saved|sent).*(disk is full|No space)"):
                coordinator.call(call, **arguments)
        for command in (("up", "-d"), ("resume", "docs")):
            assert "Nothing was" in sandbox.controlroom(*command, check=False).stderr
        sandbox.wait_for(lambda: codes(sandbox) == ["journal_unwritable"])
        hub = sandbox.hub_pid()
        psutil.Process(hub).kill()
        sandbox.wait_for(lambda: sandbox.hub_pid() not in (None, hub))
        running = [agent["name"] for agent in sandbox.status()["agents"] if agent["pid"]]
        assert running == ["main", "coordinator", "api"]

    coordinator.send("docs", "After")
    assert [m["text"] for m in Puppet(sandbox, "docs").read()] == ["After"]
    assert [m["text"] for m in sandbox.call("log")["messages"]] == ["Before", "After"]
    assert codes(sandbox) == [] and not list(sandbox.state.glob("**/*.tmp"))


def test_what_the_hub_does_by_itself_waits_for_room(sandbox, full):
    async def scenario(hub, call):
        request = hub.outbox.send("coordinator", "api", "request", "Report")
        hub.delivery.receipt("api", [request.id], "read")
        call("create_task", subject="Work", owner="docs")
        with full():
            await raised(hub, "journal_unwritable")
            hub.port.feed("api").turn_ended("long " * 5000)
        hub.scheduler.wake()
        await hub.scheduler.until(
            lambda: "journal_unwritable" not in [a.code for a in hub.store.room.alerts.values()]
        )
        assert "hub_error" not in [alert.code for alert in hub.store.room.alerts.values()]
        assert [len(m.text) for m in hub.store.journal.scan("message") if m.automatic] == [25_000]

    in_hub(sandbox, scenario)
