"""Rules that allow calls in advance, such as `Bash(pytest *)`. They are written alike for every CLI."""

import re
import shlex
from typing import NamedTuple, Self

from controlroom.errors import Refused
from controlroom.model.records import Decision
from controlroom.model.room import Room

OWN_FOLDER = "Edit(./**)"  # edits in the agent's worktree, or else in the folder that it starts in
COMMITTING = ["Bash(git add *)", "Bash(git commit *)"]
RULE_LIMIT = 300  # characters

_RULE = re.compile(r"(?P<tool>[A-Z]\w*)(\((?P<pattern>.+)\))?|(?P<mcp>mcp__[\w-]+(__\*)?)", re.ASCII)
_PROGRAM = re.compile(r"[\w./-]+(?= |$)")
# Between these characters and quotes, a shell finds nothing to expand, redirect or run.
_PLAIN_WORDS = re.compile(r"""(?:[\w ./:=@%+,-]|'[^']*'|"[^"$`\\!]*")+""")


class Rule(NamedTuple):
    tool: str
    pattern: str | None = None

    def __str__(self) -> str:
        return self.tool if self.pattern is None else f"{self.tool}({self.pattern})"

    @classmethod
    def read(cls, text: str) -> Self:
        """Refuses what is no rule, since a CLI that is given one may stop at a dialog when it starts."""
        found = _RULE.fullmatch(text)
        if not found or not text.isprintable() or len(text) > RULE_LIMIT:
            raise Refused(f"{text[:80]!r} is no rule. Write one like Bash(pytest *) or {OWN_FOLDER}")
        rule = cls(found["tool"] or found["mcp"], found["pattern"])
        if problem := rule._problem():
            raise Refused(f"{text}: {problem}")
        return rule

    def _problem(self) -> str | None:
        if self.pattern is None:
            return None
        if not self.pattern.removesuffix(":*").strip():
            return "there is nothing in it to match"
        if self.tool in ("Write", "NotebookEdit"):
            return f"write Edit({self.pattern}), which covers every way to change a file"
        if self.tool in ("Edit", "Read") and ":*" in self.pattern:
            return "a path takes * and **, but not :*"
        if self.tool == "WebFetch" and not re.fullmatch(r"domain:[^/\s]+", self.pattern):
            return "write it like WebFetch(domain:example.com)"
        if self.tool == "WebSearch" and re.search(r"[*?]", self.pattern):
            return "a search takes no wildcard"
        return None


def offers_for(suggested: list[Rule]) -> list[list[str]]:
    """What to offer the user: a CLI's suggestion, then the same with any arguments to each exact command."""
    own = list(dict.fromkeys(map(str, suggested)))
    if not own or not all(map(is_rule, own)):
        return []
    wider = list(dict.fromkeys(str(_widened(rule)) for rule in suggested))
    return [own] if wider == own else [own, wider]


def is_rule(text: str) -> bool:
    try:
        Rule.read(text)
    except Refused:
        return False
    return True


def plain_words(command: str) -> list[str] | None:
    """A command's words, if it is nothing but literal words. None for all else that a shell can read."""
    return shlex.split(command) if _PLAIN_WORDS.fullmatch(command) else None


def identical(room: Room, decision: Decision) -> list[Decision]:
    """The requests of other agents that read exactly as this permission does."""
    if decision.kind != "permission" or not decision.answerable:
        return []
    return [
        other
        for other in room.decisions.values()
        if other.agent != decision.agent and other.answerable and as_shown(other) == as_shown(decision)
    ]


def as_shown(decision: Decision) -> tuple[str, str | None, str, str]:
    return decision.kind, decision.tool, decision.summary, decision.details


def _widened(rule: Rule) -> Rule:
    if rule.tool != "Bash" or rule.pattern is None or rule.pattern.endswith("*"):
        return rule
    program = _PROGRAM.match(rule.pattern)
    return Rule("Bash", f"{program[0]} *") if program else rule
