"""A running room notices that controlroom.toml has changed, and takes the change only on the user's word."""

import pytest

from controlroom.errors import Refused
from tests.harness.puppets import team


def info(sandbox):
    return next(data for table, _, data in sandbox.call("subscribe")["records"] if table == "info")


def test_a_change_is_noticed_and_applied_as_it_was_shown(sandbox):
    sandbox.up(team())
    sandbox.call("choose_chat", agent="coordinator")
    pid = sandbox.agent("main")["pid"]
    sandbox.write("controlroom.toml", "[room")
    sandbox.wait_for(lambda: [alert["code"] for alert in sandbox.status()["alerts"]] == ["config_invalid"])

    sandbox.write("controlroom.toml", team("max_working = 5"))
    sandbox.wait_for(lambda: info(sandbox).get("config_changed"))
    assert sandbox.status()["alerts"] == [] and "max_working" not in info(sandbox)
    shown = sandbox.call("config_changes")
    sandbox.write("controlroom.toml", team("max_working = 7", main='args = ["1"]', wiki=""))
    with pytest.raises(Refused, match="changed again"):
        sandbox.call("apply_config", config=shown["digest"])

    notes = sandbox.call("apply_config", config=sandbox.call("config_changes")["digest"])["notes"]
    assert "to reach main," in notes[-1]
    now = info(sandbox)
    assert (now["max_working"], now["chat"], now.get("config_changed")) == (7, "coordinator", None)
    assert sandbox.agent("wiki") and sandbox.agent("main")["pid"] == pid
