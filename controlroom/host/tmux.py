"""All that controlroom asks of tmux. Targets are ids, never names or indexes. Every call blocks."""

import json
import os
import re
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

lazy import libtmux  # 50 ms that a hub which only watches files need not spend

from controlroom.errors import Refused
from controlroom.host.paths import private_dir, write_private

_OWNER_OPTION = "@controlroom_room"
_opening = threading.Lock()


@dataclass(frozen=True, slots=True)
class Pane:
    socket: str
    id: str


def socket_for(env: Mapping[str, str] = os.environ) -> str:
    """The server that `tmux` would talk to in that environment."""
    if inside := env.get("TMUX"):
        return inside.rsplit(",", 2)[0]
    return str(socket_dir(env) / "default")


def pane_in(env: Mapping[str, str]) -> Pane | None:
    """The pane that an environment names. A terminal that was opened from a pane inherits that too."""
    return Pane(socket_for(env), env["TMUX_PANE"]) if env.get("TMUX") and env.get("TMUX_PANE") else None


def socket_dir(env: Mapping[str, str] = os.environ) -> Path:
    return Path(env.get("TMUX_TMPDIR") or "/tmp").resolve() / f"tmux-{os.getuid()}"


def run(socket: str, *args: str) -> list[str]:
    """The output of one tmux command line, or tmux's own complaint."""

    try:
        # -u keeps tmux from turning non-ASCII output into underscores under a plain locale.
        result = libtmux.Server(socket_path=socket).cmd("-u", *args, timeout=10)
    except libtmux.exc.TmuxCommandNotFound:
        raise Refused("tmux is not installed, or not on PATH") from None
    except libtmux.exc.LibTmuxException as error:
        raise Refused(f"tmux: {error}") from None
    if result.returncode:
        raise Refused(f"tmux: {' '.join(result.stderr)}")
    return result.stdout


def list_panes(socket: str, *fields: str) -> list[list[str]]:
    """Those format fields of every pane on a server; nothing if no server runs there."""
    mark = f"<{os.urandom(4).hex()}>"
    try:
        lines = run(socket, "list-panes", "-a", "-F", mark.join(f"#{{{name}}}" for name in fields))
    except Refused:
        return []
    return [row for line in lines if len(row := line.split(mark)) == len(fields)]


def launch_command(room: Path, argv: Sequence[str], env: Mapping[str, str], cwd: str) -> list[str]:
    """A command line for tmux that runs a program once, and shows none of its arguments or environment."""
    order = room / f"launch-{os.urandom(6).hex()}.json"
    write_private(order, json.dumps({"argv": list(argv), "env": dict(env), "cwd": cwd}))
    return [sys.executable, "-I", "-S", str(Path(__file__).with_name("launcher.py")), str(order)]


def cancel_launches(room: Path) -> None:
    """Keeps any program that has yet to begin from doing so."""
    for order in room.glob("launch-*.json"):
        order.unlink(missing_ok=True)


def open_pane(
    socket: str, *, room: Path, title: str, argv: Sequence[str], env: Mapping[str, str], cwd: str
) -> tuple[Pane, int]:
    """Starts a program in a new window of the room's session. Returns its pane and process id.

    `room` is the room's state folder. The pane outlives the program, so that its last output can be read.
    """
    launcher = launch_command(room, argv, env, cwd)
    tag = os.fsencode(room).hex()
    common = ["-d", "-P", "-F", "#{pane_id} #{pane_pid}", "-n", _label(title)]
    try:
        with _opening:
            if not Path(socket).parent.exists():
                private_dir(Path(socket).parent)
            sessions = [row[0] for row in list_panes(socket, "session_id", _OWNER_OPTION) if row[1] == tag]
            if sessions:
                window = f"{sessions[0]}:{{end}}"
                create = ["new-window", "-a", "-t", window, *common]
            else:
                name = f"{_label(room.name[:-13])}-{os.urandom(2).hex()}"
                window = f"={name}:"
                create = ["new-session", "-s", name, "-x", "160", "-y", "48", *common]
            # One command line, which tmux finishes before it can notice that the program has exited.
            pane, pid = run(
                socket,
                *(*create, *launcher, ";"),
                *("set-option", "-p", "-t", window, "remain-on-exit", "on", ";"),
                *("set-option", "-t", window, "destroy-unattached", "off", ";"),
                *("set-option", "-t", window, _OWNER_OPTION, tag),
            )[0].split()
    except Refused:
        Path(launcher[-1]).unlink(missing_ok=True)
        raise
    return Pane(socket, pane), int(pid)


def capture(pane: Pane, *, colour: bool = False, history: int = 0) -> list[str]:
    return run(pane.socket, "capture-pane", "-p", *["-e"] * colour, "-S", str(-history), "-t", pane.id)


def paste(pane: Pane, data: str) -> None:
    """Gives the program exactly these characters in one write, also while the pane is in copy mode."""
    buffer = f"controlroom-{os.urandom(6).hex()}"
    try:
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", newline="") as file:
            file.write(data)
            file.flush()
            load = ("load-buffer", "-b", buffer, file.name.replace("#", "##"))
            run(pane.socket, *load, ";", "paste-buffer", "-r", "-d", "-b", buffer, "-t", pane.id)
    except OSError as error:
        raise Refused(f"the text cannot be passed to tmux: {error}") from None


def last_output(pane: Pane, pid: int) -> tuple[str, list[str]]:
    """The exit status and last lines of a program that has ended. Empty where tmux has neither."""
    try:
        run(pane.socket, "run-shell", "true")  # tmux can miss a child's exit until the next one
        mine = [pane.id, str(pid)]
        rows = list_panes(pane.socket, "pane_id", "pane_pid", "pane_dead_status")
        status = next((row[2] for row in rows if row[:2] == mine), None)
        lines = [] if status is None else capture(pane, history=50)
    except Refused:
        return "", []
    return status or "", [line for line in lines if line.strip() and not line.startswith("Pane is dead")]


def close_pane(pane: Pane, pid: int) -> None:
    """Closes a pane, if it is still the one in which that process was started."""
    if [pane.id, str(pid)] in list_panes(pane.socket, "pane_id", "pane_pid"):
        run(pane.socket, "kill-pane", "-t", pane.id)


def _label(text: str) -> str:
    """A name that tmux cannot take for a format, a target or an option."""
    return re.sub(r"[^\w-]|^-", "_", text)
