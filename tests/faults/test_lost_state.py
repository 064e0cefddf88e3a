"""What was acknowledged outlasts a deleted journal, a later release's fields and a power cut."""

import json
import os
import shutil
import signal
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest

from controlroom.hub import main
from controlroom.hub.callers import Caller
from controlroom.hub.storage import locks
from controlroom.hub.storage.store import Store
from controlroom.model.records import USER, Task
from tests.harness.puppets import Puppet, team
from tests.rules.test_conductor import in_hub


def subjects(sandbox):
    return [task["subject"] for task in sandbox.status()["tasks"]]


@pytest.mark.parametrize("what", ["journal.db", "journal.db-wal", "the folder"])
def test_state_that_is_deleted_while_up_is_written_again(sandbox, what):
    sandbox.up(team())
    sandbox.call("say", text="History")
    Puppet(sandbox, "main").read()
    sandbox.call("create_task", subject="Before")
    hub, main = sandbox.hub_pid(), sandbox.agent("main")["pid"]
    if what == "the folder":
        shutil.rmtree(sandbox.state.rename(sandbox.root / "deleted"))
    else:
        (sandbox.state / what).unlink()
    sandbox.call("create_task", subject="After")
    assert sandbox.hub_pid() == hub
    os.kill(hub, signal.SIGKILL)
    sandbox.wait_for(lambda: sandbox.hub_pid() not in (None, hub), "the keeper to start a hub")
    assert subjects(sandbox) == ["Before", "After"]
    assert sandbox.call("log")["messages"][0]["text"] == "History"
    assert "state_deleted" in [alert["code"] for alert in sandbox.status()["alerts"]]
    assert sandbox.agent("main")["pid"] == main


def test_a_new_hub_lets_the_running_one_take_its_deleted_state_back(sandbox, monkeypatch):
    def running_hub_notices(_):
        assert lock.take()
        (sandbox.state / "journal.db").touch()

    lock = locks.HubLock(sandbox.state)
    monkeypatch.setattr(locks, "time", SimpleNamespace(monotonic=lambda: 0, sleep=running_hub_notices))
    monkeypatch.setattr(main, "_live", lambda *_: pytest.fail("a second hub started"))
    with sandbox.inside(), closing(locks.hold_project(sandbox.project)):
        main.run(sandbox.project)
    assert lock.held


def test_state_that_is_deleted_while_down_stays_deleted(sandbox):
    sandbox.call("create_task", subject="Before")
    for file in sandbox.state.glob("journal.db*"):
        file.unlink()
    sandbox.call("create_task", subject="After")
    os.kill(sandbox.hub_pid(), signal.SIGKILL)
    assert subjects(sandbox) == ["After"]


def test_unknown_fields_and_tables_are_passed_over_and_kept(tmp_path):
    path = tmp_path / "journal.db"
    store = Store(path)
    store.put(Task(id="1", subject="Kept"))
    store.commit()
    store.journal.close()
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE records SET data = json_set(data, '$.colour', 'red')")
        db.execute("INSERT INTO records (kind, key, present, time, data) VALUES ('poll', '1', 1, 0, '{}')")
    store = Store(path)
    assert store.damaged is None
    store.update(store.room.tasks["1"], subject="Changed")
    store.commit()
    store.journal.close()
    with closing(sqlite3.connect(path)) as db:
        rows = [json.loads(data) for (data,) in db.execute("SELECT data FROM records ORDER BY seq")]
    assert rows == [{"id": "1", "subject": "Changed", "colour": "red"}, {}]


def test_a_write_is_on_the_disk_before_its_reply_and_nothing_else_waits_for_the_disk(sandbox):
    on_disk = []

    async def scenario(hub, _):
        journal, sync = hub.store.journal, hub.store.journal.sync

        def watched_sync():
            on_disk.append(journal.path.with_name("journal.db-wal").read_bytes())
            sync()

        def call(op, **args):
            return hub.operations.call(lambda: Caller(USER), op, args, None)

        journal.sync = watched_sync
        for subject in ("First of two", "Second of two"):
            await call("create_task", subject=subject)
            assert subject.encode() in on_disk[-1]
        hub.port.feed("api").said("1", "Streaming")
        hub.store.commit()
        await call("status")
        call("config_changes")
        assert len(on_disk) == 2

    in_hub(sandbox, scenario)
