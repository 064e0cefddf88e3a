"""`controlroom transcript`, for the agents that need no real CLI."""

import json
import os

from tests.benchmarks.team_folders import TeamFolder
from tests.harness.puppets import Puppet, team


def steps(sandbox, agent):
    printed = sandbox.controlroom("transcript", agent, "--json").stdout
    return [(step["kind"], step["by"], step["text"]) for step in map(json.loads, printed.splitlines())]


def test_a_program_has_its_mail_and_its_reports(sandbox):
    sandbox.up(team(w=""))
    worker = Puppet(sandbox, "w")
    following = sandbox.open("controlroom", "transcript", "w", "--follow")
    sandbox.call("say", to="w", text="构建")
    worker.read()
    worker.call("report", running="make")
    worker.call("report", text="一半", more=True)
    following.wait_for("user → w", "构建", "ran make")
    last = sandbox.call("read_conversation", agent="w", limit=1)
    assert [step["text"] for step in last["steps"]] == ["make"]
    worker.rest("\x1b[2J，完成")
    following.wait_for("一半，完成", "构建")
    assert following.text().count("一半") == 1
    assert len(sandbox.call("read_conversation", agent="w", after=last["newer"])["steps"]) == 1
    assert len(sandbox.call("read_conversation", agent="w", before=last["older"])["steps"]) == 1
    sandbox.call("stop", agent="w")
    assert steps(sandbox, "w") == [
        ("told", "user", "构建"),
        ("ran", "", "make"),
        ("said", "", "一半\x1b[2J，完成"),
    ]
    assert "no agent 'x'" in sandbox.controlroom("transcript", "x", check=False).stderr
    assert "Only the user" in worker.controlroom("transcript", "main", check=False).stderr


def test_a_teammate_is_read_while_its_team_runs_and_after(sandbox):
    made = TeamFolder(sandbox.home / ".claude", sandbox.project)
    made.join("bob")
    made.record("bob", made.receiving(made.letter("team-lead", "Begin")))
    pid = sandbox.open("sleep", "999").pid
    made.lead(pid)
    sandbox.wait_for(lambda: sandbox.agent("bob") and ("told", "team-lead", "Begin") in steps(sandbox, "bob"))
    os.kill(pid, 9)
    sandbox.wait_status("bob", "stopped", "dead")
    assert ("told", "team-lead", "Begin") in steps(sandbox, "bob")
