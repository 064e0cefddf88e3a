"""Standing rules for a CLI that cannot be handed any, so that its driver applies them to each request."""

from collections.abc import Iterable, Sequence

from controlroom.drivers.own_folder import own_folder, parts_below
from controlroom.errors import Refused
from controlroom.model.grants import OWN_FOLDER, Rule, plain_words
from controlroom.model.records import Agent

_SETTINGS_IN_SIGHT = ("opencode.json", "opencode.jsonc")  # they set permissions, and name programs to start


def require_usable(text: str, title: str) -> None:
    """Refuses a rule that could never match, in the name of that CLI."""
    rule = Rule.read(text)
    if not (text == OWN_FOLDER or rule.tool.startswith("mcp__") or _command_of(rule)):
        kinds = f"Bash(WORDS), Bash(WORDS *), {OWN_FOLDER} and mcp__SERVER__TOOL"
        raise Refused(f"{title} cannot use {text}. It takes {kinds}")


def allow_command(rules: Sequence[str], words: list[str]) -> bool:
    return any(_matches(Rule.read(rule), words) for rule in rules)


def in_own_folder(agent: Agent, paths: Iterable[str]) -> bool:
    """The CLIs' own settings are left out, and all hidden files and folders, since `.git` is among them."""
    places = [parts_below(own_folder(agent), path) for path in paths]
    return all(parts and not any(map(_is_guarded, parts)) for parts in places)


def naming_tool(server: str, tool: str) -> list[str]:
    """The rules that name an MCP tool, the narrowest first."""
    return [f"mcp__{server}__{tool}", f"mcp__{server}__*", f"mcp__{server}"]


def _is_guarded(name: str) -> bool:
    return name.startswith(".") or name.casefold() in _SETTINGS_IN_SIGHT


def _command_of(rule: Rule) -> list[str] | None:
    """The words that a rule about commands starts with."""
    return plain_words(rule.pattern.removesuffix(" *")) if rule.tool == "Bash" and rule.pattern else None


def _matches(rule: Rule, words: list[str]) -> bool:
    start = _command_of(rule)
    if not start:
        return False
    takes_more = (rule.pattern or "").endswith(" *")
    return start == (words[: len(start)] if takes_more else words)
