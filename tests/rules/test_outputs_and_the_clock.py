"""An output that was not there to look at when its task was handed out, on a machine whose clock is wrong."""

import os
import time

import pytest

from controlroom.errors import Refused
from controlroom.model.packing import unpack
from tests.harness.puppets import team
from tests.rules.test_completion import done
from tests.rules.test_second_thoughts import begun

DAY = 86_400


def write(sandbox, name, *, days):
    """Writes a file as if the clock were that many days off."""
    when = time.time() + days * DAY
    os.utime(sandbox.write(name, "A report"), (when, when))


def tasks_of(sandbox):
    return [unpack(table, data) for table, _, data in sandbox.call("subscribe")["records"] if table == "task"]


def test_a_task_that_was_never_handed_out_goes_by_its_outputs_when_it_was_made(sandbox):
    sandbox.up(team())
    sandbox.call("down")
    for name in ("stale.md", "fresh.md"):
        write(sandbox, name, days=1)
        sandbox.call("create_task", subject="Report", outputs=[name])
    sandbox.call("create_task", subject="Report")
    sandbox.call("update_task", id="3", outputs=["added.md"])
    sandbox.wait_for(lambda: all(task.noted for task in tasks_of(sandbox)))
    for name in ("fresh.md", "added.md"):
        write(sandbox, name, days=-1)
    with pytest.raises(Refused, match="was not written since"):
        sandbox.call("update_task", id="1", status="completed")
    for id in "23":
        assert sandbox.call("update_task", id=id, status="completed")["verified"]


def test_an_output_that_is_named_only_on_completion_counts_once_it_is_written(sandbox):
    write(sandbox, "report.md", days=1)
    sandbox.up(team(api=""))
    sandbox.call("create_task", subject="Report", owner="api")
    api = begun(sandbox, "1")
    with pytest.raises(Refused, match="was not written since"):
        sandbox.call("update_task", id="1", status="completed", outputs=["report.md"])
    write(sandbox, "report.md", days=-1)
    assert done(api, "1")["verified"]
