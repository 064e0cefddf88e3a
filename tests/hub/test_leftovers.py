"""`down` ends what agents and checks left running, and nothing else."""

import os
import signal
import subprocess

from controlroom.host.processes import Process
from tests.harness.puppets import Puppet, team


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
