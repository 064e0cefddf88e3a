"""A second sandbox behind a real sshd, which has keys of its own and listens on no port."""

import json
import os
import shlex
import shutil
import sys
from pathlib import Path

from controlroom.host import paths
from tests.harness import puppets, wire
from tests.harness.sandbox import MARKER, Sandbox

SSHD = "/usr/sbin/sshd"
# It stands for a login shell, but reads none of this machine's own start-up files.
LOGIN_SHELL = '#!/bin/sh\n[ "$1" = -lc ] && . "$HOME/.profile"\nexec /bin/sh -c "$2"\n'


class FarSandbox(Sandbox):
    """`near` reaches it as `host`. Change `env` before `serve`."""

    def __init__(self, near, host="devbox", project="api"):
        super().__init__(project)
        self.near, self.host = near, host
        self.address = f"{host}:{self.project}"
        self.keys = self.root / "ssh"
        self.keys.mkdir()
        self.known_hosts = self.keys / "known_hosts"

    def serve(self):
        if os.getuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)
        for name in ("host", "user"):
            self.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.keys / name)
        self.known_hosts.write_text(f"{self.host} {(self.keys / 'host.pub').read_text()}")
        shell = self.write(self.keys / "shell", LOGIN_SHELL)
        shell.chmod(0o755)
        exports = [f"export {k}={shlex.quote(v)}" for k, v in self.env.items() if k not in ("TERM", "SHELL")]
        self.write(self.home / ".profile", "\n".join([*exports, "printf 'Welcome to this machine'\n"]))
        self.write(
            self.keys / "sshd_config",
            f"HostKey {self.keys}/host\nAuthorizedKeysFile {self.keys}/user.pub\nPidFile none\n"
            "StrictModes no\nUsePAM no\nPermitUserRC no\nPasswordAuthentication no\n"
            f"SetEnv HOME={self.home} SHELL={shell} {MARKER}={self.root}\n",
        )
        self._tell_near()
        return self

    def _tell_near(self):
        near, config = self.near, self.near.home / "ssh_config"
        proxy = f"{sys.executable} -I {wire.__file__} {self.keys} {SSHD} -i -f {self.keys}/sshd_config"
        with config.open("a") as file:
            file.write(
                f"Host {self.host}\nProxyCommand {proxy}\nIdentityFile {self.keys}/user\nIdentitiesOnly yes\n"
                f"IdentityAgent none\nUserKnownHostsFile {self.known_hosts}\nGlobalKnownHostsFile /dev/null\n"
            )
        # ssh finds its config by the password file, not by HOME.
        ssh = near.write(near.root / "bin/ssh", f'#!/bin/sh\nexec {shutil.which("ssh")} -F {config} "$@"\n')
        ssh.chmod(0o755)
        near.env["PATH"] = f"{ssh.parent}{os.pathsep}{near.env['PATH']}"
        hosts = [line.split()[1] for line in config.read_text().splitlines() if line.startswith("Host ")]
        near.write(near.home / ".config/controlroom/config.toml", f"hosts = {json.dumps(hosts)}\n")
        with near.inside():
            prefix = paths.ssh_socket_prefix()
        near.on_close.append(lambda: [file.unlink() for file in prefix.parent.glob(f"{prefix.name}*")])

    def link(self, *faults):
        """Gives the network these of the faults in wire.py, and no others."""
        for fault in faults:
            (self.keys / fault).touch()
        for fault in {"down", "deaf", "mute"} - set(faults):
            (self.keys / fault).unlink(missing_ok=True)


def another_room(sandbox, name, config=None):
    """Starts a room of puppets in a second project of a sandbox, and returns its folder."""
    project = sandbox.write(sandbox.root / name / paths.CONFIG_NAME, config or puppets.team()).parent
    sandbox.controlroom("up", "--detach", cwd=project)
    return project


def ask(machine, question):
    """Has a room's puppet coordinator ask the user a question, whose default is Yes."""
    coordinator = puppets.Puppet(machine, "coordinator")
    coordinator.call("request_decision", summary=question, options=["Yes", "No"], default="Yes")


def leave(screen):
    """Leaves a screen, and waits until its process has ended."""
    screen.keys("q")
    dead = ("display-message", "-p", "-t", screen.id, "#{pane_dead}")
    screen.sandbox.wait_for(lambda: screen.sandbox.tmux(*dead).strip() == "1")
