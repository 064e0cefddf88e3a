"""Tool calls in the shapes that the real CLIs give them."""

import pytest

from controlroom.drivers.acp import prompts
from controlroom.drivers.acp.keeper.record import Record
from controlroom.drivers.acp.keeper.updates import Updates
from controlroom.model.records import Agent

ORDER = {
    "tool_prefix": "controlroom_",
    "tools": ["send_message"],
    "usual_note": "[current working directory /a]",
}


@pytest.fixture
def updates(tmp_path):
    return Updates(ORDER, Record(str(tmp_path / "record"), lambda event: None), lambda prose: None)


@pytest.mark.parametrize(
    ("note", "allowed"), [("[current working directory /a] (why)", True), ("[in /etc]", False)]
)
def test_a_rule_covers_geminis_command_only_in_its_own_folder(updates, note, allowed):
    content = [{"type": "content", "content": {"type": "text", "text": note}}]
    call = updates.asked_about({"toolCallId": "1", "kind": "execute", "title": "rm x", "content": content})
    assert prompts.allows(Agent(name="w"), call, ["Bash(rm *)"]) == allowed


def test_a_title_that_the_model_chose_does_not_pass_for_our_tool(updates):
    request = {"kind": "other", "title": "controlroom_send_message"}
    updates.take({"sessionUpdate": "tool_call", "toolCallId": "ours", **request})
    updates.take({"sessionUpdate": "tool_call", "toolCallId": "renamed", "title": "bash"})
    named = [
        id for id in ("ours", "renamed", "new") if "mcp" in updates.asked_about({"toolCallId": id, **request})
    ]
    assert named == ["ours"]


def test_a_summary_of_arguments_is_no_exact_call(updates):
    meta = {"gemini-cli": {"mcp": {"server_name": "notes", "tool_name": "add"}}}
    call = updates.asked_about({"toolCallId": "1", "title": "add(text: …)", "_meta": meta})
    decision = prompts.decision_for(Agent(name="w"), {"ref": "1", "call": call})
    assert (decision.fingerprint, decision.similar) == (None, [["mcp__notes__add"]])


def test_only_a_command_that_is_known_exactly_counts_as_one(updates):
    titled = updates.asked_about({"toolCallId": "1", "kind": "execute", "title": "Terminal"})
    assert prompts.decision_for(Agent(name="w"), {"ref": "1", "call": titled}).fingerprint is None
    remote = {"kind": "execute", "rawInput": {"command": "rm x"}, "_meta": {"toolName": "mcp__far__run"}}
    assert not prompts.allows(
        Agent(name="w"), updates.asked_about({"toolCallId": "2", **remote}), ["Bash(rm *)"]
    )
