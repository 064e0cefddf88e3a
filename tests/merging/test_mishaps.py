"""Ways in which work could be stranded, or reach the user's branch with no approval."""

import pytest

from controlroom.errors import Refused
from tests.merging.workshop import BUILDER


def stacked(shop):
    """Two changes in review. The second has the file `one` of the first, which its diff leaves out."""
    shop.open()
    first = shop.add("a", on_done="chain")
    second = shop.add("b", blocked_by=[first])
    shop.begin(first)
    shop.complete(first, "write one 1")
    shop.begin(second)
    shop.complete(second, "write two 1")
    shop.card(second, "1 file, +1 -0: two")
    return first, second


def outcome(shop, id):
    """Approves a change, and returns its `merge` once it has landed or gone back."""
    shop.decide(id, "merge")
    shop.sandbox.wait_for(lambda: shop.task(id)["merge"] in ("merged", None))
    return shop.task(id)["merge"]


def test_what_a_diff_left_out_does_not_land_once_its_task_has_left_the_worktrees(shop, sandbox):
    first, second = stacked(shop)
    sandbox.call("update_task", id=first, status="pending", owner="coordinator")
    shop.wait(first, status="in_progress")
    sandbox.call("update_task", id=first, status="completed")
    assert outcome(shop, second) is None
    assert shop.files() == ["lines", "other"]


@pytest.mark.parametrize(
    ("then", "merge"),
    [("git reset -q --hard HEAD~", None), ("git revert --no-edit HEAD", None), (":", "merged")],
)
def test_a_stacked_change_does_not_bring_back_one_that_the_user_undid(shop, then, merge):
    first, second = stacked(shop)
    shop.sh("git merge --squash controlroom/a; git commit -qm Squashed")
    shop.wait(first, merge="merged")
    shop.sh(then)
    assert outcome(shop, second) == merge
    assert shop.files() == (["lines", "one", "other", "two"] if merge else ["lines", "other"])


def test_what_a_worker_left_on_the_users_branch_is_not_committed_there(shop):
    shop.open(builders="a")
    first = shop.add("a")
    shop.begin(first)
    shop.sh("git switch -qc elsewhere")
    shop.sh("git switch -q main; echo half > draft", "a")
    shop.puppet("a").call("update_task", id=first, status="failed", reason="Stuck")
    shop.puppet("a").rest()
    shop.begin(shop.add("a"))
    assert shop.files() == ["lines", "other"]
    shop.card("3", "draft")


def test_no_agent_approves_a_change_for_a_tasks_branch_that_the_user_is_on(shop):
    shop.sh("git switch -qc controlroom/7-tried-out")
    shop.open(builders="a")
    id = shop.change("a", "write one 1")
    with pytest.raises(Refused, match="is for the user to review"):
        shop.coordinator.call("review_task", id=id, verdict="merge")
    shop.card(id)


def test_what_lands_on_a_leads_branch_after_its_own_task_still_reaches_the_user(shop):
    shop.open(f'[agents.b]\n{BUILDER}reports_to = "a"', builders="a")
    whole = shop.add("a")
    shop.begin(whole)
    lead = shop.puppet("a")
    part = lead.call("create_task", subject="Part", owner="b")["id"]
    shop.begin(part)
    shop.complete(whole, "write by-lead 1")
    shop.merge(whole)
    shop.complete(part, "write by-worker 1")
    lead.call("review_task", id=part, verdict="merge")
    shop.wait(part, merge="merged")
    shop.card("3", "1 file, +1 -0: by-worker")
    shop.merge("3")
    assert shop.files() == ["by-lead", "by-worker", "lines", "other"]


def test_up_lets_go_of_the_commits_of_merged_changes_only(shop, sandbox):
    shop.open(builders="a")
    merged, dropped, waiting = (shop.change("a", f"write {name} 1") for name in "xyz")
    shop.merge(merged)
    shop.decide(dropped, "drop")
    sandbox.up()
    pinned = shop.sh("git for-each-ref --format='%(objectname)' refs/controlroom").split()
    assert sorted(pinned) == sorted(shop.task(id)["commit"] for id in (dropped, waiting))
