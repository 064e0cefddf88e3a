"""A night with no screen open, on both real CLIs."""

import json
import time

import pytest

from tests.drivers.team import Team
from tests.harness import room, tool
from tests.harness.plans import ClaudePlan, CodexPlan
from tests.harness.responses_api import shell

RESET = "The usage limit has reset"
CONFIG = """
[room]
idle_shutdown = 3600
[agents.coordinator]
[agents.writer]
args = ["--allowedTools", "Bash"]
[agents.editor]
cli = "codex"
[[pipelines.article.steps]]
owner = "writer"
prompt = "Draft {topic}"
outputs = ["draft.md"]
[[pipelines.article.steps]]
owner = "editor"
prompt = "Edit the draft"
outputs = ["final.md"]
[schedules.nightly]
cron = "MINUTE * * * *"
pipeline = "article"
topic = "the news"
"""


def runs_out_after_first_call(model, plan):
    model.on(None, lambda request: request.results and not plan.refused, plan.runs_out(10))


@pytest.mark.slow
def test_a_scheduled_chain_waits_out_a_limit_on_each_cli_and_the_digest_tells(sandbox):
    claude, codex, team = sandbox.model, sandbox.codex, Team(sandbox)
    plans = claude_plan, codex_plan = ClaudePlan(sandbox), CodexPlan(sandbox)
    begin, finish = tool("Bash", command="echo one >> draft.md"), tool("Bash", command="echo two >> draft.md")
    claude.on("writer", "Task 1: ", begin)
    runs_out_after_first_call(claude, claude_plan)
    claude.on("writer", RESET, finish, room("update_task", id="1", status="completed"), "Drafted")
    codex.on("editor", "Task 2: ", shell("cat draft.md >> final.md"))
    runs_out_after_first_call(codex, codex_plan)
    finish = shell("echo three >> final.md")
    codex.on("editor", RESET, finish, room("update_task", id="2", status="completed"), "Edited")
    sandbox.up(CONFIG.replace("MINUTE", str(time.localtime(time.time() + 75).tm_min)))

    def statuses():
        return [task["status"] for task in sandbox.status()["tasks"]]

    sandbox.wait_for(lambda: statuses() == ["completed"] * 2, "the chain", timeout=240, every=0.5)
    # Claude Code's own continuation comes a minute or so after the reset, when the work is long done.
    sandbox.pane("writer").wait_for("Automatic continue did not run", timeout=180, every=0.5)
    sandbox.wait_status("writer", "idle")
    assert (sandbox.project / "final.md").read_text().split() == ["one", "two", "three"]
    assert statuses() == ["completed"] * 2 and team.alerts() == {} and team.decisions() == []
    assert [len(plan.refused) for plan in plans] == [1, 1]
    assert len(claude.seen("writer", RESET)) == len(codex.seen("editor", RESET)) == 1
    assert claude.seen("writer", "claude.ai usage limit") == []

    used = json.loads(sandbox.controlroom("usage", "--json").stdout)
    assert [row["cost"] is None for row in used["tasks"]] == [False, True]
    screen = sandbox.open("controlroom")
    screen.wait_for("writer", "claude 1% of 5h", "codex 1% of 5h")
    screen.keys("Escape")
    screen.wait_for("1 write")
    screen.keys("w")
    screen.wait_for("2 tasks done", "2 usage limits", "Claude Code waited from", "Codex waited from")
    screen.wait_for(*(f"{row['agent']} ({row['cli']}) · {row['tokens']:,} tokens" for row in used["agents"]))
