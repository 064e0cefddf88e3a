"""What real CLIs leave behind when the room goes down."""

import os
import signal

from tests.claude.team import Team
from tests.harness import tool

ALLOWED = '[agents.coordinator]\nrole = "coordinator"\nargs = ["--allowedTools", "Bash"]\n'


def sleepers(sandbox):
    return [each for each in sandbox.processes() if each.name() == "sleep"]


def test_an_agent_that_had_commands_in_the_background_comes_back_idle_without_them(sandbox, model):
    team = Team(sandbox)
    model.on(
        "coordinator",
        "launch them",
        tool("Bash", command="nohup sleep 986 >/dev/null 2>&1 &"),
        tool("Bash", command="sleep 987", run_in_background=True),
        "serving",
    )
    team.up(ALLOWED)
    team.say("launch them")
    team.says("serving")
    team.wait_for(lambda: len(sleepers(sandbox)) == 2 and team.record().background)
    sandbox.controlroom("down")
    assert sleepers(sandbox) == []

    sandbox.up()
    sandbox.pane("coordinator").wait_for("didn't finish")
    (transcript,) = (sandbox.home / ".claude/projects").glob("*/*.jsonl")
    team.wait_for(lambda: "queueTranscriptOnly" in transcript.read_text())
    os.kill(sandbox.hub_pid(), signal.SIGKILL)  # the next hub has read that row before it answers
    assert team.idle()
    assert team.record().background == 0
