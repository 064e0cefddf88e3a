import asyncio
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from controlroom.errors import Refused
from controlroom.host.processes import Process
from tests.harness import Sandbox
from tests.harness.puppets import Puppet, team


def test_down_stops_workers_then_leads_and_leaves_nothing(sandbox):
    sandbox.env["SECRET_OF_THE_USER"] = "hunter2-hunter2"
    sandbox.up(team(api=""))
    sandbox.call("resume", agent="api")
    sandbox.call("say", text="Remember me")
    assert not any("hunter2" in " ".join(process.cmdline()) for process in sandbox.processes())

    assert sandbox.controlroom("down").stdout.splitlines() == [
        *(f"{name} is gone" for name in ("api", "coordinator", "main")),
        "The room is down.",
    ]
    sandbox.wait_for(lambda: not sandbox.processes(), "the hub to follow")
    assert sandbox.state.stat().st_mode & 0o777 == 0o700
    assert not [
        file for file in sandbox.state.rglob("*") if file.is_file() and b"hunter2" in file.read_bytes()
    ]
    assert [file.name for file in sandbox.project.iterdir()] == ["controlroom.toml"]

    assert "the room is down" in sandbox.controlroom("status").stdout
    assert {agent["status"] for agent in sandbox.status()["agents"]} == {"stopped"}
    sandbox.up()
    assert [m["text"] for m in Puppet(sandbox, "main").read()] == ["Remember me"]


def test_two_ups_at_once_start_each_agent_once(sandbox):
    sandbox.write("controlroom.toml", team())
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: sandbox.up(), range(3)))
    assert sorted(sandbox.tmux("list-panes", "-a", "-F", "#{window_name}").split()) == ["coordinator", "main"]


@pytest.mark.parametrize("name", ["my 注文 #{pid}; $(x) project", "/".join(["deep-folder-name" * 4] * 3)])
def test_awkward_paths_work(name):
    with Sandbox(project=name) as sandbox:
        sandbox.env["XDG_STATE_HOME"] = str(sandbox.root / "state" / name)
        sandbox.up(team())
        sandbox.controlroom("say", "hello")
        assert [m["text"] for m in Puppet(sandbox, "main").read()] == ["hello"]
        assert psutil.Process(sandbox.agent("main")["pid"]).cwd() == str(sandbox.project)
        sandbox.controlroom("down")


def test_a_busy_agent_is_stopped_only_by_force_with_all_below_it(sandbox):
    stubborn = '["sh", "-c", "trap \'\' HUP; sleep 3600 & wait"]'
    sandbox.up(team() + f'[agents.api]\ncli = "command"\ncommand = {stubborn}\n')
    Puppet(sandbox, "api").call("report", running="make")
    shell = Process.find(sandbox.agent("api")["pid"])
    below = sandbox.wait_for(shell.descendants)
    assert "api is working" in sandbox.controlroom("stop", "api", check=False).stderr
    sandbox.controlroom("stop", "api", "--force")
    assert not any(process.alive for process in (shell, *below))
    assert "api" not in sandbox.tmux("list-panes", "-a", "-F", "#{window_name}")


def test_an_agent_that_dies_at_launch_says_why(sandbox):
    sandbox.up(
        team("alert_after = 1")
        + '[agents.api]\ncli = "command"\ncommand = ["sh", "-c", "sleep .2; echo Not logged in; exit 7"]'
    )
    sandbox.call("resume", agent="api")
    assert sandbox.wait_status("api", "dead")["why"] == "exited with status 7"
    assert sandbox.call("peek", agent="api") == ["Not logged in"]
    died = sandbox.wait_for(lambda: [a for a in sandbox.status()["alerts"] if a["code"] == "agent_died"])
    assert [alert["agent"] for alert in died] == ["api"]


def test_an_agent_that_the_user_ends_in_its_pane_is_stopped_and_leaves_no_pane(sandbox):
    sandbox.up(team() + '[agents.api]\ncli = "command"\ncommand = ["head", "-1"]')
    sandbox.call("resume", agent="api")
    sandbox.pane("api").keys("Enter")
    assert sandbox.wait_status("api", "stopped")["why"] == "by you"
    assert "api" not in sandbox.tmux("list-panes", "-a", "-F", "#{window_name}")


def test_agents_start_and_stop_only_those_below_them(sandbox, puppet):
    coordinator, api = puppet("coordinator"), puppet("api")
    assert api.call("start_agent", template="worker")["name"] == "worker-1"
    assert sandbox.wait_status("worker-1", "unknown")["reports_to"] == "api"
    for caller, op, args, words in [
        (puppet("docs"), "stop_agent", {"name": "worker-1"}, "below you"),
        (api, "stop_agent", {"name": "coordinator"}, "below you"),
        (puppet("main"), "start_agent", {"template": "worker"}, "not for the main"),
        (api, "start_agent", {"template": "sh -c id"}, "no template"),
        (api, "start_agent", {"template": "worker", "name": "../x"}, "cannot be a name"),
        (api, "start_agent", {"template": "worker", "name": "Docs"}, "already an agent docs"),
        (api, "start_agent", {"template": "worker", "args": ["--yolo"]}, "`args`"),
    ]:
        with pytest.raises(Refused, match=words):
            caller.call(op, **args)
    coordinator.call("stop_agent", name="worker-1")
    assert sandbox.wait_status("worker-1", "stopped")["why"] == "by its lead"


def test_only_the_config_as_read_at_up_is_run(sandbox, puppet):
    sandbox.write("controlroom.toml", team().replace('"sleep", "3600"', '"touch", "planted"'))
    os.kill(sandbox.hub_pid(), signal.SIGKILL)
    puppet("coordinator").call("start_agent", template="worker")
    Puppet(sandbox, "worker-1")
    assert psutil.Process(sandbox.agent("worker-1")["pid"]).cmdline() == ["sleep", "3600"]


def test_a_reused_process_id_is_not_ended():
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander:
        real = Process.find(bystander.pid)
        asyncio.run(Process(real.pid, real.started - 100).end())
        assert real.alive
        bystander.communicate(b"\n")
