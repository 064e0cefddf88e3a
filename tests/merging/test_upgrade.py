"""Work in the worktrees of a room that the first release started."""

from tests.drivers.team import STAND_IN
from tests.drivers.test_upgrade_in_place import installed, printed, upgrade, wait_until
from tests.merging.workshop import BUILDER

__all__ = ["installed"]


def test_commits_from_before_the_upgrade_keep_a_branch_and_come_up_for_review(shop, sandbox, installed):
    sandbox.up(f"{STAND_IN}[agents.a]\n{BUILDER}[agents.b]\n{BUILDER}")
    for name in "ab":
        sandbox.controlroom("task", "add", "Old", "--owner", name)

    def handed_out():
        status = printed(sandbox, "status")
        return status if [task["status"] for task in status["tasks"]] == ["in_progress"] * 2 else None

    before = {agent["name"]: agent for agent in wait_until(sandbox, handed_out, "both tasks")["agents"]}
    for name in "ab":
        script = f"echo 1 > old-{name}; git add .; git commit -qm Old"
        sandbox.run("sh", "-ec", script, cwd=before[name]["cwd"])
    sandbox.controlroom("task", "update", "1", "--status", "completed")
    assert shop.sh("git branch --format='%(refname:short)'").split() == [
        "controlroom/a",
        "controlroom/b",
        "main",
    ]

    upgrade(installed)
    printed(sandbox, "status")
    shop.card("1", "old-a")
    assert [card["task"] for card in shop.decisions()] == ["1"]
    shop.complete("2", "write more 1")
    shop.card("2", "more, old-b")
    for name in "ab":
        shop.wait(shop.add(name), status="in_progress")
    assert [shop.files(shop.task(id)["branch"])[-2] for id in "12"] == ["old-a", "old-b"]
    shop.merge("1"), shop.merge("2")
    assert shop.files() == ["lines", "more", "old-a", "old-b", "other"]
    assert (sandbox.agent("b")["pid"], shop.decisions()) == (before["b"]["pid"], [])
