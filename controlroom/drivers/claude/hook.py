"""The hook that Claude Code runs: hook.py HUB_SOCKET [own | only FOLDER | status [COMMAND]].

The agent waits for it, so it runs under `python -I -S` and imports only what is built in: `json` alone
would double its time. `own` marks an agent that the room started. `status` is its status line, which
passes its input on to the user's own COMMAND. `only` is for a settings file, which every process in the
project loads: it does nothing unless FOLDER has a file named after the process id.
"""

import _socket
import posix
import sys
import time
lazy import subprocess

PROMPT = b"PermissionRequest"
# Events that wait for a reply, and for how many seconds.
ANSWERED = {b"UserPromptSubmit": 2.0, b"TaskCompleted": None, b"TeammateIdle": 10.0, PROMPT: None}
# Tools whose PreToolUse waits for the hub, which may refuse the call or hold its dialog back for a paste.
GUARDED = (b"SendMessage", b"Agent", b"Task", b"TaskUpdate", b"AskUserQuestion", b"ExitPlanMode")
GUARD_SECONDS = 10.0
RETRY_SECONDS = 3600
NO_HUB = b"controlroom is restarting and cannot check this message's recipient. Try again in a moment."


def field(payload: bytes, name: bytes) -> bytes:
    """The first value of that name. Inside a JSON string its quotes would be escaped."""
    return payload.partition(b'"' + name + b'":')[2].lstrip(b' "').partition(b'"')[0]


def cli_pid() -> bytes:
    return posix.environ.get(b"CLAUDE_PID") or b"%d" % posix.getppid()


def call(path: str, payload: bytes, timeout: float | None, wait: bool) -> bytes:
    """The hub's reply; empty if there was none, or none was waited for."""
    connection = _socket.socket(_socket.AF_UNIX)
    reply = b""
    try:
        connection.settimeout(timeout)
        connection.connect(path)
        connection.sendall(b"hook " + cli_pid() + b"\n" + payload.replace(b"\n", b" ") + b"\n")
        while wait and (part := connection.recv(65536)):
            reply += part
    except OSError:
        reply = b""
    connection.close()
    return reply


def ask_again(path: str, payload: bytes) -> bytes:
    """Puts a prompt to the next hub. Meanwhile the pane shows it as usual."""
    parent, deadline = posix.getppid(), time.monotonic() + RETRY_SECONDS
    while posix.getppid() == parent and time.monotonic() < deadline:
        time.sleep(0.25)
        if reply := call(path, b'{"retried":true,' + payload[1:], None, True):
            return reply
    return b""


def status_line(path: str, payload: bytes, command: list[str]) -> int:
    call(path, b'{"hook_event_name":"StatusLine",' + payload[1:], 0.02, False)
    if not command:
        return 0

    return subprocess.run(command[0], shell=True, input=payload + b"\n").returncode


def main(path: str, mode: str = "", *rest: str) -> int:
    payload = sys.stdin.buffer.read().strip()
    if mode == "status":
        return status_line(path, payload, list(rest))
    if mode == "only" and not posix.access(f"{rest[0]}/{cli_pid().decode()}", posix.F_OK):
        return 0
    event, tool = field(payload, b"hook_event_name"), field(payload, b"tool_name")
    if event == PROMPT:
        payload = b'{"asked_at":%f,' % time.time() + payload[1:]
    if event == b"PreToolUse" and tool in GUARDED:
        reply = call(path, payload, GUARD_SECONDS, True)
        if not reply and mode == "own" and tool == b"SendMessage":
            reply = b"2" + NO_HUB
    else:
        reply = call(path, payload, ANSWERED.get(event, 0.5), event in ANSWERED)
    # A subagent's dialog does not open until its hook returns, so that one must not wait for a hub.
    if not reply and event == PROMPT and mode == "own" and not field(payload, b"agent_id"):
        reply = ask_again(path, payload)
    # A reply is one digit, which is the exit status, and then the text.
    code = int(reply[:1] or b"0")
    (sys.stderr if code else sys.stdout).buffer.write(reply[1:])
    return code


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
