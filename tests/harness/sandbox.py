"""A machine of its own for one test: home, project, tmux server and scripted model."""

import json
import os
import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from unittest import mock

import psutil

from controlroom.api import client
from controlroom.errors import Refused
from controlroom.host import paths
from controlroom.host.processes import Process, peer_pid
from tests.harness.isolation import clean_environment, isolate, scratch_folder
from tests.harness.messages_api import MessagesApi
from tests.harness.waiting import DEADLINE, wait_for

MARKER = "CONTROLROOM_TEST_SANDBOX"
DUMMY_KEY = "dummy-key-for-a-scripted-model"
TMUX_CONF = """
set -g base-index 1
set -g pane-base-index 1
set -g default-terminal tmux-256color
set -s escape-time 0
"""


class NamedRequest:
    """Lets a test call an operation by its name, with any arguments, wrong ones too."""

    def __init__(self, op, args):
        self.op, self.args = op, args

    def wire(self):
        return self.op, self.args


class Pane:
    """One pane of a sandbox's tmux server."""

    def __init__(self, sandbox, id):
        self.sandbox, self.id = sandbox, id

    def keys(self, *keys):
        """Presses keys, by their tmux names."""
        self.sandbox.tmux("send-keys", "-t", self.id, *keys)

    def press_in_dialog(self, key):
        """Presses a key until a CLI's dialog closes, since one that has just opened ignores keys."""
        self.sandbox.wait_for(lambda: "esc to cancel" not in self.text() or self.keys(key), every=0.3)

    def type(self, text):
        self.sandbox.tmux("send-keys", "-t", self.id, "-l", "--", text)

    def text(self, *, colour=False, history=0):
        return self.sandbox.tmux("capture-pane", "-p", *["-e"] * colour, "-S", str(-history), "-t", self.id)

    def wait_for(self, *texts, **options):
        """Returns the pane's text once it shows all of these."""
        __tracebackhide__ = True

        def shown():
            text = self.text()
            return text if all(part in text for part in texts) else None

        return self.sandbox.wait_for(shown, f"{texts} in pane {self.id}", **options)

    @property
    def pid(self):
        return int(self.sandbox.tmux("display-message", "-p", "-t", self.id, "#{pane_pid}"))


class Sandbox:
    """Use as a context manager. Change `env` before the first command, since the hub and tmux keep theirs."""

    def __init__(self, project="orders"):
        isolate()
        self.root = scratch_folder()
        self.env = clean_environment(self.root) | {
            MARKER: str(self.root),
            "ANTHROPIC_API_KEY": DUMMY_KEY,
            "ANTHROPIC_BASE_URL": "http://127.0.0.1:9",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "IS_SANDBOX": "1",  # Claude Code refuses bypass mode to root without it
        }
        self.home = Path(self.env["HOME"])
        self.project = self.root / project
        self.project.mkdir(parents=True)
        self.tmux_socket = str(self.root / "run" / f"tmux-{os.getuid()}" / "default")
        self.on_failure = []  # functions whose text is added to the report of a failed wait
        self.on_close = []
        self.deadline = DEADLINE  # seconds, for a wait that names no timeout
        self.write(self.home / ".tmux.conf", TMUX_CONF)
        self.write(self.home / ".gitconfig", "[user]\nname = Test\nemail = test@example.com\n")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def write(self, path, content):
        """Writes text, or anything else as JSON, to a path that is absolute or in the project."""
        file = self.project / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
        return file

    @cached_property
    def model(self):
        """The scripted model. First use also logs Claude Code in, trusts the project and turns prompts on."""
        api = MessagesApi(self.home / ".claude")
        self.env["ANTHROPIC_BASE_URL"] = api.url
        self.on_close.append(api.close)
        self.on_failure.append(api.describe)
        state = {
            "hasCompletedOnboarding": True,
            "hasSeenAutoDefaultNudge": True,
            "customApiKeyResponses": {"approved": [DUMMY_KEY[-20:]]},
            "projects": {str(self.project): {"hasTrustDialogAccepted": True}},
        }
        self.write(self.home / ".claude.json", state)
        settings = {"permissions": {"defaultMode": "default"}, "skipDangerousModePermissionPrompt": True}
        self.write(self.home / ".claude/settings.json", settings)
        return api

    @cached_property
    def codex(self):
        """The scripted model for Codex. First use also configures it and trusts the project."""
        from tests.harness.responses_api import for_sandbox

        return for_sandbox(self)

    def run(self, *argv, check=True, cwd=None, env=None, input=None, timeout=60):
        """Runs a program in the project, with `env` added."""
        __tracebackhide__ = True
        done = subprocess.run(
            list(map(str, argv)),
            cwd=cwd or self.project,
            env=self.env | (env or {}),
            input=input or "",
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
        )
        assert not (check and done.returncode), f"{argv} gave {done.returncode}:\n{done.stdout}{done.stderr}"
        return done

    def controlroom(self, *args, **options):
        return self.run("controlroom", *args, **options)

    @contextmanager
    def inside(self):
        """Gives this process the sandbox's environment for a while, for code that reads os.environ."""
        with mock.patch.dict(os.environ, self.env, clear=True):
            yield

    @cached_property
    def state(self):
        """The project's state folder."""
        with self.inside():
            return paths.state_dir(self.project)

    def call(self, op, /, **args):
        """Calls an operation of the hub as the user, starting the hub if need be."""
        with self.inside():
            return client.call(self.project, NamedRequest(op, args))

    def up(self, config=None):
        """Starts the room, after writing controlroom.toml if a text is given."""
        if config is not None:
            self.write(paths.CONFIG_NAME, config)
        return self.controlroom("up", "--detach")

    def status(self):
        return self.call("status")

    def agent(self, name):
        """An agent's row of `status`; empty if there is none."""
        return next((agent for agent in self.status()["agents"] if agent["name"] == name), {})

    def wait_status(self, name, *statuses, **options):
        """Returns an agent's row once it has one of these statuses."""
        __tracebackhide__ = True

        def reached():
            agent = self.agent(name)
            return agent if agent.get("status") in statuses else None

        return self.wait_for(reached, f"{name} to be {' or '.join(statuses)}", **options)

    def tmux(self, *args, check=True):
        return self.run("tmux", "-u", *args, check=check).stdout

    def open(self, *argv, size=(160, 48), cwd=None, env=None):
        """Runs a program in a pane of a new session. The pane stays after the program ends."""
        added = [f"{name}={value}" for name, value in (self.env | (env or {})).items() if name != "TERM"]
        id = self.tmux(
            *("new-session", "-d", "-P", "-F", "#{pane_id}", "-x", size[0], "-y", size[1]),
            *("-c", cwd or self.project, "env", *added, *argv, ";", "set-option", "remain-on-exit", "on"),
            # tmux 3.2 ignores the size of a detached session's first window.
            *(";", "resize-window", "-x", size[0], "-y", size[1], ";", "set-option", "-wu", "window-size"),
        )
        return Pane(self, id.strip())

    def pane(self, agent):
        """The pane of one of the room's agents."""
        return Pane(self, self.wait_for(lambda: self.agent(agent).get("pane")))

    def wait_for(self, condition, what=None, *, timeout=None, every=0.02):
        """Returns the condition's first true value, or fails showing the panes, the room and the log."""
        __tracebackhide__ = True
        return wait_for(condition, what, timeout=timeout or self.deadline, every=every, explain=self.describe)

    def describe(self):
        parts = []
        for line in self.tmux(
            "list-panes", "-a", "-F", "#{pane_id} #{window_name}", check=False
        ).splitlines():
            shown = self.tmux("capture-pane", "-p", "-t", line.split()[0], check=False)
            parts.append(f"--- pane {line}\n" + "\n".join(filter(str.strip, shown.splitlines())))
        if self.hub_pid():
            with suppress(Refused):
                rows = [f"{kind}: {row}" for kind, rows in self.status().items() for row in _listed(rows)]
                parts.append("--- status\n" + "\n".join(rows))
        if (log := self.state / "hub.log").exists():
            parts.append(f"--- hub.log\n{log.read_text(errors='replace')[-4000:]}")
        return "\n".join([*parts, *(describe() for describe in self.on_failure)])

    def hub_pid(self):
        """The process that answers on the hub's socket, if one does."""
        with socket.socket(socket.AF_UNIX) as connection, suppress(OSError):
            connection.connect(str(paths.socket_path(self.state)))
            return peer_pid(connection)
        return None

    def processes(self):
        """Every live process that this sandbox caused: those with its marker, and those below them."""
        found = {}
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if process.pid != os.getpid() and self._caused(process.environ()):
                    found |= {each.pid: each for each in (process, *process.children(recursive=True))}
        return [process for pid, process in found.items() if Process.find(pid)]

    def _caused(self, env):
        """A tmux server that `up` starts gets no marker, but it does get the home folder."""
        return env.get(MARKER) == str(self.root) or env.get("HOME") == str(self.home)

    def close(self):
        def none_left():
            left = self.processes()
            for process in left:
                with suppress(psutil.Error):
                    process.kill()
            return not left

        # More than one pass, since the hub's keeper may start a hub just before it is ended itself.
        wait_for(none_left, "the sandbox's processes to end")
        for close in self.on_close:
            close()
        shutil.rmtree(self.root, ignore_errors=True)


def _listed(value):
    return value if isinstance(value, list) else [value]
