"""Plain `status` leaves out what is long over."""

import json

from controlroom.host import paths
from controlroom.hub.storage.store import Store
from controlroom.model.records import Agent, Task


def test_old_workers_and_tasks_show_only_on_request(sandbox):
    store = Store(paths.private_dir(sandbox.state) / paths.JOURNAL_NAME)
    store.put(Agent(name="bygone", template="worker", status="stopped", since=1000))
    store.put(Task(id="1", subject="Ancient", status="completed", finished_at=1000))
    store.put(Task(id="2", subject="Unmended", status="failed", finished_at=1000))
    store.flush()
    store.journal.close()

    plain = sandbox.controlroom("status").stdout
    assert "Unmended" in plain and "--all also lists 1 stopped worker and 1 old task." in plain
    assert "bygone" not in plain and "Ancient" not in plain
    whole = sandbox.controlroom("status", "--all").stdout
    assert "bygone" in whole and "Ancient" in whole
    assert len(json.loads(sandbox.controlroom("status", "--json").stdout)["tasks"]) == 2
