"""`rooms` and `--on`, on this machine and through a real sshd."""

import json
import os
import signal
import subprocess
import sys

import pytest

from controlroom.api import bridge
from controlroom.api.rooms import Address
from controlroom.errors import Refused
from controlroom.host import user_config
from tests.harness.machines import FarSandbox, another_room, ask
from tests.harness.puppets import Puppet, team

QUIET = {"up": True, "working": 0, "decisions": 0, "alerts": 0}


def rooms(sandbox):
    return json.loads(sandbox.controlroom("rooms", "--json", cwd="/").stdout)


@pytest.mark.parametrize(
    ("text", "host", "path"),
    [("a:b:c", "a", "b:c"), ("./a:b", None, "./a:b"), ("me@a:~/x y", "me@a", "~/x y"), (":a", None, ":a")],
)
def test_a_colon_names_a_host_only_before_the_first_slash(text, host, path):
    assert Address.parse(text) == (host, path)


@pytest.mark.parametrize(
    "text", ['hosts = "a"', "host = []", 'theme = "x"', "keys = {a = 1}", "hosts = [", "notify=1"]
)
def test_a_mistake_in_the_users_config_names_the_file(tmp_path, text):
    (tmp_path / "controlroom").mkdir()
    (tmp_path / "controlroom/config.toml").write_text(text)
    with pytest.raises(Refused, match=r"config\.toml: "):
        user_config.load({"XDG_CONFIG_HOME": str(tmp_path)})


def test_rooms_lists_both_machines_and_starts_no_hub(sandbox, far):
    sandbox.status()
    os.kill(sandbox.hub_pid(), signal.SIGKILL)
    blog = another_room(sandbox, "blog")
    far.up(team())
    ask(far, "Ship?")
    found = rooms(sandbox)
    found["rooms"][2]["working"] = 0  # a puppet's call may count as work
    assert found == {
        "rooms": [
            {"host": None, "project": str(blog), **QUIET},
            {"host": None, "project": str(sandbox.project), **QUIET, "up": False},
            {"host": "devbox", "project": str(far.project), **QUIET, "decisions": 1},
        ],
        "problems": [],
    }
    assert sandbox.hub_pid() is None


def test_a_host_or_hub_in_trouble_costs_one_row(sandbox, far):
    sandbox.up(team())
    blog = another_room(sandbox, "blog")
    with FarSandbox(sandbox, "bare") as bare, FarSandbox(sandbox, "newer") as newer:
        bare.serve().write(bare.home / ".profile", "PATH=/nowhere")
        code = "import controlroom; controlroom.__version__ = '9.0'; from controlroom import cli; cli.main()"
        newer.write(newer.root / "bin/controlroom", f"#!{sys.executable}\n{code}").chmod(0o755)
        newer.env["PATH"] = f"{newer.root}/bin:{newer.env['PATH']}"
        newer.serve()
        far.known_hosts.write_text("")
        hub = sandbox.hub_pid()
        os.kill(hub, signal.SIGSTOP)
        rows = sandbox.controlroom("rooms").stdout.splitlines()
    assert rows[0].split() == [str(blog), "up"] and len(rows) == 5
    assert f"kill -CONT {hub}" in rows[1]
    assert "devbox is out of reach: Host key verification failed. Sign in" in rows[2]
    assert "bare has no controlroom. Install" in rows[3]
    assert "newer has controlroom 9.0. Install" in rows[4]
    assert far.known_hosts.read_text() == ""


def test_on_runs_a_command_there_and_keeps_its_words_as_text(sandbox, far):
    name = "-a b'c\"$(touch x)`d`;\\ é"
    another_room(far, f"home/{name}")
    on = ("--on", f"devbox:{name}")
    sandbox.controlroom(*on, "say", "--", name)
    sandbox.controlroom(*on, "say", "-", input="two\nlines")
    log = sandbox.controlroom(*on, "log", "--json").stdout.splitlines()
    assert [json.loads(line)["text"] for line in log] == [name, "two\nlines"]
    refused = sandbox.controlroom(*on, "stop", "nobody", check=False)
    assert refused.returncode == 1 and "nobody" in refused.stderr
    assert sandbox.controlroom("--on=-oProxyCommand=touch x:y", "status", check=False).returncode == 1
    assert not [*sandbox.root.rglob("x"), *far.root.rglob("x")]


def test_a_path_with_no_project_is_refused_and_makes_no_room(sandbox, far):
    for address in (sandbox.project, "missing", far.address, "devbox:missing"):
        done = sandbox.controlroom("--on", address, "status", check=False, cwd=sandbox.root)
        assert done.returncode == 1 and ("no project" in done.stderr or "no folder" in done.stderr)
    assert not [*sandbox.root.rglob("hub.log"), *far.root.rglob("hub.log")]


def test_an_agent_reaches_only_its_own_room_and_only_as_itself(sandbox, far):
    sandbox.up(team())
    blog = another_room(sandbox, "blog")
    far.up(team())
    agent = Puppet(sandbox, "coordinator")
    assert agent.controlroom("--on", sandbox.project, "status").returncode == 0
    for address in (sandbox.project, blog, far.address):
        assert "Only the user" in agent.controlroom("--on", address, "say", "hi", check=False).stderr
    without_token = f"env -u CONTROLROOM_TOKEN controlroom --on {far.address} say hi; true"
    assert "Only the user" in sandbox.run("sh", "-c", without_token, env=agent.env).stderr
    assert "Only the user" in agent.controlroom("--all", check=False).stderr
    assert far.call("log")["messages"] == []
    assert sandbox.controlroom("--on", blog, "say", "hi").returncode == 0


def test_the_far_end_lets_go_of_a_screen_that_has_fallen_silent(sandbox):
    sandbox.write("controlroom.toml", team())
    order = bridge.order("link", str(sandbox.project))
    code = "from controlroom import cli; from controlroom.api import bridge; bridge.HEARTBEAT_SECONDS = 0.1; "
    command = [sys.executable, "-c", code + "cli.main()", "connect", order]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=sandbox.env) as far_end:
        sandbox.wait_for(lambda: far_end.poll() == 0)
        assert bridge.greeting_in(far_end.stdout.readlines()[-1])["project"] == str(sandbox.project)


def test_the_users_notify_command_serves_a_project_that_has_none(sandbox):
    told = sandbox.root / "told"
    sandbox.write(sandbox.home / ".config/controlroom/config.toml", f"notify = 'env > {told}'")
    sandbox.up(team())
    ask(sandbox, "Ship?")
    sandbox.wait_for(lambda: told.exists() and "Ship?" in told.read_text())
