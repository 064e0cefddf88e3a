"""The machine lets the hub down."""

import os
import resource
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import psutil
import pytest

from controlroom.errors import Refused
from controlroom.host.processes import Process
from tests.harness.puppets import Puppet, team

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits")

HUB_WITH_A_CLOCK = """
import pathlib, sys, time
from controlroom.hub.main import run

real, jumped = time.time, pathlib.Path(sys.argv[2])
time.time = lambda: real() + 8 * 3600 * jumped.exists()
run(pathlib.Path(sys.argv[1]))
"""


def codes(sandbox):
    return [alert["code"] for alert in sandbox.status()["alerts"]]


def start_hub(sandbox, *command):
    hub = subprocess.Popen(list(map(str, command)), env=sandbox.env)
    sandbox.on_close.append(hub.wait)
    sandbox.wait_for(sandbox.hub_pid)


def end_hub(sandbox):
    hub = Process.find(sandbox.hub_pid())
    os.kill(hub.pid, signal.SIGTERM)
    sandbox.wait_for(lambda: not hub.alive)


def test_agents_that_go_with_their_tmux_server_are_dead_and_come_back(sandbox):
    sandbox.up(team())
    sandbox.call("say", text="Still wanted")
    sandbox.tmux("kill-server")
    for name in ("main", "coordinator"):
        sandbox.wait_status(name, "dead")
    assert codes(sandbox).count("agent_died") == 2
    sandbox.up()
    assert "agent_died" not in codes(sandbox)
    assert [m["text"] for m in Puppet(sandbox, "main").read()] == ["Still wanted"]


def test_a_suspended_or_killed_screen_holds_nobody_up(sandbox):
    sandbox.up(team())
    screen = sandbox.open("sh", "-c", "controlroom; true")
    screen.wait_for("coordinator")
    (process,) = psutil.Process(screen.pid).children()
    coordinator = Puppet(sandbox, "coordinator")
    process.suspend()
    for _ in range(40):
        coordinator.send("main", "x" * 500_000, kind="fyi", summary="Bulk")
    sandbox.controlroom("task", "add", "While it slept")
    process.resume()
    screen.wait_for("While it slept")
    process.kill()
    sandbox.open("controlroom").wait_for("While it slept")


def test_time_asleep_does_not_count(sandbox):
    jumped = sandbox.root / "jumped"
    start_hub(sandbox, sys.executable, "-c", HUB_WITH_A_CLOCK, sandbox.project, jumped)
    sandbox.up(team(api="", docs=""))
    Puppet(sandbox, "docs").rest()
    Puppet(sandbox, "api").call(
        "request_decision", summary="?", options=["a", "b"], default="a", deadline=600
    )
    sandbox.call("say", text="Unread")
    jumped.touch()
    sandbox.wait_for(lambda: sandbox.call("inspect", table="info", key="room")["naps"])
    assert len(sandbox.status()["decisions"]) == 1
    assert sandbox.agent("docs")["status"] == "idle"
    assert codes(sandbox) == []


@linux_only
def test_a_full_disk_refuses_loudly_and_loses_nothing(sandbox):
    sandbox.up(team(api=""))
    coordinator, hub = Puppet(sandbox, "coordinator"), psutil.Process(sandbox.hub_pid())
    api = Puppet(sandbox, "api")
    coordinator.send("main", "Before", kind="fyi")
    hub.rlimit(psutil.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    for text in ("During", "long " * 5000):
        with pytest.raises(Refused, match=r"Nothing was (saved|sent)"):
            api.send("coordinator", text)
    os.kill(sandbox.agent("api")["pid"], signal.SIGKILL)
    sandbox.wait_for(lambda: "journal_unwritable" in codes(sandbox))
    assert sandbox.agent("api")["status"] == "dead"

    hub.rlimit(psutil.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    coordinator.send("main", "After", kind="fyi")
    sandbox.wait_for(lambda: "journal_unwritable" not in codes(sandbox))
    end_hub(sandbox)
    assert [m["text"] for m in sandbox.call("log")["messages"] if m["to"] == "main"] == ["Before", "After"]
    assert sandbox.agent("api")["status"] == "dead"


@linux_only
def test_with_no_file_watches_left_files_are_polled(sandbox):
    # The limit is set inside a user namespace of its own, so the machine's stays as it is.
    limited = (
        "unshare",
        "--map-root-user",
        "sh",
        "-c",
        'echo 0 > /proc/sys/user/max_inotify_watches && exec "$@"',
        "-",
    )
    if os.getuid() or sandbox.run(*limited, "true", check=False).returncode:
        pytest.skip("needs root and user namespaces")
    config = {"name": "t", "members": [{"name": "team-lead", "agentId": "team-lead@t"}]}
    sandbox.write(sandbox.home / ".claude/teams/t/config.json", config)
    start_hub(sandbox, *limited, sys.executable, "-m", "controlroom.hub", sandbox.project)
    assert sandbox.call("status", team="t")["tasks"] == []
    sandbox.wait_for(lambda: "watch_failed" in codes(sandbox))
    sandbox.write(
        sandbox.home / ".claude/tasks/t/1.json", {"id": "1", "subject": "Seen", "status": "pending"}
    )
    sandbox.wait_for(
        lambda: [task["subject"] for task in sandbox.call("status", team="t")["tasks"]] == ["Seen"]
    )


@pytest.mark.parametrize("where", ["header", "middle"])
def test_a_damaged_journal_is_kept_and_named(sandbox, where):
    for number in range(300):
        sandbox.call("create_task", subject=f"Task {number}", description="words " * 100)
    end_hub(sandbox)
    journal = sandbox.state / "journal.db"
    data = bytearray(journal.read_bytes())
    start = (
        0
        if where == "header"
        else data.rindex(b'"id": "150", "subject": "Task 149", "description"') // 4096 * 4096
    )
    data[start : start + 4096] = b"\xff" * 4096
    journal.write_bytes(data)

    room = sandbox.wait_for(lambda: (room := sandbox.status())["alerts"] and room)
    (kept,) = sandbox.state.glob("journal.damaged-*.db")
    assert kept.read_bytes() == data
    assert [(a["code"], str(kept) in a["message"]) for a in room["alerts"]] == [("journal_damaged", True)]
    assert len(room["tasks"]) >= (280 if where == "middle" else 0)
    assert sandbox.call("create_task", subject="Next")["id"] not in [task["id"] for task in room["tasks"]]


def test_a_journal_from_a_newer_release_is_left_alone(sandbox):
    sandbox.call("create_task", subject="Kept")
    end_hub(sandbox)
    with closing(sqlite3.connect(sandbox.state / "journal.db")) as db:
        db.execute("PRAGMA user_version = 99")
    before = (sandbox.state / "journal.db").read_bytes()
    assert "newer controlroom (format 99)" in sandbox.controlroom("status", check=False).stderr
    assert (sandbox.state / "journal.db").read_bytes() == before
