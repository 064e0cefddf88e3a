"""`down` ends what agents and checks left running, and nothing else."""

import os
import signal
import socket
import subprocess
import sys
from unittest import mock

import pytest

from controlroom.host import desktop
from controlroom.host.processes import Process
from tests.harness.puppets import Puppet, team
from tests.harness.waiting import DEADLINE


def agent_running(script):
    return f"[agents.main]\ncli = 'command'\ncommand = ['sh', '-c', '''{script}''']\n"


def detached(name):
    """A command that leaves a process with no parent and no terminal, and its id in a file."""
    return f'(set -m; trap "" HUP; sleep 600 >/dev/null 2>&1 & echo $! > {name})'


def process_in(sandbox, name):
    file = sandbox.project / name
    return Process.find(int(sandbox.wait_for(lambda: file.exists() and file.read_text())))


def test_down_ends_what_each_run_of_an_agent_detached(sandbox):
    sandbox.up(agent_running(f"{detached('left')}; exec cat"))
    first = process_in(sandbox, "left")
    sandbox.call("stop", agent="main", force=True)
    (sandbox.project / "left").unlink()
    sandbox.call("resume", agent="main")
    second = process_in(sandbox, "left")
    assert first.alive
    os.kill(sandbox.hub_pid(), signal.SIGKILL)
    sandbox.controlroom("down")
    assert not first.alive
    assert not second.alive


def test_the_command_of_a_killed_agent_ends_with_it(sandbox):
    sandbox.up(agent_running("nohup sleep 600 >/dev/null 2>&1 & echo $! > command; wait"))
    command = process_in(sandbox, "command")
    sandbox.wait_for(lambda: sandbox.run("ps", "-o", "comm=", "-p", command.pid).stdout.strip() == "sleep")
    os.kill(sandbox.pane("main").pid, signal.SIGKILL)
    sandbox.wait_status("main", "dead")
    sandbox.wait_for(lambda: not command.alive)


def test_down_ends_the_child_of_a_check(sandbox):
    sandbox.up(f"{team(api='')}[checks]\nserve = '{detached('child')}'\n")
    Puppet(sandbox, "coordinator").call("create_task", subject="Serve", owner="api", check="serve")
    api = Puppet(sandbox, "api")
    api.rest()
    sandbox.wait_for(api.read)
    api.call("update_task", id="1", status="completed")
    child = process_in(sandbox, "child")
    sandbox.wait_for(lambda: sandbox.status()["tasks"][0]["status"] == "completed")
    assert child.alive
    sandbox.controlroom("down")
    assert not child.alive


def test_down_spares_a_tmux_server_that_an_agent_started_and_all_that_came_of_it(sandbox):
    sandbox.up(agent_running("tmux -L other new-session -d cat; echo $$ > began; exec cat"))
    process_in(sandbox, "began")
    other = ("tmux", "-L", "other", "new-window", "-c", sandbox.project)
    sandbox.run(*other, "sh", "-c", f"{detached('job')}; echo $$ > ended")
    sandbox.run(*other, "sh", "-c", "echo $$ > shell; exec cat")
    users = [process_in(sandbox, "job"), process_in(sandbox, "shell")]
    env = sandbox.env | {"CONTROLROOM_PROJECT": str(sandbox.project)}
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, env=env, start_new_session=True) as unrelated:
        sandbox.controlroom("down")
        assert unrelated.poll() is None
    assert all(process.alive for process in users)


def test_down_ends_the_daemon_of_a_worktrees_setup(sandbox):
    sandbox.run("sh", "-c", "git init -q && git commit -q --allow-empty -m Start")
    setup = detached(sandbox.project / "daemon")
    sandbox.up(team(api=f"worktree = true\nsetup = '{setup}'"))
    sandbox.call("create_task", subject="Serve", owner="api")
    daemon = process_in(sandbox, "daemon")
    sandbox.wait_for(lambda: sandbox.status()["tasks"][0]["status"] == "in_progress")
    assert daemon.alive
    sandbox.controlroom("down")
    assert not daemon.alive


HOLD_SOCKET = """
import os, signal, socket, sys
name, role, path = sys.argv[1:]
if os.fork():
    sys.exit()
os.setsid()
end = socket.socket(socket.AF_UNIX)
if role == "serve":
    end.bind(path)
    end.listen()
else:
    end.connect(path)
with open(name, "w") as file:
    file.write(str(os.getpid()))
client = end.accept() if role == "serve" else None
signal.pause()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="X11 and Wayland")
def test_down_spares_a_browser_on_the_users_display_but_not_one_on_the_agents_own(sandbox):
    hold = f"{sys.executable} {sandbox.write('hold.py', HOLD_SOCKET)}"
    with socket.socket(socket.AF_UNIX) as display:
        display.bind(str(sandbox.project / "wayland-0"))
        display.listen()
        display.settimeout(DEADLINE)
        script = (
            f"{hold} browser use wayland-0; {hold} xvfb serve $PWD/wayland-9; "
            f"until test -s xvfb; do sleep 0.05; done; {hold} robot use wayland-9; exec cat"
        )
        sandbox.up(agent_running(script))
        with display.accept()[0]:
            browser, xvfb, robot = (process_in(sandbox, name) for name in ("browser", "xvfb", "robot"))
            sandbox.controlroom("down")
    assert (browser.alive, xvfb.alive, robot.alive) == (True, False, False)


def test_on_macos_an_application_is_on_the_desktop_and_a_tool_inside_one_is_not():
    programs = {
        1: "/Applications/Firefox.app/Contents/MacOS/firefox",
        2: "/Applications/Xcode.app/Contents/Developer/usr/bin/make",
        3: "/opt/homebrew/Frameworks/Python.framework/Resources/Python.app/Contents/MacOS/Python",
    }
    with (
        mock.patch("sys.platform", "darwin"),
        mock.patch("psutil.Process", lambda pid: mock.Mock(exe=lambda: programs[pid])),
    ):
        assert desktop.programs_among(programs) == {1}
