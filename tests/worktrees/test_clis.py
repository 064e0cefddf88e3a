"""Each real CLI in a slot."""

from pathlib import Path

import pytest

from tests.drivers.team import Team, toml


@pytest.mark.parametrize(("cli", "instructions"), [("claude", "CLAUDE.md"), ("codex", "AGENTS.md")])
def test_no_trust_prompt_instructions_once_and_history_in_another_slot(sandbox, cli, instructions):
    model, team = sandbox.model if cli == "claude" else sandbox.codex, Team(sandbox)
    sandbox.write(instructions, "Indent with tabs.")
    sandbox.run("sh", "-c", "git init -q && git add . && git commit -qm Start")
    team.up(toml("templates.builder", cli=cli, worktree=True))
    team.coordinator.call("start_agent", template="builder", name="a")
    team.wait_reply(team.send("a", "first words"))
    assert model.seen("a")[0].everything.count("Indent with tabs") == 1
    first = sandbox.wait_status("a", "idle")["cwd"]
    sandbox.call("stop", agent="a")

    team.coordinator.call("start_agent", template="builder", name="b")
    assert sandbox.wait_status("b", "idle")["cwd"] == first
    second = team.start("a")["cwd"]
    team.wait_reply(team.send("a", "second words"))
    given = model.seen("a", "second words")[0].everything
    assert (second != first, "first words" in given, second in given) == (True, True, True)
    assert (Path(second) / instructions).exists()
    assert (team.decisions(), team.alerts()) == ([], {})
