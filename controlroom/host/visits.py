"""What a screen asks of the user's own tmux: a visit to a pane and back, a sidebar. Every call blocks."""

import os
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress

from controlroom.errors import Refused
from controlroom.host.tmux import Pane, list_panes, pane_in, run, run_without_hooks

BACK_KEY = "C-q"
SIDEBAR_COLUMNS = 40
_MARK = "@controlroom_back"  # in our binding, which tells it from one of the user's
_HINT_MS = "4000"


def own_pane() -> Pane | None:
    """The pane that this process runs in."""
    return pane_in(os.environ)


def same_server(one: Pane, other: Pane) -> bool:
    return os.path.realpath(one.socket) == os.path.realpath(other.socket)


def require(pane: Pane) -> None:
    if [pane.id] not in list_panes(pane.socket, "pane_id"):
        raise Refused("Its pane is gone")


def switch(home: Pane, target: Pane) -> None:
    """Moves the client that shows `home` to another pane of the same server."""
    clients = [
        line.split(" ", 1)
        for line in run(home.socket, "list-clients", "-t", home.id, "-F", "#{client_activity} #{client_name}")
    ]
    if not clients:
        raise Refused("No terminal is attached to this tmux session")
    client = max(clients, key=lambda row: int(row[0]))[1]
    hint = _bind(home.socket, client, f"switch-client -t {home.id}", otherwise="prefix s lists the way back")
    run(home.socket, "switch-client", "-c", client, "-t", target.id)
    with suppress(Refused):
        run(home.socket, "display-message", "-d", _HINT_MS, "-t", client, hint)


def attach_command(target: Pane, terminal: str) -> list[str]:
    """A command that shows the pane on that terminal until the user comes back."""
    hint = _bind(target.socket, terminal, "detach-client", otherwise="prefix d goes back to controlroom")
    return [
        "tmux",
        "-S",
        target.socket,
        "attach-session",
        "-t",
        target.id,
        ";",
        "display-message",
        "-d",
        _HINT_MS,
        hint,
    ]


def unbind(socket: str) -> None:
    with suppress(Refused):
        if _MARK in _binding(socket):
            run(socket, "unbind-key", "-n", BACK_KEY)


def split(beside: Pane, command: Sequence[str]) -> None:
    """Runs a command in a narrow pane to the right, and leaves the cursor where it is."""
    narrow = ("-h", "-l", str(SIDEBAR_COLUMNS))
    run_without_hooks(beside.socket, ("split-window", "-d", *narrow, "-t", beside.id, *command))


def allow_passthrough(pane: Pane) -> bool:
    """Lets the pane's program reach the terminal itself. Returns whether that had to be turned on.

    With `on`, tmux drops what comes while the pane is out of sight or due to be redrawn. tmux 3.3 has no
    `all`, and older ones have no such option and pass everything through.
    """
    for wanted in ("all", "on"):
        with suppress(Refused):
            if run(pane.socket, "show-options", "-pAv", "-t", pane.id, "allow-passthrough") == [wanted]:
                return False
            run(pane.socket, "set-option", "-p", "-t", pane.id, "allow-passthrough", wanted)
            return True
    return False


def end_passthrough(pane: Pane) -> None:
    with suppress(Refused):
        run(pane.socket, "set-option", "-pu", "-t", pane.id, "allow-passthrough")


def _bind(socket: str, client: str, back: str, otherwise: str) -> str:
    """Makes the key bring that one client back, once, unless the user has a use for it. Returns a hint."""
    bound = _binding(socket)
    prefixes = run(socket, "display-message", "-p", "#{prefix} #{prefix2}")[0].split()
    if (bound and _MARK not in bound) or BACK_KEY in prefixes:
        return otherwise
    is_ours = f"#{{==:#{{client_name}}#{{{_MARK}}},{client}}}"
    run(
        socket,
        "bind-key",
        "-n",
        BACK_KEY,
        "if-shell",
        "-F",
        is_ours,
        f"unbind-key -n {BACK_KEY} ; {back}",
        shlex.join(["send-keys", BACK_KEY]),
    )
    return "ctrl+q goes back to controlroom"


def _binding(socket: str) -> str:
    """The key's line in the root table. Asked for that one key, tmux 3.7 prints nothing."""
    for line in run(socket, "list-keys"):
        if re.match(rf"bind-key +(-r +)?-T root +{BACK_KEY} ", line):
            return line
    return ""
