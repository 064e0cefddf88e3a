"""All that controlroom asks of tmux. Targets are ids, never names or indexes. Every call blocks."""

import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

lazy import libtmux  # 50 ms that a hub which only watches files need not spend
lazy import psutil

from controlroom.errors import Refused
from controlroom.host.paths import TOKEN_VARIABLE, private_dir, write_private
from controlroom.host.programs import find_program

Command = Sequence[str]

TIMEOUT_SECONDS = 10
_SIZE = ("-x", "160", "-y", "48")  # of a window that nobody is looking at
_OWNER_OPTION = "@controlroom_room"
_OUR_HOOK = "after-set-hook[7419]"  # an index that leaves the user's own entries alone
# How tmux says that there is no server, or that the server has no session.
_NO_PANES = re.compile(r"no server running|No such file or directory|server exited|no current target")
# All that a server which we start inherits, and so hands to the sessions that the user opens later.
_SERVER_VARIABLES = re.compile(
    r"HOME|USER|LOGNAME|SHELL|PATH|LD_LIBRARY_PATH|TMPDIR|TMUX_TMPDIR|TZ|EDITOR|VISUAL|SSH_CONNECTION"
    r"|TERM|COLORTERM|TERMINFO(_DIRS)?|LANG|LANGUAGE|LC_[A-Z]+|LOCALE_ARCHIVE|XDG_[A-Z_]+"
)
_SET_BY_TMUX = ("TMUX", "TMUX_PANE", "TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "PWD")
_LONGEST_VARIABLE = 16_000  # bytes; tmux refuses a whole file that has a longer one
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
        server = libtmux.Server(socket_path=socket, tmux_bin=_program())
        # -u keeps tmux from turning non-ASCII output into underscores under a plain locale.
        result = server.cmd("-u", *args, timeout=TIMEOUT_SECONDS)
    except libtmux.exc.LibTmuxException as error:
        raise Refused(f"tmux: {error}") from None
    if result.returncode:
        raise Refused(f"tmux: {' '.join(result.stderr)}")
    return result.stdout


def run_without_hooks(socket: str, *commands: Command) -> list[str]:
    """Runs commands in order, with none of the user's `after-` hooks between them.

    Those can fail, wait for a key or change what a target means. This has tmux redraw its clients,
    so it is not for polling.
    """
    return run(socket, "has-session", ";", *_as_hook(commands))


def _as_hook(commands: Sequence[Command]) -> list[str]:
    """tmux runs no hooks for the commands of a hook, so this makes them one that removes itself.

    Setting this hook fires it, provided that the server has a session.
    """
    return ["set-hook", "-g", _OUR_HOOK, _script([("set-hook", "-gu", _OUR_HOOK), *commands])]


def _fire_hook_on_empty_server() -> list[str]:
    fire = ("set-hook", "-R", "after-set-hook")
    # That crashes tmux 3.2 unless there is a session, so it gets one for a moment.
    name = f"controlroom-{os.urandom(4).hex()}"
    with_session = [
        ("new-session", "-d", "-s", name, "sleep", "10"),
        fire,
        ("kill-session", "-t", f"={name}"),
    ]
    return ["if-shell", "-F", "#{m:3.2*,#{version}}", _script(with_session), _script([fire])]


def _script(commands: Sequence[Command]) -> str:
    return " ; ".join(" ".join(map(_quoted, command)) for command in commands)


def _quoted(word: str) -> str:
    """One word in tmux's command language, with each byte that could mean something in octal."""
    escaped = re.sub(rb"[^\w ./:=,@-]", lambda found: b"\\%03o" % ord(found[0]), os.fsencode(word))
    return f'"{escaped.decode()}"'


def _run_without_secrets(socket: str, *args: str, input: str = "") -> subprocess.CompletedProcess[str]:
    """For a call that may start the server. libtmux takes no environment and no input."""
    try:
        return subprocess.run(
            [_program(), "-S", socket, "-u", *args],
            env={name: value for name, value in os.environ.items() if _SERVER_VARIABLES.fullmatch(name)},
            input=input,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise Refused(f"tmux did not answer within {TIMEOUT_SECONDS} seconds") from None


def _program() -> str:
    if found := find_program("tmux"):
        return found
    raise Refused("tmux is not installed, or not on PATH")


def list_panes(socket: str, *fields: str, hooks: bool = True) -> list[list[str]]:
    """Those format fields of every pane on a server.

    Nothing if no server runs there. Refuses if one does and tmux could not say.
    """
    mark = f"<{os.urandom(4).hex()}>"
    command = ("list-panes", "-a", "-F", "".join(f"{mark}#{{{name}}}" for name in fields))
    try:
        lines = run(socket, *command) if hooks else run_without_hooks(socket, command)
    except Refused as error:
        if _NO_PANES.search(str(error)):
            return []
        raise
    rows = [line.split(mark)[1:] for line in lines]
    return [row for row in rows if len(row) == len(fields)]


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
    try:
        with _opening:
            if not Path(socket).parent.exists():
                private_dir(Path(socket).parent)
            return _open_window(socket, room, _label(title), launcher, env)
    except Refused:
        Path(launcher[-1]).unlink(missing_ok=True)
        raise


def _open_window(
    socket: str, room: Path, title: str, command: Command, env: Mapping[str, str]
) -> tuple[Pane, int]:
    tag = os.fsencode(room).hex()
    panes = list_panes(socket, "session_id", _OWNER_OPTION, hooks=False)
    session = next((id for id, owner in panes if owner == tag), None)
    if session:
        window = f"{session}:{{end}}"
        create: list[Command] = [("new-window", "-a", "-t", window, "-d", "-n", title, *command)]
    else:
        name = f"{_label(room.name[:-13])}-{os.urandom(2).hex()}"
        window = f"={name}:"
        create = [
            ("new-session", "-s", name, *_SIZE, "-d", "-n", title, *command),
            ("resize-window", "-t", window, *_SIZE),  # tmux 3.2 ignores that size for the first window
            ("set-option", "-wu", "-t", window, "window-size"),  # so that it still follows a client
        ]
    # tmux finishes all of these before it can notice that the program has exited.
    commands: list[Command] = [
        *create,
        ("set-option", "-p", "-t", window, "remain-on-exit", "on"),
        ("set-hook", "-p", "-t", window, "pane-died", ""),  # the user's may close or respawn the pane
        ("set-option", "-t", window, "destroy-unattached", "off"),
        ("set-option", "-t", window, _OWNER_OPTION, tag),
        ("display-message", "-p", "-t", window, "opened #{pane_id} #{pane_pid}"),
    ]
    if panes:
        line = ["has-session", ";", *_as_hook(commands)]
    else:
        line = ["start-server", ";", *_as_hook(commands), ";", *_fire_hook_on_empty_server()]
    done = _run_without_secrets(socket, *line)
    opened = re.search(r"^opened (%\d+) (\d+)$", done.stdout, re.MULTILINE)
    if opened is None:
        raise Refused(f"tmux: {' '.join(done.stderr.splitlines()) or 'no pane was opened'}")
    if not session:
        with suppress(Refused):  # the agent itself has its environment already
            _run_without_secrets(socket, "source-file", "-", input=_environment_script(opened[1], env))
    return Pane(socket, opened[1]), int(opened[2])


def _environment_script(pane: str, env: Mapping[str, str]) -> str:
    """Gives the environment to that pane's session alone, for the panes that an agent opens itself.

    The values go through hidden variables, because tmux keeps a log of each command's arguments.
    """
    lines = []
    for name, value in env.items():
        if name in (TOKEN_VARIABLE, *_SET_BY_TMUX) or not re.fullmatch(r"\w+", name, re.ASCII):
            continue
        if len(os.fsencode(value)) < _LONGEST_VARIABLE:
            hidden = f"CONTROLROOM_{pane[1:]}_{name}"
            lines.append(f"%hidden {hidden}={_quoted(value)}")
            lines.append(_script([("set-environment", "-F", "-t", pane, name, f"#{{{hidden}}}")]))
            lines.append(f"set-environment -gu {hidden}")
    return "\n".join(lines) + "\n"


def capture(pane: Pane, *, colour: bool = False, history: int = 0) -> list[str]:
    return run(pane.socket, "capture-pane", "-pe" if colour else "-p", "-S", str(-history), "-t", pane.id)


def paste(pane: Pane, data: str, *, unless: str = "") -> bool:
    """Gives the program exactly these characters in one write, also while the pane is in copy mode.

    Pastes nothing, and returns False, if the pane shows the words `unless` at that very moment.
    They are letters and spaces, in any case.
    """
    buffer = f"controlroom-{os.urandom(6).hex()}"
    send: Command = ("paste-buffer", *_verbatim_flags(pane.socket), "-d", "-b", buffer, "-t", pane.id)
    if unless:
        hold = [("delete-buffer", "-b", buffer), ("display-message", "-p", "held")]
        send = ("if-shell", "-F", "-t", pane.id, f"#{{C/i:{unless}}}", _script(hold), _script([send]))
    try:
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", newline="") as file:
            file.write(data)
            file.flush()
            load = ("load-buffer", "-b", buffer, file.name.replace("#", "##"))
            return "held" not in run_without_hooks(pane.socket, load, send)
    except OSError as error:
        raise Refused(f"the text cannot be passed to tmux: {error}") from None


def _verbatim_flags(socket: str) -> list[str]:
    """From 3.7 on, `paste-buffer` spells out control characters unless given -S, which older ones lack.

    The server is asked, since it can be older than the installed program, and only once.
    """
    try:
        made = os.stat(socket)
    except OSError as error:
        raise Refused(f"tmux: no server running on {socket}") from error
    return ["-r", "-S"] if _escapes_pastes(socket, made.st_ino, made.st_mtime_ns) else ["-r"]


@lru_cache
def _escapes_pastes(socket: str, *identity: int) -> bool:
    usage = run(socket, "list-commands", "-F", "#{command_list_usage}", "paste-buffer")
    return re.search(r"\[-[a-zA-Z]*S", "".join(usage)) is not None


def last_output(pane: Pane, pid: int) -> tuple[str, list[str]]:
    """The exit status and last lines of a program that has ended. Empty where tmux has neither."""
    try:
        status = _exit_status(pane, pid)
        lines = [] if status is None else capture(pane, history=50)
    except Refused:
        return "", []
    return status or "", [line for line in lines if line.strip() and not line.startswith("Pane is dead")]


def _exit_status(pane: Pane, pid: int) -> str | None:
    """None if the pane is gone, and empty if a signal ended the program.

    tmux has the status only once it has collected the process, which is later than we see it exit.
    """
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while True:
        run(pane.socket, "run-shell", "true")  # tmux can miss a child's exit until the next one
        collected = not psutil.pid_exists(pid)
        rows = list_panes(pane.socket, "pane_id", "pane_pid", "pane_dead_status", hooks=False)
        status = next((row[2] for row in rows if row[:2] == [pane.id, str(pid)]), None)
        if status != "" or collected or time.monotonic() > deadline:
            return status
        time.sleep(0.02)


def close_pane(pane: Pane, pid: int) -> None:
    """Closes a pane, if it is still the one in which that process was started."""
    if [pane.id, str(pid)] in list_panes(pane.socket, "pane_id", "pane_pid", hooks=False):
        run_without_hooks(pane.socket, ("kill-pane", "-t", pane.id))


def _label(text: str) -> str:
    """A name that tmux cannot take for a format, a target or an option."""
    return re.sub(r"[^\w-]|^-", "_", text)
