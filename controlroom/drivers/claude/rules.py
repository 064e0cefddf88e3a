"""Standing rules in Claude Code's terms. The CLI is handed them, and does all the matching."""

import re
from collections.abc import Sequence

from controlroom.drivers.claude.events import Suggestion
from controlroom.drivers.claude.tools import Call
from controlroom.drivers.own_folder import offers_for_an_edit, own_folder, parts_below
from controlroom.model.grants import Rule, offers_for
from controlroom.model.records import Agent

_EDITING_TOOLS = ("Edit", "Write", "NotebookEdit")
_ALWAYS_ASKED = {".git", ".claude"}  # whatever the rules say


def offers(agent: Agent, call: Call, suggestions: list[Suggestion]) -> list[list[str]]:
    """The rules that would let calls like this one through. For an edit, the CLI suggests only a mode."""
    if call.name in _EDITING_TOOLS:
        path = str(call.input.get("file_path") or call.input.get("notebook_path") or "")
        parts = parts_below(own_folder(agent), path)
        return offers_for_an_edit(agent) if parts and _ALWAYS_ASKED.isdisjoint(parts) else []
    allowing = [each for each in suggestions if (each.type, each.behavior) == ("addRules", "allow")]
    return offers_for([Rule(rule.tool_name, rule.rule_content) for each in allowing for rule in each.rules])


def for_settings(agent: Agent, rules: Sequence[str]) -> list[str]:
    """As `permissions.allow` takes them at launch."""
    return [
        str(Rule(tool, pattern and re.sub(r"[\\()]", r"\\\g<0>", pattern)))
        for tool, pattern in _anchored(agent, rules)
    ]


def for_answer(agent: Agent, rules: Sequence[str]) -> list[dict[str, object]]:
    """As `updatedPermissions`, which last for the process and are written to no file."""
    added = [
        {"toolName": tool, "ruleContent": pattern} if pattern else {"toolName": tool}
        for tool, pattern in _anchored(agent, rules)
    ]
    return [{"type": "addRules", "rules": added, "behavior": "allow", "destination": "session"}]


def _anchored(agent: Agent, rules: Sequence[str]) -> list[Rule]:
    """A path that starts with `./` is made absolute, so that it stays put when the agent changes folder."""
    folder = re.sub(r"[][*?\\]", r"\\\g<0>", str(own_folder(agent)))
    anchored = []
    for tool, pattern in map(Rule.read, rules):
        if tool in ("Edit", "Read") and pattern and pattern.startswith("./"):
            pattern = f"/{folder}{pattern.removeprefix('.')}"
        anchored.append(Rule(tool, pattern))
    return anchored
