"""Running a command on another machine through the user's own OpenSSH."""

import os
import shlex

from controlroom.host import paths

FAILED = 255  # ssh's own status; any other is the far command's
NOT_FOUND = 127

# Host keys, identities and jump hosts are left to the user's ssh config. The shared connection is our own,
# because one without keep-alives would hang on a dead link.
_OPTIONS = (
    "ConnectTimeout=10",
    "ServerAliveInterval=5",
    "ServerAliveCountMax=3",
    "RemoteCommand=none",
    "ClearAllForwardings=yes",
    "EscapeChar=none",
    "ControlMaster=auto",
    "ControlPersist=60",
)


def command(host: str, words: list[str], *, terminal: bool = False, prompts: bool = False) -> list[str]:
    """Runs the words there in a login shell, which knows the user's PATH.

    With `terminal` they get one there. With `prompts`, ssh may ask for a passphrase or about a host key.
    """
    options = [*_OPTIONS, f"ControlPath={paths.ssh_socket_prefix()}%C"]
    if not prompts:
        options.append("BatchMode=yes")
    far = f'exec "$SHELL" -lc {shlex.quote("exec " + shlex.join(words))}'
    return [
        "ssh",
        "-t" if terminal else "-T",
        "-a",
        "-x",
        *(f"-o{each}" for each in options),
        "--",
        host,
        far,
    ]


def sign_in_command(host: str) -> list[str]:
    """Lets ssh ask what it must. Later commands pass through the connection that this leaves."""
    return command(host, ["true"], prompts=True)


def unattended_environment() -> dict[str, str]:
    """BatchMode does not reach a jump host. With this and a session of its own, that cannot prompt either."""
    return os.environ | {"SSH_ASKPASS_REQUIRE": "never"}


def last_words(stderr: bytes) -> str:
    """Why ssh gave up. Its last line says that, after any banner and warnings."""
    lines = stderr.decode(errors="replace").strip().splitlines()
    return lines[-1].strip().rstrip(".") if lines else ""
