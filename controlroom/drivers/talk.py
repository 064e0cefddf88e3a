"""Telling a tool call that only passes messages from one that does work."""

import shlex
from collections.abc import Iterator
from pathlib import PurePath

TALK_TOOLS = ("send_message", "read_messages", "list_agents", "list_tasks", "list_decisions", "inspect_agent")
_TALK_COMMANDS = (["send"], ["read"], ["status"], ["task", "list"], ["agent", "inspect"])
_HELPERS = ("cd", "echo", "printf", "cat", "sleep")  # what is commonly chained with those
_SEPARATORS = ";&|()<\n"


def only_talks(script: str) -> bool:
    """Whether a shell script is the command form of `TALK_TOOLS`, and does nothing else of note."""
    if "controlroom" not in script:
        return False
    try:
        commands = [words for words in _commands(script) if words and words[0] not in _HELPERS]
    except ValueError:
        return False
    return bool(commands) and all(map(_is_talk, commands))


def _is_talk(words: list[str]) -> bool:
    program, *arguments = words
    return PurePath(program).name == "controlroom" and any(
        arguments[: len(command)] == command for command in _TALK_COMMANDS
    )


def _commands(script: str) -> Iterator[list[str]]:
    """The words of each simple command, up to the first here-document."""
    lexer = shlex.shlex(script, posix=True, punctuation_chars=_SEPARATORS)
    lexer.whitespace, lexer.whitespace_split = " \t", True
    words: list[str] = []
    for word in lexer:
        if word == "<<":
            break
        redirects = word == "<" or (word == "&" and bool(words) and words[-1].endswith(">"))
        if word and not word.strip(_SEPARATORS) and not redirects:
            yield words
            words = []
        else:
            words.append(word)
    yield words
