"""An agent's slash commands and skills, as Claude Code itself lists them."""

import asyncio
import json
import subprocess
import time
from collections.abc import Mapping
from contextlib import suppress
from itertools import pairwise

import psutil
from pydantic import ValidationError

from controlroom.api.conversations import SlashCommand
from controlroom.drivers.claude.formats import Format
from controlroom.errors import Refused

FRESH_SECONDS = 30
TIMEOUT = 20
# This run gets no prompt, so it calls no model. It runs no hook or MCP server, and leaves no transcript.
_ASK = (
    *("claude", "--print", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json"),
    *("--no-session-persistence", "--strict-mcp-config", "--settings", '{"disableAllHooks": true}'),
)
_INITIALIZE = {"type": "control_request", "request_id": "1", "request": {"subtype": "initialize"}}
_FLAGS_THAT_MATTER = ("--plugin-dir", "--add-dir", "--setting-sources")


class _Command(Format):
    name: str
    description: str = ""
    menu_description: str = ""
    argument_hint: str = ""


class _Listing(Format):
    commands: list[_Command]


class _Success(Format):
    response: _Listing


class _Reply(Format):
    response: _Success


class CommandList:
    def __init__(self) -> None:
        self._commands: list[SlashCommand] = []
        self._fresh_until = 0.0
        self._asking = asyncio.Lock()

    async def get(self, pid: int, cwd: str, env: Mapping[str, str]) -> list[SlashCommand]:
        """Only for a process that is past its start-up dialogs, since this run asks nothing about trust."""
        async with self._asking:
            if time.monotonic() > self._fresh_until:
                self._commands = await asyncio.to_thread(_ask, pid, cwd, env)
                self._fresh_until = time.monotonic() + FRESH_SECONDS
        return self._commands

    def has(self, name: str) -> bool:
        return any(command["name"] == name for command in self._commands)


def _ask(pid: int, cwd: str, env: Mapping[str, str]) -> list[SlashCommand]:
    try:
        done = subprocess.run(
            [*_ASK, *_flags_of(pid)],
            cwd=cwd,
            env={**env, "CLAUDE_PID": str(pid)},  # which keeps this run from being listed as an agent
            input=json.dumps(_INITIALIZE).encode() + b"\n",
            capture_output=True,
            timeout=TIMEOUT,
        )
    except (OSError, subprocess.TimeoutExpired, psutil.Error) as error:
        raise Refused(f"Claude Code could not be asked for its commands: {error}") from None
    for line in done.stdout.splitlines():
        with suppress(ValidationError):
            commands = _Reply.model_validate_json(line).response.response.commands
            return [_offered(command) for command in commands if not command.name.startswith("_")]
    raise Refused(f"Claude Code did not list its commands. {done.stderr.decode(errors='replace')}".strip())


def _flags_of(pid: int) -> list[str]:
    """Those of a running agent that decide which commands it has."""
    argv = psutil.Process(pid).cmdline()
    flags = [f"{flag}={value}" for flag, value in pairwise(argv) if flag in _FLAGS_THAT_MATTER]
    prefixes = (*(f"{flag}=" for flag in _FLAGS_THAT_MATTER), "--disable-slash-commands")
    return flags + [word for word in argv if word.startswith(prefixes)]


def _offered(command: _Command) -> SlashCommand:
    description = command.menu_description or command.description
    return {"name": command.name, "description": description, "arguments": command.argument_hint}
