"""Which files a shell command line is sure to run, worked out without running it.

Reading stops at anything that could guard, create or move a file, so that a doubt is never a finding.
"""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

_PART = r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.|\$\([^()]*\)|\$\{[^{}]*\}|[^\s'"\\;&|<>()`]"""
_TOKEN = re.compile(
    rf"(?P<gap>[ \t]+|\\\n|#[^\n]*)|(?P<redirect>\d?(?:>>|>&|<&|>|<(?!<)))|(?P<operator>&&|\|\||[;|&\n])"
    rf"|(?P<word>(?:{_PART})+)",
    re.DOTALL,
)
_QUOTING = re.compile(r"""'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)|([^'"\\]+)""", re.DOTALL)
_DOLLAR = re.compile(r"""\\([$`"\\])|\$(\w+)|\$\{(\w+)(?::?-[^{}]*)?\}|[$`]""")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_SCRIPT_NAME = re.compile(r"/|\.(sh|bash|zsh|py|[cm]?[jt]s|rb|pl|php)$")

_SHELLS = r"(ba|z|da|k)?sh"
# What comes before a program, and before a script that needs no run bit.
_WRAPPER = re.compile(r"(env|exec|nohup|time|nice|timeout \d+\w?) ")
_INTERPRETER = re.compile(
    rf"({_SHELLS}( -[euxl]+| -[eux]*o pipefail)*|source|\.|ruby|perl|php"
    r"|((uv|poetry|pipenv) run )?python[\d.]*( -[uBEIOsSq]+)*"
    r"|uv run( -q| --quiet| --script| --no-project| --no-sync| --frozen| --(with|python) \S+)*"
    r"|(node|bun( run)?|deno run|(npx( -y| --yes)? )?(tsx|ts-node))"
    r"( -A| --(no|allow|enable|experimental)-[\w-]+)*) (?!-)"
)
_INLINE = re.compile(rf"{_SHELLS}( -[euxl]+)* -[euxl]*c ")
_HARMLESS = ("echo", "printf", "cat", "set", "true", "sleep")
_BRANCHES = (None, "if", "case", "for", "while", "until", "test", "!")
_FOREIGN = re.compile(
    rf"(?<![^\s;&|('\"])(?:docker(?:-compose)?|podman|kubectl|ssh|[ef]?grep|rg)(?:[ \t]+(?:{_PART})+)+"
)
_FAILS = re.compile(r"\s*(\{[^{}]*)?\bexit +[1-9]")
_FOLDERS = re.compile(r"\$\{?(CLAUDE_PROJECT_DIR|HOME|PWD)\b")


@dataclass(frozen=True, slots=True)
class Word:
    start: int
    end: int
    value: str | None  # None if only running the command could tell
    splits: bool = False  # an unquoted variable in it holds a space


@dataclass(frozen=True, slots=True)
class Script:
    word: Word
    path: Path
    direct: bool  # it is started as a program, so it needs the run bit
    optional: bool  # the command line is written to do without it


def words(line: str, env: Mapping[str, str]) -> Iterator[Word]:
    position = 0
    while token := _TOKEN.match(line, position):
        position = token.end()
        if token["word"]:
            yield Word(token.start(), position, *_expand(token[0], env))


def local_part(line: str) -> str:
    """The line with blanks for the commands whose paths may be patterns, or in a container or on a server."""
    return _FOREIGN.sub(lambda command: " " * len(command[0]), line)


def scripts(line: str, env: Mapping[str, str], cwd: Path) -> Iterator[Script]:
    env = dict(env)
    home: Path | None = None  # of the last script
    for command, operator, _ in _commands(line, env):
        while command and (set_to := _ASSIGNMENT.match(line, command[0].start)):
            env.pop(set_to[0][:-1], None)
            command = command[1:]
        if not command:
            continue
        name = command[0].value
        if name == "cd":
            if len(command) != 2 or command[1].value is None or command[1].splits or operator in ("|", "&"):
                return
            if not os.path.isdir(cwd := cwd / command[1].value):
                return
            continue
        if name in _BRANCHES:
            return
        found = list(scripts_of(command, env, cwd, _tolerated(line[command[0].start :])))
        # An earlier step may write the file that it names, and an earlier script may build one elsewhere.
        earlier = line[: command[0].start]
        if any(script.path.name in earlier or home not in (None, script.path.parent) for script in found):
            return
        yield from found
        if operator == "||" or not (operator == "|" or found or name in _HARMLESS):
            return
        if found and operator != "|":
            home = found[-1].path.parent


def _tolerated(line: str) -> bool:
    """Whether a line has a way on if its first command fails: `a && b || true`, or `a 2>/dev/null; b`."""
    for _, operator, end in _commands(line, {}):
        if operator == "||":
            return not _FAILS.match(line, end)
        if operator not in ("&&", "|"):
            return bool(line[end:].strip() and re.search(r"2> ?/dev/null|/dev/null 2>&1", line[:end]))
    return False


def scripts_of(command: list[Word], env: Mapping[str, str], cwd: Path, optional: bool) -> Iterator[Script]:
    """The program of one simple command if that is given as a file, and the script that it interprets."""
    if not command or (program := command[0].value) is None:
        return
    if "/" in program:
        yield Script(command[0], cwd / program, True, optional)
    values = [os.path.basename(program), *(word.value or "?" for word in command[1:])]
    outline = " ".join(value.replace(" ", "_") for value in values)
    if wrapper := _WRAPPER.match(outline):
        rest = command[wrapper[0].count(" ") :]
        while rest and (set_to := _ASSIGNMENT.match(rest[0].value or "")):
            env, rest = _without(env, set_to[0][:-1]), rest[1:]
        yield from scripts_of(rest, env, cwd, optional)
    elif inline := _INLINE.match(outline):
        if re.search(r" -\w*l", inline[0]):
            env = _without(env, "PATH")  # a login shell sets its own
        for inner in scripts(command[inline[0].count(" ")].value or "", env, cwd):
            yield Script(inner.word, inner.path, inner.direct, optional or inner.optional)
    elif interpreter := _INTERPRETER.match(outline):
        word = command[interpreter[0].count(" ")]
        if word.value and _SCRIPT_NAME.search(word.value) and ":" not in word.value:
            yield Script(word, cwd / word.value, False, optional)
    elif "/" not in program and _SCRIPT_NAME.search(program) and "PATH" in env:
        on_path = (cwd / folder / program for folder in env["PATH"].split(os.pathsep))
        if not any(map(os.path.exists, on_path)):
            yield Script(command[0], Path(program), True, optional)


def _without(env: Mapping[str, str], name: str) -> dict[str, str]:
    return {key: value for key, value in env.items() if key != name}


def _commands(line: str, env: Mapping[str, str]) -> Iterator[tuple[list[Word], str, int]]:
    """Each simple command, the operator after it and where that ends, up to what is not understood."""
    command: list[Word] = []
    position, redirected = 0, False
    while token := _TOKEN.match(line, position):
        position = token.end()
        if token["operator"]:
            yield command, token[0], position
            command = []
        elif token["word"] and not redirected:
            command.append(Word(token.start(), position, *_expand(token[0], env)))
        redirected = bool(token["redirect"] or (redirected and token["gap"]))
    if position == len(line) or line.startswith("<<", position):
        yield command, "", position


def _expand(raw: str, env: Mapping[str, str]) -> tuple[str | None, bool]:
    value, splits = "", False
    if raw.partition("/")[0] == "~" and "HOME" in env:
        value, raw = env["HOME"], raw[1:]
    elif raw.startswith("~"):
        return None, False
    for single, double, escaped, bare in _QUOTING.findall(raw):
        try:
            expanded = _DOLLAR.sub(lambda found: found[1] or env[found[2] or found[3] or ""], double or bare)
        except KeyError:
            return None, False
        if re.search(r"[*?\[{]", _DOLLAR.sub("", bare)):
            return None, False
        splits |= bool(bare) and " " in expanded
        if splits and "$" in _FOLDERS.sub("", bare):
            return None, False  # any other variable may be meant as several words
        value += single or escaped or expanded
    return value, splits
