"""Which files a shell command line is sure to run, worked out without running it.

Reading stops at anything that could guard, create or move a file, so that a doubt is never a finding.
"""

import itertools
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from controlroom.drivers.claude.checks.shell_syntax import Line, Step, Word
from controlroom.host.programs import search_path

_SCRIPT_SUFFIXES = (
    *(".sh", ".bash", ".zsh", ".py", ".rb", ".pl", ".php"),
    *(".js", ".cjs", ".mjs", ".ts", ".cts", ".mts"),
)
_SHELLS = ("sh", "bash", "zsh", "dash", "ksh")
# Programs that run the command which follows, and how many words of their own come first.
_WRAPPERS = {"env": 0, "exec": 0, "nohup": 0, "time": 0, "nice": 0, "timeout": 1}
# Commands that neither guard what follows nor make a file for it.
_HARMLESS = ("echo", "printf", "cat", "set", "true", "sleep")
# The paths given to these may be patterns, or lie in a container or on a server.
_FOREIGN = {"docker", "docker-compose", "podman", "kubectl", "ssh", "grep", "egrep", "fgrep", "rg"}


@dataclass(frozen=True, slots=True)
class _Launcher:
    """A command that is followed by a script or an interpreter. An option that is not listed is a doubt."""

    command: str  # a pattern for each of its words
    flags: str = ""  # a pattern for its options that stand alone
    options: str = ""  # and for those that take a value
    takes_script: bool = True


_NODE_FLAGS = r"-A|--(no|allow|enable|experimental)-[\w-]+"
_LAUNCHERS = (
    _Launcher("|".join(_SHELLS), flags="-[euxl]+", options="-[eux]*o"),
    _Launcher(r"source|\.|ruby|perl|php"),
    _Launcher(r"python[\d.]*", flags="-[uBEIOsSq]+"),
    _Launcher(
        "uv run", flags="-q|--quiet|--script|--no-project|--no-sync|--frozen", options="--with|--python"
    ),
    _Launcher("poetry|pipenv run", takes_script=False),
    _Launcher("npx", flags="-y|--yes", takes_script=False),
    _Launcher("bun|deno run", flags=_NODE_FLAGS),
    _Launcher("node|bun|tsx|ts-node", flags=_NODE_FLAGS),
)


@dataclass(frozen=True, slots=True)
class Script:
    word: Word
    path: Path
    direct: bool  # it is started as a program, so it needs the run bit
    optional: bool = False  # the command line is written to do without it


def scripts(text: str, env: Mapping[str, str], cwd: Path) -> Iterator[Script]:
    line = Line(text)
    steps = line.steps()
    script_folder: Path | None = None  # of the last script
    for index, step in enumerate(steps):
        if not step.is_simple:
            return
        words = line.words(step, env)
        env = _without(env, *step.assigns)
        if not words:
            continue
        if words[0].value == "cd":
            target = words[1].value if len(words) == 2 and not words[1].splits else None
            if target is None or step.operator in ("|", "&") or not os.path.isdir(cwd / target):
                return
            cwd /= target
            continue
        found = list(scripts_of(words, env, cwd))
        for script in found:
            # An earlier step may write the file that it names, and an earlier script may build one elsewhere.
            if script.path.name in line.before(step) or script_folder not in (None, script.path.parent):
                return
        tolerated = _failure_is_tolerated(line, steps[index:])
        yield from (replace(script, optional=script.optional or tolerated) for script in found)
        if words[0].value is None or step.operator == "||":
            return
        if step.operator != "|":
            if found:
                script_folder = found[-1].path.parent
            elif words[0].value not in _HARMLESS:
                return


def scripts_of(command: list[Word], env: Mapping[str, str], cwd: Path) -> Iterator[Script]:
    """The program of one simple command if that is given as a file, and the script that it interprets."""
    if not command or command[0].value is None:
        return
    program, arguments = command[0].value, command[1:]
    name = os.path.basename(program)
    if "/" in program:
        yield Script(command[0], cwd / program, direct=True)
    elif program.endswith(_SCRIPT_SUFFIXES) and "PATH" in env:
        folders = search_path(env).split(os.pathsep)
        if not any(os.path.exists(cwd / folder / program) for folder in folders):
            yield Script(command[0], Path(program), direct=True)
    if name in _WRAPPERS:
        yield from _wrapped(arguments, _WRAPPERS[name], env, cwd)
    elif name in _SHELLS and any(re.fullmatch("-[euxl]*c", word.raw) for word in arguments):
        yield from _inline(arguments, env, cwd)
    elif script := _interpreted(command):
        yield Script(script, cwd / str(script.value), direct=False)


def local_words(text: str, env: Mapping[str, str]) -> list[Word]:
    """The words of a line in which a path would be one of this machine, from left to right."""
    words = [word for command in Line(text).all_commands(env) for word in before_foreign(command)]
    return sorted(words, key=lambda word: word.start)


def before_foreign(command: list[Word]) -> Iterator[Word]:
    """A command's words up to one that names a program such as ssh, or holds a command line that does."""
    for word in command:
        if _FOREIGN.intersection(re.split(r"""[\s'"`(;&|]+""", word.raw)):
            return
        yield word


def _failure_is_tolerated(line: Line, steps: list[Step]) -> bool:
    """Whether a line has a way on if the first step fails: `a && b || true`, or `a 2>/dev/null; b`."""
    hides_errors = False
    for step, following in itertools.pairwise(steps):
        hides_errors |= step.hides_errors
        if step.operator == "||":
            return not line.fails(following)
        if step.operator not in ("&&", "|"):
            return hides_errors
    return False


def _wrapped(arguments: list[Word], own_words: int, env: Mapping[str, str], cwd: Path) -> Iterator[Script]:
    if not arguments or arguments[0].raw.startswith("-"):
        return
    command = arguments[own_words:]
    while command and "=" in command[0].raw:
        env = _without(env, command[0].raw.partition("=")[0])
        command = command[1:]
    yield from scripts_of(command, env, cwd)


def _inline(arguments: list[Word], env: Mapping[str, str], cwd: Path) -> Iterator[Script]:
    """The scripts of the line that a shell is given with -c."""
    for word in arguments:
        if not word.raw.startswith("-"):
            yield from scripts(word.value or "", env, cwd)
            return
        if "l" in word.raw:
            env = _without(env, "PATH")  # a login shell sets its own


def _interpreted(command: list[Word]) -> Word | None:
    """The script that a command hands to an interpreter."""
    values = [word.value or "" for word in command]
    values[0] = os.path.basename(values[0])
    for launcher in _LAUNCHERS:
        patterns = launcher.command.split()
        if len(values) <= len(patterns) or not all(map(re.fullmatch, patterns, values, strict=False)):
            continue
        index = len(patterns)
        while index < len(values) and values[index].startswith("-"):
            if re.fullmatch(launcher.options, values[index]):
                index += 2
            elif re.fullmatch(launcher.flags, values[index]):
                index += 1
            else:
                return None
        if index >= len(values):
            return None
        if launcher.takes_script and _names_script(values[index]):
            return command[index]
        return _interpreted(command[index:])
    return None


def _names_script(value: str) -> bool:
    """A URL or a package's task has a colon in it."""
    return ("/" in value or value.endswith(_SCRIPT_SUFFIXES)) and ":" not in value


def _without(env: Mapping[str, str], *names: str) -> dict[str, str]:
    return {name: value for name, value in env.items() if name not in names}
