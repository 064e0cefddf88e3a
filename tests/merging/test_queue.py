"""From the approval to the target, through the real hub."""

import os
import random
import shutil

import pytest

from controlroom.errors import Refused

# Passes unless both files are there, and logs where it ran.
APART = """[checks]\napart = 'echo $CONTROLROOM_SLOT >> ~/runs; ! (ls x y && echo both are here)'\n"""
# In the hub's worktree it waits for the file ~/go.
SLOW = """[checks]\nslow = 'ls > ~/saw; until test -e ~/go; do sleep 0.02; done'\n[merge]\ncheck = "slow"\n"""


def test_a_conflict_and_a_check_that_fails_only_once_merged_go_back_to_the_owner(shop, sandbox):
    shop.open(APART)
    first = shop.change("a", "write x 1; write same a", check="apart")
    second, third = shop.change("b", "write same b"), shop.change("a", "write y 1", check="apart")
    shop.sh("echo mine >> other")
    for id in (first, second, third):
        shop.decide(id, "merge")
    assert "conflicts with main in same. Run `git merge main`" in shop.begin(second)
    assert "\nboth are here" in shop.begin(third)
    assert shop.files() == ["lines", "other", "same", "x"]
    assert (sandbox.home / "runs").read_text().split() == ["1", "1", "0", "0", "0"]

    shop.complete(second, "git merge main || write same both")
    shop.complete(third, "git commit -q --allow-empty -m Again")
    details = shop.card(third, "It failed `apart` once merged, and it has come back unchanged")["details"]
    assert "`apart` failed when these same files were merged" in details and "passed" not in details
    shop.decide(third, "merge")
    shop.begin(third)
    shop.complete(third, "git merge -q main -m Update; git mv y z; git commit -qm Mend")
    shop.card(second, "It conflicted with main")
    shop.card(third, "It failed `apart` once merged.\nThe check `apart` passed.")
    shop.merge(second), shop.merge(third)
    assert shop.sh("cat same z other; git status --porcelain -uno") == "both\n1\n1\nmine\n M other"


def test_a_target_that_fails_by_itself_is_the_users_alert_and_another_change_can_mend_it(shop):
    shop.open(APART)
    first = shop.change("a", "write one 1", check="apart")
    shop.sh("write x 1; write y 1")
    shop.decide(first, "merge")
    assert "on main by itself, the check `apart` failed" in shop.alert("target_fails")
    assert shop.task(first)["status"] == "completed"
    shop.merge(shop.change("b", "git rm -q y; git commit -qm Mend", check="apart"))
    shop.wait(first, merge="merged")
    assert shop.alerts() == {}


def test_it_waits_in_order_for_the_users_files_and_rebase(shop, sandbox):
    shop.open()
    first, second = shop.change("a", "write .env theirs"), shop.change("b", "write two 1")
    shop.sh("echo .env > .git/info/exclude; echo secret > .env")
    shop.decide(first, "merge"), shop.decide(second, "merge")
    assert f"overwrite .env in {sandbox.project}" in shop.alert("merge_blocked")
    shop.wait(second, merge="queued", merge_note="it lands after task 1")
    sandbox.call("retry_merge", id=second, review=True)
    shop.card(second)
    shop.sh("git rebase --root --exec false || true; mv .env saved")
    sandbox.wait_for(lambda: "a rebase is under way" in shop.alert("merge_blocked"))
    shop.sh("git rebase --abort")
    shop.wait(first, merge="merged")
    assert (shop.sh("cat .env saved"), shop.alerts()) == ("theirs\nsecret", {})
    assert "two" not in shop.files()


def test_a_target_that_moves_during_the_check_is_merged_and_checked_again(shop, sandbox):
    shop.sh("git branch trunk")
    shop.open(SLOW + 'into = "trunk"', builders="a")
    id = shop.change("a", "write one 1")
    shop.decide(id, "merge")
    sandbox.wait_for((sandbox.home / "saw").exists)
    shop.sh("git switch -q trunk; write newer 1; git switch -q main; touch ~/go")
    shop.wait(id, merge="merged")
    assert (
        (sandbox.home / "saw").read_text().split()
        == shop.files("trunk")
        == ["lines", "newer", "one", "other"]
    )
    assert shop.files() == ["lines", "other"]
    with pytest.raises(AssertionError, match="no branch 'nowhere'"):
        sandbox.up('[merge]\ninto = "nowhere"')


def test_a_commit_that_the_user_took_off_the_target_does_not_come_back(shop):
    shop.sh("write mistake 1")
    shop.open(builders="a")
    id = shop.change("a", "write one 1")
    shop.sh("git reset -q --hard HEAD~")
    shop.decide(id, "merge")
    assert "commits that main no longer has" in shop.begin(id)
    assert shop.files() == ["lines", "other"]


def test_a_change_whose_target_is_renamed_is_offered_for_the_new_one(shop):
    shop.open()
    first, second = shop.change("a", "write one 1"), shop.add("b")
    shop.begin(second)
    shop.sh("git branch -m trunk")
    shop.complete(second, "write two 1")
    shop.sandbox.wait_for(
        lambda: ["into trunk" in card["summary"] for card in shop.decisions()] == [True, True]
    )
    shop.merge(first), shop.merge(second)
    assert shop.files("trunk") == ["lines", "one", "other", "two"]


def test_a_submodule_is_left_to_the_user(shop):
    shop.open(builders="a")
    script = (
        "mkdir lib; git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),lib; git commit -qm Lib"
    )
    id = shop.change("a", script)
    shop.decide(id, "merge")
    assert "changes the submodule lib" in shop.alert("merge_blocked")
    shop.sh("git merge -q controlroom/a")
    shop.wait(id, merge="merged")


def test_the_merge_is_checked_in_a_worktree_prepared_like_the_owners(shop, sandbox):
    shop.sh(
        "write .gitignore '.env\ninstalled'; write needs old; echo key > .env; echo .env > .worktreeinclude"
    )
    check = """[checks]\nready = 'test -e .env -a -e link && cmp needs installed'"""
    shop.open(check, builders="a", more='setup = "cp needs installed; ln -sf needs link; echo >> ~/setups"')
    assert shop.sandbox.wait_for(lambda: shop.puppet("a"))
    assert shop.processes("a")[0].environ()["CONTROLROOM_SLOT"] == "1"
    for name in ("one", "two"):
        shop.merge(shop.change("a", f"write {name} 1", check="ready"))
    assert len((sandbox.home / "setups").read_text()) == 2
    shop.merge(shop.change("a", "write needs new; cp needs installed", check="ready"))
    shutil.rmtree(sandbox.state / "worktrees/merge")
    shop.merge(shop.change("a", "write three 1", check="ready"))


def test_the_users_command_runs_in_place_of_the_landing(shop, sandbox):
    script = """
        test -e ~/online || { echo no route; exit 3; }
        echo "$(git rev-parse "$CONTROLROOM_BRANCH") $CONTROLROOM_COMMIT $CONTROLROOM_SUBJECT" >> ~/sent
        echo pushing; echo Opened pull request 7
    """
    sandbox.write(sandbox.home / "send", script)
    shop.open('[merge]\ncommand = "sh ~/send"', builders="a")
    id = shop.change("a", "write one 1; write one 2", subject="Add $(touch x)")
    shop.sh("write unreviewed 1", "a")
    shop.decide(id, "merge")
    assert "failed with status 3: no route" in shop.alert("merge_failed")
    (sandbox.home / "online").touch()
    sandbox.call("retry_merge", id=id)
    commit = shop.wait(id, merge="queued", merge_note="Opened pull request 7")["commit"]
    with shop.without_hub():
        shop.sh(f"git merge --squash {commit}; git commit -qm 'Add (#7)'; write one 3")
    shop.wait(id, merge="merged", merge_note="Opened pull request 7")
    assert (sandbox.home / "sent").read_text() == f"{commit} {commit} Add $(touch x)\n"
    with pytest.raises(Refused, match="no approved change"):
        sandbox.call("retry_merge", id=id)


def test_a_command_that_the_hubs_death_cut_off_is_not_run_again(shop, sandbox):
    shop.open('[merge]\ncommand = "echo >> ~/sent; kill -9 $(cat ~/hub)"', builders="a")
    id = shop.change("a", "write one 1")
    sandbox.write(sandbox.home / "hub", str(sandbox.hub_pid()))
    shop.decide(id, "merge")
    assert "may or may not" in shop.alert("merge_failed")
    assert (sandbox.home / "sent").read_text() == "\n"


# A git that kills the hub once, before or after the command that the file ~/kill-at names.
FATAL_GIT = """#!/bin/sh
strike() {{ test "$1" = "$(cat ~/kill-at 2>/dev/null)" && rm ~/kill-at 2>/dev/null && kill -9 $PPID; }}
strike "before $1"; {git} "$@"; status=$?; strike "after $1"; exit $status
"""
STEPS = ["worktree", "checkout", "merge-tree", "commit-tree", "ls-files", "status"]


def test_a_hub_that_is_killed_at_any_step_lands_a_change_once(shop, sandbox):
    git = sandbox.write(sandbox.root / "fatal/git", FATAL_GIT.format(git=shutil.which("git")))
    git.chmod(0o755)
    sandbox.env["PATH"] = f"{git.parent}{os.pathsep}{sandbox.env['PATH']}"
    check = "test $CONTROLROOM_SLOT != 0 || ! rm ~/kill-in-check || kill -9 $(cat ~/hub)"
    shop.open(f"[checks]\nfatal = '{check}'", builders="a")
    shop.sh("echo mine >> other")
    seeded = random.Random(13)
    others = [f"{seeded.choice(['before', 'after'])} {step}" for step in seeded.sample(STEPS, 3)]
    moments = ["before merge", "after merge", "in the check", *others]
    for number, moment in enumerate(moments):
        id = shop.change("a", f"write file{number} 1", check="fatal")
        shop.card(id)
        sandbox.wait_for((sandbox.state / "worktrees/merge/lines").exists)
        hub = sandbox.hub_pid()
        sandbox.write(sandbox.home / "hub", str(hub))
        sandbox.write(sandbox.home / ("kill-in-check" if moment == "in the check" else "kill-at"), moment)
        shop.merge(id)
        assert sandbox.hub_pid() != hub, moment
    merges = shop.sh("git log --merges --reverse --format=%s").splitlines()
    assert merges == [f"Merge task {number + 1}: Work" for number in range(len(moments))]
    assert shop.sh("git status --porcelain -uno; cat other") == "M other\n1\nmine"
    assert shop.decisions() == []
