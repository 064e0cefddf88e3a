"""Outputs are read beside the event loop, and a call that waits for that is still one step that acts once."""

import asyncio
import os
import threading
import time

import pytest

from controlroom.errors import Refused
from controlroom.host import outputs
from controlroom.hub.callers import Caller
from controlroom.model.records import Task
from tests.harness.puppets import Puppet, team
from tests.rules.test_completion import done, letter, mail_to, task
from tests.rules.test_conductor import in_hub


def held(monkeypatch, name):
    """Makes a function of `outputs` wait. Returns the events that say that it does, and that let it go."""
    entered, go, read = threading.Event(), threading.Event(), getattr(outputs, name)

    def slowly(*arguments):
        assert threading.current_thread() is not threading.main_thread()
        entered.set()
        go.wait(30)
        return read(*arguments)

    monkeypatch.setattr(outputs, name, slowly)
    return entered, go


def test_a_task_that_is_cancelled_during_a_scan_is_neither_completed_nor_edited(sandbox, monkeypatch):
    entered, go = held(monkeypatch, "fault")

    async def scenario(hub, call):
        hub.store.update(hub.store.room.info, alert_after=60)
        call("create_task", subject="Write", owner="api", outputs=["a.md"])
        await hub.scheduler.until(lambda: hub.store.room.tasks["1"].status == "in_progress")
        sandbox.write("a.md", "new")
        args = {"id": "1", "status": "completed", "subject": "Other"}
        completing = asyncio.ensure_future(hub.operations.perform(Caller("api"), "update_task", args))
        await asyncio.to_thread(entered.wait, 30)
        assert call("update_task", id="1", status="cancelled")["subject"] == "Write"
        go.set()
        with pytest.raises(Refused, match="already cancelled"):
            await completing

    in_hub(sandbox, scenario)


def test_a_slow_hand_out_holds_up_no_other_and_follows_a_change_of_owner(sandbox, monkeypatch):
    entered, go = held(monkeypatch, "snapshot")
    sandbox.write("a.md", "old")

    async def scenario(hub, call):
        call("create_task", subject="Slow", owner="api", outputs=["a.md"])
        await asyncio.to_thread(entered.wait, 30)
        call("create_task", subject="Quick", owner="docs")
        await hub.scheduler.until(lambda: hub.store.room.tasks["2"].status == "in_progress")
        call("update_task", id="1", owner="coordinator")
        go.set()
        await hub.scheduler.until(lambda: hub.store.room.tasks["1"].status == "in_progress")
        assert [m.to for m in hub.store.room.messages.values() if m.kind == "task"] == ["docs", "coordinator"]

    in_hub(sandbox, scenario)


def test_a_task_that_an_earlier_release_handed_out_completes_with_what_was_written_since(sandbox):
    now = time.time()
    for name, age in (("stale", 200), ("written", 50), ("moved", 200)):
        os.utime(sandbox.write(name, "text"), (now - age, now - age))

    async def scenario(hub, call):
        fields = {"outputs": ["stale", "written", "moved"], "absent": [str(sandbox.project / "moved")]}
        hub.store.put(
            Task(
                id="1",
                subject="Old",
                owner="api",
                status="in_progress",
                first_dispatched_at=now - 100,
                **fields,
            )
        )
        with pytest.raises(Refused, match=r"complete: \S+/stale was not written since the task started$"):
            await call("update_task", id="1", status="completed")
        await hub.scheduler.until(lambda: hub.store.room.tasks["1"].noted)
        with pytest.raises(Refused, match=r"complete: \S+/stale was not written since the task started$"):
            await call("update_task", id="1", status="completed")
        os.utime(sandbox.write("stale", "text"), (now - 300, now - 300))
        assert (await call("update_task", id="1", status="completed"))["verified"]

    in_hub(sandbox, scenario)


def test_a_completion_and_its_refusal_act_once_wherever_the_hub_dies(sandbox, hub_dies):
    file = sandbox.write("a.md", "old")
    sandbox.up(team(api=""))
    api = Puppet(sandbox, "api")
    sandbox.call("create_task", subject="Write", owner="api", outputs=["a.md"])
    letter(api)
    file.chmod(0o755)
    with hub_dies("after", "tries=1"), pytest.raises(Refused, match="was not written since"):
        done(api, "1")
    assert task(sandbox, "1")["tries"] == 1

    os.utime(sandbox.write("a.md", "old"), (1_000, 1_000))
    with hub_dies("after", "status='completed'"):
        assert done(api, "1", subject="Written")["verified"]
    assert len(mail_to(sandbox, "coordinator")) == 1


def test_an_owner_is_told_to_stop_even_if_its_task_changes_again_before_it_reads(sandbox):
    async def scenario(hub, call):
        hub.store.update(hub.store.room.agents["api"], status="working")
        call("create_task", subject="Write", owner="api")
        await hub.scheduler.until(lambda: hub.store.room.messages)
        hub.delivery.receipt("api", list(hub.store.room.messages), "read")
        call("update_task", id="1", status="pending")
        await hub.scheduler.until(lambda: hub.store.room.tasks["1"].attempt == 2)
        call("update_task", id="1", status="cancelled")
        (waiting,) = [m.text for m in hub.store.room.messages.values() if m.to == "api"]
        assert "Do no more work" in waiting

    in_hub(sandbox, scenario)
