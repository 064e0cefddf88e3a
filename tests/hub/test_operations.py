"""Every declared request has a handler, and the names that agents and journals rely on stay."""

import importlib
import pkgutil

from controlroom import api
from controlroom.api.fixes import SavedRequest
from controlroom.api.request import Request
from tests.rules.test_conductor import in_hub

# Running agents call the tools by name, and journalled alerts hold the fixes by name.
TOOLS = {
    *("send_message", "read_messages", "request_decision", "answer_decision", "run_pipeline"),
    *("create_task", "update_task", "claim_task", "release_task", "list_tasks"),
    *("list_agents", "start_agent", "stop_agent"),
}
FIXES = {
    *("resume", "say", "update_task", "nudge_task", "complete_task", "cancel_chain", "release_task"),
    *("nudge_request", "resend", "manage_team", "end_teammate", "interrupt", "stop"),
}


def requests():
    modules = [
        importlib.import_module(m.name) for m in pkgutil.iter_modules(api.__path__, "controlroom.api.")
    ]
    classes = {each for module in modules for each in vars(module).values() if isinstance(each, type)}
    return {kind.OP: kind for kind in classes - {Request, SavedRequest} if issubclass(kind, Request)}


def test_each_request_has_a_handler_and_a_description(sandbox):
    async def scenario(hub, _):
        for name, kind in requests().items():
            operation = hub.operations.find(name)
            assert operation.kind is kind
            assert operation.description

    in_hub(sandbox, scenario)


def test_names_that_are_kept_outside_the_code_stay():
    assert {name for name, kind in requests().items() if kind.TOOL_FOR} >= TOOLS
    assert requests().keys() >= FIXES
