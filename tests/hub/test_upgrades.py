"""Newer code replaces a running hub, and leaves its agents alone."""

import json
import shutil
import socket
import sys

import pytest

from controlroom.api import client
from tests.harness.puppets import team


@pytest.fixture
def install(sandbox):
    """Makes a copy of the package, and gives its folder and the way to run a command from it."""

    def copy(name, version):
        folder = shutil.copytree(client.INSTALL, sandbox.root / name / "controlroom")
        (folder / "__init__.py").write_text(f'__version__ = "{version}"\n')

        def run(*args, check=True):
            env = {"PYTHONPATH": str(folder.parent)}
            return sandbox.run(sys.executable, "-P", "-m", "controlroom", *args, env=env, check=check)

        return folder, run

    sandbox.write("controlroom.toml", team())
    return copy


def pids(run):
    return [agent["pid"] for agent in json.loads(run("status", "--json").stdout)["agents"]]


def test_changed_code_replaces_the_hub_under_the_same_version(sandbox, install):
    folder, run = install("only", "0.2.0rc1")
    run("up", "--detach")
    hub, agents = sandbox.hub_pid(), pids(run)
    assert sandbox.hub_pid() == hub
    with open(folder / "model/summary.py", "a") as source:
        source.write("\ndef status_line(room):\n    return 'upgraded'\n")
    assert run("status", "--line").stdout == "upgraded\n"
    assert pids(run) == agents


def test_of_two_installs_the_later_wins_whatever_the_versions_say(sandbox, install):
    _, earlier = install("earlier", "9.0.0")
    earlier("up", "--detach")
    first, agents = sandbox.hub_pid(), pids(earlier)
    folder, later = install("later", "0.2.0rc1")
    assert pids(later) == agents
    second = sandbox.hub_pid()
    assert second != first
    assert f"in {folder}. Use the newer one" in earlier("status", check=False).stderr
    _, twin = install("twin", "0.2.0rc1")
    assert pids(twin) == pids(later) == agents
    assert sandbox.hub_pid() == second


def test_the_first_release_and_this_one_understand_each_other(sandbox):
    version = json.loads(client.request_line(1, "status", {}))["version"]
    assert [int(part) for part in version.split(".")] > [0, 1, 0]
    sandbox.status()
    with socket.socket(socket.AF_UNIX) as older:
        older.connect(str(sandbox.state / "hub.sock"))
        older.sendall(b'{"id": 1, "op": "status", "args": {}, "version": "0.1.0"}\n')
        assert b"Use the newer one" in older.recv(4096)
