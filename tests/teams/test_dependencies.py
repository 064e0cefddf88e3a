"""A native dependency shows whichever of its two ends is written."""

import pytest

from tests.benchmarks.team_folders import TeamFolder
from tests.teams.test_folders import restart_hub


@pytest.fixture
def team(sandbox):
    made = TeamFolder(sandbox.home / ".claude", sandbox.project)
    made.join("bob")
    made.lead(sandbox.open("sleep", "999").pid)
    return made


def blocked(sandbox):
    return {task["id"]: task["blocked_by"] for task in sandbox.status()["tasks"] if task["blocked"]}


def test_a_dependency_that_only_the_blocker_records_blocks(sandbox, team):
    team.task(1, "Waits for a later one")
    team.task(2, "Blocker", blocks=["1", "2", "3", "4", "5"])
    team.task(3, "Waits for an earlier one")
    team.task(4, "Has both ends", blockedBy=["2"])
    assert blocked(sandbox) == {"1": ["2"], "3": ["2"], "4": ["2"]}

    restart_hub(sandbox)
    team.task(3, "Renamed while no hub ran")
    team.task(5, "Made while no hub ran")
    assert blocked(sandbox) == {id: ["2"] for id in "1345"}

    team.task(2, "Blocker", blocks=["3"])
    sandbox.wait_for(lambda: blocked(sandbox) == {"3": ["2"], "4": ["2"]})
    team.task(2, "Blocker", "completed", blocks=["3"])
    sandbox.wait_for(lambda: blocked(sandbox) == {})
