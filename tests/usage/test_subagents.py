"""The tokens of Claude Code's subagents count towards their agent."""

import json

from controlroom.drivers.claude.subagent_tokens import read_on
from tests.drivers.team import Team, toml
from tests.harness import tool
from tests.harness.messages_api import CONTEXT_TOKENS


def row(id, output, year=2027):
    message = {"id": id, "content": [], "usage": {"input_tokens": 100, "output_tokens": output}}
    return (
        json.dumps({"type": "assistant", "timestamp": f"{year}-01-01T00:00:00Z", "message": message}) + "\n"
    )


def test_a_reply_counts_once_however_many_rows_and_readings_it_spans(tmp_path):
    path, since = tmp_path / "agent-a.jsonl", 1_700_000_000
    path.write_text(row("old", 5, year=2020) + row("a", 1))
    tokens, place = read_on(path, {"offset": 0, "reply": "", "tokens": 0}, since)
    assert tokens == 101
    path.write_text(path.read_text() + row("a", 20) + row("b", 3))
    tokens, place = read_on(path, place, since)
    assert tokens == 19 + 103
    assert read_on(path, place, since) == (0, place)


def test_the_totals_have_a_real_subagents_reply(sandbox):
    model, team = sandbox.model, Team(sandbox)
    model.on("w", "Delegate", tool("Agent", description="job", prompt="Look it up"), "Handed on")
    model.on("w/sub", "Look it up", "Found it")
    team.up(toml("agents.w", cli="claude"))
    team.say("w", "Delegate")
    team.wait_said("w", "Handed on")

    def all_counted():
        replies = len(model.seen("w")) + len(model.seen("w/sub"))
        total = sandbox.call("usage", since=0)["total"]["tokens"]
        in_row = sandbox.agent("w")["tokens_used"]
        return model.seen("w/sub") and total // CONTEXT_TOKENS == replies and total == in_row

    sandbox.wait_for(all_counted, "every reply to be counted")
