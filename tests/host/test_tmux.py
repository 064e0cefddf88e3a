"""What controlroom asks of tmux, on whichever version is first on PATH."""

import os
import signal
import sys

import psutil
import pytest

from controlroom.errors import Refused
from controlroom.host import tmux, visits
from controlroom.host.processes import Process
from tests.harness.puppets import team
from tests.harness.sandbox import TMUX_CONF

RECORDER = "stty raw -echo; echo Ready to record; exec cat > typed"
AFTER = ["new-window", "new-session", "set-option", "list-panes", "kill-pane"]
USERS_HOOKS = {
    "prompt": ["""after-new-window 'command-prompt -p title: "rename-window %%"'"""],
    "fail": [f"after-{command} 'select-pane -t nowhere'" for command in AFTER],
    "wait": [f"after-{command} 'wait-for nobody'" for command in AFTER],
    "print": [f"after-{command} 'display-message -p noise'" for command in AFTER],
    "split": [f"{hook} 'split-window sleep 600'" for hook in ("after-new-window", "window-linked")],
    "respawn": ["pane-died respawn-pane"],
}


def recorder(sandbox):
    pane = sandbox.open("sh", "-c", RECORDER)
    pane.wait_for("Ready")
    typed = sandbox.project / "typed"
    sandbox.wait_for(typed.exists)
    return tmux.Pane(sandbox.tmux_socket, pane.id), typed


def test_a_paste_arrives_byte_for_byte(sandbox):
    pane, typed = recorder(sandbox)
    text = "\x1b[200~不 #{pane_id} \\ ;\nline\x1b[201~\r\x03\x1b"
    sandbox.tmux("set-hook", "-g", "after-paste-buffer", "select-pane -t nowhere")
    assert tmux.paste(pane, text)
    sandbox.wait_for(lambda: typed.read_bytes() == text.encode())
    assert sandbox.tmux("list-buffers") == ""


def test_a_paste_is_held_while_the_pane_shows_certain_words(sandbox):
    pane, typed = recorder(sandbox)
    assert not tmux.paste(pane, "early", unless="ready TO record")
    assert tmux.paste(pane, "\x1blate", unless="esc to cancel")
    assert sandbox.wait_for(typed.read_text) == "\x1blate"
    assert sandbox.tmux("list-buffers") == ""


def test_the_way_back_is_bound_and_unbound_but_never_over_the_users_key(sandbox):
    pane = tmux.Pane(sandbox.tmux_socket, sandbox.open("sleep", "600").id)
    before = sandbox.tmux("list-keys")
    assert "ctrl+q" in visits.attach_command(pane, "/dev/null")[-1]
    assert sandbox.tmux("list-keys") != before
    visits.unbind(pane.socket)
    assert sandbox.tmux("list-keys") == before
    sandbox.tmux("bind-key", "-n", "C-q", "display-message", "mine")
    before = sandbox.tmux("list-keys")
    assert "prefix d" in visits.attach_command(pane, "/dev/null")[-1]
    visits.unbind(pane.socket)
    assert sandbox.tmux("list-keys") == before


@pytest.mark.parametrize("kind", USERS_HOOKS)
def test_no_hook_of_the_users_disturbs_the_room(sandbox, kind):
    hooks = "".join(f"set-hook -g {hook}\n" for hook in USERS_HOOKS[kind])
    if kind == "wait" and " 3.2" in sandbox.tmux("-V"):  # it cannot make its first session without hooks
        hooks += "set-hook -gu after-new-session\n"
    sandbox.write(sandbox.home / ".tmux.conf", f"{TMUX_CONF}set -g destroy-unattached on\n{hooks}")
    sandbox.up(team().replace('"sleep", "3600"', '"sh", "-c", "read code; exit $code"'))
    agents = [Process.find(agent["pid"]) for agent in sandbox.status()["agents"] if agent["pid"]]
    assert len(agents) == 2
    sizes = sandbox.tmux("list-windows", "-a", "-F", "#{window_width} #{window-size}")
    assert set(sizes.splitlines()) == {"160 latest"}
    assert "7419" not in sandbox.tmux("show-hooks", "-g")
    sandbox.pane("coordinator").keys("3", "Enter")
    assert sandbox.wait_status("coordinator", "dead")["why"] == "exited with status 3"
    assert sandbox.call("down")["failed"] == []
    assert not any(agent.alive for agent in agents)


def test_an_agent_is_ended_if_tmux_fails_after_opening_its_pane(sandbox):
    began = sandbox.project / "began"
    real = sandbox.run("sh", "-c", "command -v tmux").stdout.strip()
    failing = f"""#!/bin/sh
case "$*" in *start-server*) ;; *) exec {real} "$@";; esac
{real} "$@" >/dev/null
until test -s {began}; do sleep 0.05; done
exit 1
"""
    sandbox.write("bin/tmux", failing).chmod(0o755)
    sandbox.write(
        "controlroom.toml",
        '[agents.main]\ncli = "command"\ncommand = ["sh", "-c", "echo $$ > began; exec sleep 600"]\n',
    )
    path = f"{sandbox.project / 'bin'}:{sandbox.env['PATH']}"
    assert sandbox.controlroom("up", "--detach", env={"PATH": path}, check=False).returncode
    assert Process.find(int(began.read_text())) is None


def test_only_a_missing_or_empty_server_has_no_panes(sandbox, monkeypatch):
    assert tmux.list_panes(sandbox.tmux_socket, "pane_id") == []
    pane = sandbox.open("sleep", "600")
    assert tmux.list_panes(sandbox.tmux_socket, "pane_id") == [[pane.id]]
    server = psutil.Process(pane.pid).parent()
    server.suspend()
    with monkeypatch.context() as patch, pytest.raises(Refused):
        patch.setattr(tmux, "TIMEOUT_SECONDS", 0.2)
        tmux.list_panes(sandbox.tmux_socket, "pane_id")
    server.resume()
    sandbox.tmux("set-option", "-s", "exit-empty", "off", ";", "kill-session")
    assert tmux.list_panes(sandbox.tmux_socket, "pane_id") == []
    sandbox.tmux("kill-server")
    assert tmux.list_panes(sandbox.tmux_socket, "pane_id") == []


def test_secrets_reach_the_rooms_session_and_no_other(sandbox):
    secret = "hunter2 '\"$HOME #{pane_id} ; 不\\\nmore"
    sandbox.env["DEPLOY_KEY"] = secret
    sandbox.up(team())
    del sandbox.env["DEPLOY_KEY"]

    def environment_of(*command):
        pid = sandbox.tmux(*command, "-d", "-P", "-F", "#{pane_pid}", "sleep", "600")
        process = psutil.Process(int(pid))
        sandbox.wait_for(lambda: process.name() == "sleep")
        return process.environ()

    beside = environment_of("split-window", "-t", sandbox.pane("main").id)
    assert beside["DEPLOY_KEY"] == secret
    assert "CONTROLROOM_TOKEN" not in beside
    assert "hunter2" not in str(environment_of("new-session"))
    assert "hunter2" not in sandbox.tmux("show-environment", "-g") + sandbox.tmux("show-environment", "-gh")
    assert "hunter2" not in sandbox.tmux("show-messages", check=False)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows a first thread's end as an exit")
def test_the_exit_status_is_awaited_while_threads_are_still_ending(sandbox, monkeypatch):
    program = """
import ctypes, os, threading
threading.Thread(target=lambda: (input(), os._exit(0))).start()
ctypes.CDLL(None).pthread_exit(None)
"""
    pane = sandbox.open(sys.executable, "-c", program)
    pid, listing = pane.pid, tmux.list_panes
    sandbox.wait_for(lambda: Process.find(pid) is None)

    def list_then_let_it_end(*args, **options):
        rows = listing(*args, **options)
        pane.keys("Enter")
        return rows

    monkeypatch.setattr(tmux, "list_panes", list_then_let_it_end)
    assert tmux.last_output(tmux.Pane(sandbox.tmux_socket, pane.id), pid)[0] == "0"


def test_a_program_that_a_signal_ended_has_no_exit_status(sandbox):
    pane = sandbox.open("sh", "-c", "echo Last words; exec sleep 600")
    pane.wait_for("Last words")
    pid = pane.pid
    os.kill(pid, signal.SIGKILL)
    assert tmux.last_output(tmux.Pane(sandbox.tmux_socket, pane.id), pid) == ("", ["Last words"])
