"""A first `up` on the real CLIs: one trust question, and the models and roles that were asked for."""

import json

from tests.claude.team import Team


def test_trust_is_asked_for_once(sandbox, model):
    team, state = Team(sandbox), sandbox.home / ".claude.json"
    sandbox.write(state, json.loads(state.read_text()) | {"projects": {}})
    sandbox.up()
    assert (team.decision().agent, sandbox.agent("coordinator")["pid"]) == ("main", None)
    sandbox.call("start_agent", template="worker", name="w")
    sandbox.wait_for(lambda: "your answer to main" in sandbox.agent("w")["why"])
    pane = sandbox.pane("main")
    team.wait_for(lambda: "❯ Yes" in pane.text() or pane.keys("Down"), every=0.3)
    pane.press_in_dialog("Enter")
    for name in ("main", "coordinator", "w"):
        sandbox.wait_status(name, "idle")
    assert len(team.history("decisions")) == 1 and team.decisions() == team.alerts() == []


def test_an_agent_runs_on_its_model_and_in_its_defined_role_with_our_tools(sandbox, model):
    definition = "---\nname: picky\ndescription: Reviews\ntools:\n  - Read\nmaxTurns: 9\n---\nBe PICKY.\n"
    sandbox.write(".claude/agents/picky.md", definition)
    team, codex = Team(sandbox), sandbox.codex
    team.up(
        '[agents.coordinator]\nmodel = "haiku"\nargs = ["--agent", "picky"]\n'
        '[agents.w]\ncli = "codex"\nmodel = "chosen-model"\n'
    )
    team.say("hello", to="w")
    team.say("hello")
    request = team.hears("coordinator", "hello")
    assert "haiku" in request.body["model"] and "Be PICKY" in request.system
    assert {"Read", "mcp__controlroom__send_message"} <= set(request.tools) and "Bash" not in request.tools
    assert sandbox.wait_for(lambda: codex.seen("w"))[0].body["model"] == "chosen-model"
