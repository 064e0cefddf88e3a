"""Standing rules for Codex, applied to its requests.

Codex reads its prefix rules only from the user's folder and the project's, and saves there any that comes
with an answer. So it is handed none. A request is allowed here when there can be no doubt that it matches.
"""

import shlex
from collections.abc import Sequence

from controlroom.drivers import request_rules
from controlroom.drivers.codex.prompts import COMMAND, PATCH, Prompt
from controlroom.drivers.codex.wire import Item, script_of
from controlroom.drivers.own_folder import own_folder, parts_below
from controlroom.model.grants import OWN_FOLDER, Rule, offers_for, plain_words
from controlroom.model.records import Agent


def check_rule(text: str) -> None:
    request_rules.require_usable(text, "Codex")


def offers(agent: Agent, prompt: Prompt, item: Item | None) -> list[list[str]]:
    if _edits_own_folder(agent, prompt, item):
        return [[OWN_FOLDER]]
    if names := _tool_names(prompt):
        return offers_for([Rule(names[0])])
    if words := _words(agent, prompt):
        prefix = prompt.request.proposed_execpolicy_amendment or []
        pattern = shlex.join(prefix) if prefix == words else f"{shlex.join(prefix)} *"
        found = offers_for([Rule("Bash", pattern)])
        return [offer for offer in found if allows(agent, prompt, item, offer)]
    return []


def allows(agent: Agent, prompt: Prompt, item: Item | None, rules: Sequence[str]) -> bool:
    if words := _words(agent, prompt):
        return request_rules.allow_command(rules, words)
    if OWN_FOLDER in rules and _edits_own_folder(agent, prompt, item):
        return True
    return any(name in rules for name in _tool_names(prompt))


def _words(agent: Agent, prompt: Prompt) -> list[str] | None:
    """The words of a request to run one plain command in the agent's own folder, and for nothing more."""
    request = prompt.request
    wants_more = request.network_approval_context or request.additional_permissions
    if prompt.method != COMMAND or request.kind not in (None, "command") or wants_more:
        return None
    if parts_below(own_folder(agent), request.cwd or "") is None:
        return None
    # Codex proposes words only where a rule of its own could allow the command, as its parser reads it.
    proposed = request.proposed_execpolicy_amendment
    words = plain_words(script_of(request.command or ""))
    return words if proposed and words and words[: len(proposed)] == proposed else None


def _edits_own_folder(agent: Agent, prompt: Prompt, item: Item | None) -> bool:
    if prompt.method != PATCH or prompt.request.grant_root or item is None or not item.changes:
        return False
    paths = [path for change in item.changes for path in (change.path, change.kind.move_path) if path]
    return request_rules.in_own_folder(agent, paths)


def _tool_names(prompt: Prompt) -> list[str]:
    """The rules that name the MCP tool of a request, the narrowest first."""
    meta = prompt.request.meta or {}
    if meta.get("codex_approval_kind") != "mcp_tool_call" or not meta.get("tool_name"):
        return []
    return request_rules.naming_tool(str(prompt.request.server_name), str(meta["tool_name"]))
