"""A turn that a usage limit cut short is continued although its agent was restarted meanwhile."""

import os
import signal
import sqlite3
from contextlib import closing

from tests.harness.puppets import PUPPET


def test_an_agent_with_no_task_is_told_to_go_on_after_down_and_up(sandbox, model):
    sandbox.up(f"[agents.main]\n{PUPPET}")
    sandbox.call("say", to="coordinator", text="Plan the work")
    sandbox.wait_for(lambda: model.seen("coordinator"))
    sandbox.wait_status("coordinator", "idle")
    sandbox.controlroom("down")
    hub = sandbox.hub_pid()
    os.kill(hub, signal.SIGTERM)
    sandbox.wait_for(lambda: sandbox.hub_pid() != hub)
    cut_short = "UPDATE records SET data = json_set(data, '$.error', 'usage_limit')"
    with closing(sqlite3.connect(sandbox.state / "journal.db")) as journal, journal:
        journal.execute(f"{cut_short} WHERE kind = 'agent' AND key = 'coordinator'")

    sandbox.up()
    sandbox.wait_for(lambda: "The usage limit has reset" in model.seen("coordinator")[-1].everything)
    assert sandbox.call("inspect", table="agent", key="coordinator")["error"] is None
