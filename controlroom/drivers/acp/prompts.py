"""A keeper's requests as decisions, and the standing rules that allow them."""

import json
import shlex
from collections.abc import Sequence

from controlroom.drivers import request_rules
from controlroom.drivers.acp.wire import TRUST, Call, Request, line_of
from controlroom.drivers.own_folder import offers_for_an_edit
from controlroom.model.grants import OWN_FOLDER, Rule, offers_for, plain_words
from controlroom.model.records import Agent, Decision
from controlroom.model.text import one_line


def decision_for(agent: Agent, request: Request) -> Decision:
    call, is_trust = request["call"], request["ref"] == TRUST
    is_exact = not (is_trust or call.get("abridged"))  # or another call could read the same
    return Decision(
        kind="permission",
        summary=one_line(line_of(call)),
        details=call["details"],
        syntax=call["syntax"],
        options=["allow", "deny"],
        tool=call["tool"],
        fingerprint=json.dumps([call["tool"], call["details"]]) if is_exact else None,
        takes_rules=not is_trust,
        similar=_offers(agent, call),
        ref=request["ref"],
    )


def allows(agent: Agent, call: Call, rules: Sequence[str]) -> bool:
    if words := plain_words(call.get("command", "")):
        return request_rules.allow_command(rules, words)
    if "paths" in call:
        return OWN_FOLDER in rules and request_rules.in_own_folder(agent, call["paths"])
    return "mcp" in call and any(name in rules for name in request_rules.naming_tool(*call["mcp"]))


def _offers(agent: Agent, call: Call) -> list[list[str]]:
    if words := plain_words(call.get("command", "")):
        offers = offers_for([Rule("Bash", shlex.join(words))])
    elif "mcp" in call:
        offers = offers_for([Rule(request_rules.naming_tool(*call["mcp"])[0])])
    else:
        offers = offers_for_an_edit(agent)
    return [offer for offer in offers if allows(agent, call, offer)]
