"""From a task's hand-out to its review, through the real hub."""

import pytest

from controlroom.errors import Refused
from tests.harness.puppets import PUPPET
from tests.merging.workshop import BUILDER


def test_each_task_is_a_change_of_its_own_and_only_the_reviewed_commit_lands(shop, sandbox):
    shop.open('[checks]\nlitter = "touch report.xml"', builders="a")
    first = shop.add("a", "Add one: über!", check="litter")
    second = shop.add("a", "Add two")
    brief = shop.begin(first)
    assert shop.sh("git branch --show-current", "a") == "controlroom/1-add-one-uber"
    assert all(
        words in brief for words in ("branch controlroom/1-add-one-uber", "touch report.xml", "Commit")
    )
    shop.sh("git config status.showUntrackedFiles no; echo 1 > one", "a")
    with pytest.raises(Refused, match="Commit or remove one"):
        shop.complete(first)
    with pytest.raises(Refused, match="must be on the branch controlroom/1-add-one-uber"):
        shop.complete(first, "git switch -qc stray; write one 1")
    shop.sh("write newer 1")
    done = shop.complete(first, "git switch -q -; git merge -q stray")
    assert (done["merge"], done["commit"]) == ("review", shop.sh(f"git rev-parse {done['branch']}"))

    shop.begin(second)
    shop.sh("write two unfinished", "a")
    assert shop.files("controlroom/a") == ["lines", "newer", "other", "two"]
    shop.sh(f"git worktree add -q ../late {done['branch']}; cd ../late; write late 1")
    card = shop.card(first, "1 later commit")
    assert (card["kind"], card["options"]) == ("review", ["merge", "revise", "drop"])
    assert card["details"].startswith("Did 1\n1 file, +1 -0: one\nThe check `litter` passed.")
    with pytest.raises(Refused, match="Only the user"):
        shop.coordinator.call("decide", id=card["id"], option="merge")
    with pytest.raises(Refused, match="is for the user to review"):
        shop.coordinator.call("review_task", id=first, verdict="merge")
    assert "+++ b/one\n@@ -0,0 +1 @@\n+1" in sandbox.controlroom("task", "diff", first).stdout
    assert "+unfinished" in sandbox.controlroom("task", "diff", second).stdout

    sandbox.controlroom("decide", card["id"], "merge")
    shop.wait(first, merge="merged", status="completed")
    assert shop.files() == ["lines", "newer", "one", "other"]
    assert shop.sh("git log -1 --format=%s; cat one") == "Merge task 1: Add one: über!\n1"

    nothing = shop.complete(second, "git reset -q --hard HEAD~")
    assert (nothing["merge"], nothing["merge_note"], shop.decisions()) == (None, "it changed nothing", [])


def test_a_revision_carries_the_users_words_and_the_next_round_shows_what_is_new(shop, sandbox):
    shop.open(builders="a")
    id = shop.change("a", "write code 'x = 1'; write notes 1")
    card, review = shop.card(id), sandbox.call("open_review", task=id)
    assert (review["decision"], review["commits"]) == (card["id"], ["code x = 1", "notes 1"])
    assert review["patches"][1:] == sandbox.call(
        "read_patches", old=review["old"], new=review["new"], first=1
    )
    for path, text in (("code", "Wrong"), ("code", "Name it"), ("notes", "Oops"), ("notes", "")):
        sandbox.call("comment_on_line", decision=card["id"], path=path, line=1, quote="x = 1", text=text)
    sandbox.controlroom("decide", card["id"], "revise", "--reason", "Nearly")
    told = shop.begin(id)
    (words,) = [mail["text"] for mail in shop.log() if mail["from"] == "user"]
    assert words.endswith("Nearly\nComment 1: Name it") and "x = 1" not in words
    assert "Comment 1 is on code:1: x = 1" in told
    assert shop.task(id)["merge"] is None

    shop.sh("write other 2")
    shop.complete(id, "git merge -q main -m Update; write code 'count = 1'")
    again = shop.card(id, "Round 2. You asked for a revision.")
    since = sandbox.call("open_review", task=id, since_last_round=True)
    assert since["patches"] == ["@@ -1 +1 @@\n-x = 1\n+count = 1\n"]
    assert (since["earlier_note"], len(since["earlier_comments"]), since["comments"]) == ("Nearly", 1, [])

    shop.complete(id, "write afterthought 1")
    shop.card(id, "3 files")
    with pytest.raises(Refused, match="already closed"):
        sandbox.call("decide", id=again["id"], option="merge")
    shop.decide(id, "drop")
    dropped = shop.wait(id, merge="dropped")
    assert "afterthought" in shop.files(dropped["branch"]) and shop.files() == ["lines", "other"]


def test_cards_follow_the_target_and_leave_after_a_merge_by_hand(shop):
    shop.open()
    first, second = shop.change("a", "write same a"), shop.change("b", "write same b")
    third = shop.change("a", "write apart 1; write apart 2")
    shop.card(first, "conflicts with the change of task 2")
    assert "conflicts" not in shop.card(third)["details"]
    shop.sh(
        f"git merge -q {shop.task(first)['branch']}; git merge --squash controlroom/a; git commit -qm All"
    )
    shop.card(second, "conflicts with main in same")
    assert [shop.wait(id, merge="merged")["id"] for id in (first, third)]
    assert [card["task"] for card in shop.decisions()] == [second]


def test_dependents_start_once_it_has_landed_or_early_on_top_of_it(shop, sandbox):
    shop.sh("write .gitignore built")
    shop.open(builders="abc")
    first = shop.add("a", outputs=["one", "built"])
    second = shop.add("b", blocked_by=[first], on_done="notify")
    third = shop.add("c", blocked_by=[second])
    shop.begin(first)
    shop.complete(first, "write one 1; echo x > built")
    shop.card(first)
    assert shop.task(second)["blocked"]
    shop.merge(first)
    brief = shop.begin(second)
    assert f"{shop.folder('b')}/one" in brief and str(shop.folder("a")) not in brief
    assert shop.sh("cat one built", "b") == "1\nx"

    shop.complete(second, "write two 1")
    shop.merge(second)
    assert shop.task(third)["blocked"]
    sandbox.call("release_task", id=second)
    shop.begin(third)


@pytest.mark.parametrize("verdict", ["merge", "drop", "revise"])
def test_a_stacked_change_never_carries_an_unapproved_one(shop, sandbox, verdict):
    shop.open()
    first = shop.add("a", on_done="chain")
    second = shop.add("b", blocked_by=[first])
    shop.begin(first)
    unapproved = shop.complete(first, "write one 1")["commit"]
    shop.begin(second)
    shop.complete(second, "test -e one; write two 1")
    assert "1 file, +1 -0: two" in shop.card(second, "built on task 1")["details"]
    shop.decide(second, "merge")
    shop.wait(second, merge="queued", merge_note="it lands after task 1")
    shop.decide(first, verdict)
    if verdict == "revise":
        shop.begin(first)
        shop.complete(first, "git reset -q --hard main; write better 1")
        shop.merge(first)
    if verdict != "merge":
        assert f"git rebase --onto main {unapproved[:12]}" in shop.begin(second)
        shop.complete(second, f"git rebase -q --onto main {unapproved}")
        shop.decide(second, "merge")
    shop.wait(second, merge="merged")
    assert ("one" in shop.files(), "two" in shop.files()) == (verdict == "merge", True)


def test_work_that_no_task_handed_in_is_neither_lost_nor_carried_into_the_next(shop, sandbox):
    shop.open()
    shop.puppet("a")
    shop.sh("write asked-in-chat 1", "a")
    first = shop.add("a")
    shop.begin(first)
    assert "asked-in-chat" in shop.card("2")["details"] and shop.files("controlroom/a") == shop.files()
    assert shop.task("2")["subject"] == "Earlier work of a"

    shop.sh("echo half > draft", "a")
    shop.puppet("a").call("update_task", id=first, status="failed", reason="Stuck")
    third = shop.add("a")
    shop.wait(third, waiting="a is still at work on the files of task 1")
    shop.puppet("a").rest()
    shop.begin(third)
    assert not (shop.folder("a") / "draft").exists()
    sandbox.call("update_task", id=first, status="pending", owner="b")
    shop.begin(first)
    assert shop.sh("cat draft; echo more > draft", "b") == "half"

    shop.puppet("b").rest()
    shop.complete(third)
    sandbox.call("update_task", id=first, owner="a")
    shop.wait(first, owner="a", status="in_progress")
    assert shop.sh("cat draft", "a") == "more"


def test_the_coordinator_reviews_if_the_user_says_so_and_the_user_if_it_does_not(shop, sandbox):
    sandbox.up(
        f"[room]\nalert_after = 0.5\n[agents.coordinator]\n{PUPPET}[agents.a]\n{BUILDER}"
        '[merge]\napprove = "coordinator"'
    )
    lead = shop.puppet("coordinator")
    id = shop.change("a", "write one 1")
    shop.letters("coordinator", "call review_task")
    assert shop.decisions() == []
    with pytest.raises(Refused, match="for coordinator to review"):
        shop.puppet("a").call("review_task", id=id, verdict="merge")
    lead.call("review_task", id=id, verdict="revise", note="Make it two")
    assert "coordinator reviewed it, and wants it revised:\nMake it two" in shop.begin(id)
    shop.complete(id, "write one 2")
    shop.letters("coordinator", "Round 2")
    lead.rest()
    shop.card(id)
    lead.call("review_task", id=id, verdict="merge")
    shop.wait(id, merge="merged")
    assert shop.decisions() == []


def test_under_a_lead_with_a_worktree_the_lead_reviews_and_its_own_change_shows_all(shop):
    shop.open(f'[agents.b]\n{BUILDER}reports_to = "a"\n[merge]\ncommand = "false"', builders="a")
    whole = shop.add("a")
    shop.begin(whole)
    shop.sh("write by-lead 1", "a")
    lead = shop.puppet("a")
    part = lead.call("create_task", subject="Part", owner="b")["id"]
    shop.begin(part)
    shop.complete(part, "test -e by-lead; write by-worker 1")
    with pytest.raises(Refused, match="still waits for the change of task 2"):
        shop.complete(whole)
    lead.call("review_task", id=part, verdict="merge")
    shop.wait(part, merge="merged")
    assert shop.files() == ["lines", "other"] and shop.decisions() == []
    shop.complete(whole, "test -e by-worker")
    shop.card(whole, "2 files, +2 -0: by-lead, by-worker")
