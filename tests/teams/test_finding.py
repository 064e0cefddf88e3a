"""Finding leads and their panes on macOS, which is simulated, and while tmux fails."""

import shlex
import shutil
from types import SimpleNamespace

import pytest

from controlroom.drivers.claude.teams import files
from controlroom.host.processes import Process
from tests.benchmarks.team_folders import TeamFolder
from tests.teams.native import statuses
from tests.teams.test_folders import restart_hub

CLAIMED = 1_798_907_952.9


@pytest.mark.parametrize(("started", "is_lead"), [(CLAIMED - 2, True), (CLAIMED + 60, False)])
def test_on_macos_a_lead_is_told_from_a_later_process_with_its_id(monkeypatch, started, is_lead):
    running = Process(4242, started)
    monkeypatch.setattr(files, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(Process, "find", lambda pid: running)
    written = {"pid": 4242, "procStart": "Sat Jan  2 16:39:10 2027", "claimedAt": CLAIMED * 1000}
    assert files.parse(files.LeadProcess, written).process() == (running if is_lead else None)


def pane_of(sandbox, key):
    return sandbox.call("inspect", table="agent", key=key)["pane"]


def test_an_agent_in_a_terminal_that_is_newer_than_the_hub_has_its_pane(sandbox):
    for name in ("early", "late"):
        pane = sandbox.open("sleep", "999")
        team = TeamFolder(sandbox.home / ".claude", sandbox.project, name)
        team.join("bob")
        team.lead(pane.pid)
        sandbox.wait_for(lambda pid=pane.pid: pid in [agent["pid"] for agent in sandbox.status()["agents"]])
        assert pane_of(sandbox, f"{name}/team-lead") == pane.id


def test_what_was_known_of_panes_stands_while_tmux_fails(sandbox):
    failing, failures = sandbox.root / "failing", sandbox.write(sandbox.root / "failures", "")
    real = shlex.quote(shutil.which("tmux", path=sandbox.env["PATH"]))
    script = f"""#!/bin/sh
case "$*" in *list-panes*@agent*) test -e {failing} && echo >> {failures} && echo lost >&2 && exit 1;; esac
exec {real} "$@"
"""
    stand_in = sandbox.write(sandbox.root / "flaky/tmux", script)
    stand_in.chmod(0o755)
    sandbox.env["PATH"] = f"{stand_in.parent}:{sandbox.env['PATH']}"
    planner, builder = sandbox.open("sleep", "999"), sandbox.open("sleep", "999")
    team = TeamFolder(sandbox.home / ".claude", sandbox.project)
    team.lead(builder.pid)
    for pane, name in ((planner, "planner"), (builder, "builder")):
        sandbox.tmux("set-option", "-p", "-t", pane.id, "@agent", name)
    sandbox.tmux("set-option", "-p", "-t", planner.id, "@state", "working")
    known = {"planner": "working", "builder": "idle"}
    assert statuses(sandbox) == known

    failing.touch()
    sandbox.wait_for(lambda: statuses(sandbox) and len(failures.read_text()) >= 2)
    assert statuses(sandbox) == known
    restart_hub(sandbox)
    assert (statuses(sandbox), pane_of(sandbox, "builder")) == (known, builder.id)

    sandbox.tmux("set-option", "-p", "-t", planner.id, "@state", "idle")
    failing.unlink()
    sandbox.wait_for(lambda: statuses(sandbox) == {"planner": "idle", "builder": "idle"})
