"""The programs and folders that the room's agents cannot start without."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from functools import lru_cache

from controlroom.config import AgentConfig, Template
from controlroom.doctor.findings import Finding
from controlroom.doctor.survey import Survey
from controlroom.drivers.claude import TESTED_VERSION

Version = tuple[int, ...]

# The oldest version that works in full, and what an older one lacks.
_OLDEST = {
    "tmux": ("3.2", "is older than libtmux supports"),
    "claude": ("2.1.224", "has no inbox socket, so its agents must be told to fetch their mail"),
    "codex": ("0.148.0", "cannot queue messages through its app-server"),
}
_INSTALL = {
    "tmux": "Install tmux 3.2 or later",
    "claude": "Install it with `npm install -g @anthropic-ai/claude-code`",
    "codex": "Install it with `npm install -g @openai/codex`",
}


def check(survey: Survey) -> Iterator[Finding]:
    needs: dict[str, list[tuple[str, Template]]] = {"tmux": []}
    for name, member in survey.members():
        if not os.path.isdir(folder := survey.folder_of(member)):
            state = "is not a folder" if os.path.exists(folder) else "does not exist"
            message = f"The dir of {name}, {member.dir}, {state}"
            fix = f"Create it, or correct `dir` in {survey.config_file.name}"
            yield Finding("agent_dir", "error", survey.config_file, message, fix, stops_up=True)
            continue
        if member.cli == "claude" and {"-p", "--print"} & set(member.args):
            message = f"--print makes {name} non-interactive, so it ends at once and forms no team"
            fix = "Take it out of `args`"
            yield Finding("team_not_formed", "error", survey.config_file, message, fix, (), _leads(member))
        program = member.command[0] if member.command else member.cli
        if "/" in program and member.worktree:
            continue  # its `setup` may make it
        needs.setdefault(str(folder / program) if "/" in program else program, []).append((name, member))
    for program, members in needs.items():
        yield from _program(survey, program, members)


def _program(survey: Survey, program: str, members: list[tuple[str, Template]]) -> Iterator[Finding]:
    # The template that a config gets without asking is no reason for a room to need a CLI.
    asked = [
        (name, member) for name, member in members if isinstance(member, AgentConfig) or member != Template()
    ]
    leads = [name for name, member in members if _leads(member)]
    vital = program == "tmux" or bool(leads)
    names = ", ".join(leads or [name for name, _ in members]) or "the room"
    file = survey.config_file if members and survey.configured else None
    fix = _INSTALL.get(program, "Install it, or correct `command`")
    if not installed(program, survey.env):
        absent = "is not an executable file" if "/" in program else "is not on PATH"
        message = f"{program} {absent}, so {names} cannot start"
        yield Finding("missing_program", "error" if vital or asked else "info", file, message, fix, (), vital)
    elif program in _OLDEST and (found := version(program, survey.env)):
        oldest, lack = _OLDEST[program]
        if found < numbers(oldest):
            message = f"{program} {'.'.join(map(str, found))} {lack}; it should be {oldest} or later"
            breaks = program != "claude"
            yield Finding("missing_program", "error", file, message, fix, stops_up=vital and breaks)


def _leads(member: Template) -> bool:
    return isinstance(member, AgentConfig) and member.role != "worker"


def installed(program: str, env: Mapping[str, str]) -> str | None:
    return shutil.which(program, path=env.get("PATH", os.defpath))


def version(program: str, env: Mapping[str, str]) -> Version | None:
    """None if the program does not say, as with a wrapper or a build from source."""
    if not (path := installed(program, env)):
        return None
    return _ask(
        path, os.stat(path).st_ctime_ns, "-V" if program == "tmux" else "--version", tuple(env.items())
    )


def claude_is_newer(env: Mapping[str, str]) -> bool:
    """Whether the installed Claude Code is later than the one that the checks were compared with."""
    return (version("claude", env) or ()) > numbers(TESTED_VERSION)


@lru_cache(maxsize=8)
def _ask(path: str, _changed: int, flag: str, env: tuple[tuple[str, str], ...]) -> Version | None:
    try:
        said = subprocess.run(
            [path, flag], env=dict(env), stdin=subprocess.DEVNULL, capture_output=True, timeout=2
        ).stdout.decode(errors="replace")
    except OSError, subprocess.TimeoutExpired:
        return None
    found = re.search(
        r"^(?:tmux (?:next-)?|codex-cli )(\d+\.[\d.]*\d)|^([\d.]+\d) \(Claude Code\)", said, re.M
    )
    parts = numbers(found[1] or found[2]) if found else ()
    return parts if any(parts) else None


def numbers(text: str) -> Version:
    return tuple(map(int, re.findall(r"\d+", text)))
