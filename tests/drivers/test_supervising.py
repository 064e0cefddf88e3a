"""What a real CLI's model is told of its tools, of a stuck worker and of the user's notes."""

import json
import re
import threading

import pytest

from tests.drivers.team import Team, toml
from tests.drivers.test_every_driver import every_cli, worker  # noqa: F401
from tests.harness import Stream, room, tool
from tests.harness.responses_api import shell
from tests.rules.test_completion import letter

TOOL_DEFINITIONS_LIMIT = 6_400  # characters of compact JSON, in the request
NAMED_TOOL = re.compile(r"\b(?:[a-z]+_(?:tasks?|agents?|messages?|decisions?)|run_pipeline)\b")


def first_request(sandbox, model, cli):
    sandbox.run("git", "init", "-q")
    sandbox.run("git", "commit", "-qm", "First", "--allow-empty")
    sandbox.up(toml("agents.coordinator", cli=cli))
    sandbox.call("say", to="coordinator", text="hello there")
    return sandbox.wait_for(lambda: model.seen("coordinator", "hello there"))[0]


def test_the_coordinators_tools_fit_their_limit_and_are_described_once(sandbox):
    request = first_request(sandbox, sandbox.model, "claude")
    ours = [each for each in request.body["tools"] if each["name"].startswith("mcp__controlroom__")]
    size = len(json.dumps(ours, separators=(",", ":")))
    print(f"The coordinator's tool definitions have {size} characters")
    assert size <= TOOL_DEFINITIONS_LIMIT
    names = {each["name"].removeprefix("mcp__controlroom__") for each in ours}
    assert {"inspect_agent", "interrupt_agent", "resume_agent", "review_task"} <= names
    brief = (sandbox.state / "agents/coordinator/brief.md").read_text(encoding="utf-8")
    assert brief in request.system and set(NAMED_TOOL.findall(brief)) <= names
    assert re.search(r"builder \(.*?; has a worktree\)", brief) and "Never merge" in brief
    assert not [each["name"] for each in ours if each["description"][:60] in request.everything]


def test_codex_is_told_its_own_roles_tools_by_their_full_names(sandbox):
    told = first_request(sandbox, sandbox.codex, "codex").system
    assert '- mcp__controlroom__send_message({to, text, kind?: "request"|"reply"|"fyi", summary?' in told
    assert "- mcp__controlroom__list_agents({}): " in told and "blocked_by?: string[]" in told
    assert "answer_decision" not in told and "`controlroom send`" not in told


@pytest.mark.parametrize("cli", ["claude", "codex"])
def test_a_lead_is_woken_by_a_failing_command_and_interrupts_it(sandbox, cli):
    model, team, gate = sandbox.model if cli == "claude" else sandbox.codex, Team(sandbox), threading.Event()
    sandbox.on_close.append(gate.set)
    failing = tool("Bash", command="ls missing") if cli == "claude" else shell("ls missing")
    model.on("w", "keep trying", *[failing] * 10, Stream("Once more", gate))
    team.up(toml("agents.w", cli=cli))
    team.send("w", "keep trying")
    assert "keeps running one call that fails" in letter(team.coordinator)
    (call,) = team.coordinator.call("inspect_agent", name="w")["recent_calls"]
    assert call.endswith("ls missing (failed 10 times)")
    team.coordinator.call("interrupt_agent", name="w")
    sandbox.wait_status("w", "idle")
    sandbox.wait_for(lambda: not sandbox.agent("w")["trouble"])
    assert team.alerts() == {}


@every_cli
def test_the_users_notes_reach_the_model_as_theirs(sandbox, worker):  # noqa: F811
    def heard(note):
        """The request in which a note first came, which must be under no header of ours."""
        request = sandbox.wait_for(lambda: worker.model.seen("w", note))[0]
        record = next(m for m in worker.log() if note in m["text"] and m["to"] == "w")
        assert record["from"] == "user" and f"[controlroom {record['id']}:" not in request.everything
        return request

    worker.model.on(
        "w", "Task 1: Schema", room("update_task", id="1", status="completed", reason="Done"), "ok"
    )
    sandbox.call("create_task", subject="Schema", owner="w")
    sandbox.wait_for(lambda: sandbox.status()["tasks"][0]["status"] == "completed")
    sandbox.wait_status("w", "idle")
    sandbox.call("update_task", id="1", status="pending", reason="Add refunds\nand an index")
    assert "Task 1: Schema" in heard("Add refunds").news
    sandbox.wait_for(lambda: sandbox.status()["tasks"][0]["status"] == "completed")

    worker.send("w", "please touch noted")
    sandbox.call("decide", id=worker.wait_decision()["id"], option="allow", reason="Only this once")
    assert "I declined" not in heard("Only this once").everything
    assert (sandbox.project / "noted").exists()
