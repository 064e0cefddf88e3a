"""Moving the target, in each state that the user's checkout can be in."""

import os
import signal
import sys

import pytest

from controlroom.errors import Refused
from controlroom.host import landing, merging, preparing
from controlroom.host.landing import Cause, Outcome
from tests.merging.repository import Repository
from tests.worktrees.test_layouts import LAYOUTS, checkout

STOPPED_REBASE = "git rebase --root --exec false || true"
CONFLICTING = "git switch -qc third; write other 3; git switch -q main; write other 2"


@pytest.fixture
def repo(sandbox):
    return Repository(sandbox)


def test_edits_in_other_files_survive_staged_or_not(repo):
    repo.sh("echo staged > other; git add other; echo unstaged >> other; echo mine > untracked")
    before = repo.sh("git status --porcelain; git diff; git diff --cached")
    old, new = repo.build()
    assert repo.land(old, new) is Outcome.LANDED
    assert repo.sh("git status --porcelain; git diff; git diff --cached") == before
    assert repo.sh("head -1 lines; git rev-parse HEAD HEAD^1 HEAD^2").split() == [
        *("one", new, old, repo.main.tip("side"))
    ]
    assert repo.land(old, new) is Outcome.LANDED, "repeating it is harmless"


IGNORE = "echo new >> .git/info/exclude; "
EDIT = "echo 21 >> lines"
IN_THE_WAY = {
    "an edit to other lines": (EDIT, Cause.EDITED, "lines", "git checkout lines"),
    "a staged edit": (f"{EDIT}; git add lines", Cause.EDITED, "lines", "git reset --hard"),
    "a deletion": ("rm lines", Cause.EDITED, "lines", "git checkout lines"),
    "a staged file where a folder goes": ("echo x > new; git add new", Cause.EDITED, "new", "git rm -f new"),
    "an untracked file": ("mkdir new; echo x > new/file", Cause.UNTRACKED, "new/file", "rm new/file"),
    "an ignored file": (f"{IGNORE}mkdir new; echo x > new/file", Cause.UNTRACKED, "new/file", "rm -r new"),
    "an ignored file where a folder goes": (f"{IGNORE}echo x > new", Cause.UNTRACKED, "new", "rm new"),
    "an ignored folder where a file goes": (
        f"{IGNORE}mkdir -p new/file; echo x > new/file/.env",
        Cause.UNTRACKED,
        "new/file/.env",
        "rm -r new",
    ),
    "an untracked file that status hides": (
        "git config status.showUntrackedFiles no; ln -s .. new",
        Cause.UNTRACKED,
        "new",
        "rm new",
    ),
    "merge.autoStash": (f"git config merge.autoStash true; {EDIT}", Cause.EDITED, "lines", "git checkout ."),
    "index.lock": (": > .git/index.lock", Cause.LOCKED, "index.lock", "rm .git/index.lock"),
    "a locked ref": (": > .git/refs/heads/main.lock", Cause.LOCKED, "main.lock", "rm .git/refs/heads/*.lock"),
    "an edit that status hides": (
        f"git update-index --assume-unchanged lines; {EDIT}",
        Cause.REFUSED,
        "lines",
        "git update-index --no-assume-unchanged lines; git checkout lines",
    ),
    "a rebase": (STOPPED_REBASE, Cause.UNFINISHED, "rebase", "git rebase --abort"),
    "a rebase in another worktree": (
        f"git switch -q --detach; git worktree add -q ../w main; cd ../w; {STOPPED_REBASE}",
        Cause.UNFINISHED,
        "rebase",
        "git -C ../w rebase --abort",
    ),
    "a rebase that will update the branch": (
        "git switch -qc above; write x 1; git rebase --root --update-refs --exec false || true",
        Cause.UNFINISHED,
        "rebase",
        "git rebase --abort",
    ),
    "a bisect": (
        "git bisect start; git checkout -q --detach",
        Cause.UNFINISHED,
        "bisect",
        "git bisect reset",
    ),
    "a merge": ("git merge third || true", Cause.UNFINISHED, "merge", "git merge --abort"),
    "a cherry-pick": ("git cherry-pick third || true", Cause.UNFINISHED, "cherry", "git cherry-pick --abort"),
    "a second checkout": ("git worktree add -qf ../twice main", Cause.SHARED, "twice", "rm -r ../twice"),
}


@pytest.mark.parametrize("case", IN_THE_WAY)
def test_what_is_in_the_way_is_named_and_untouched_until_it_is_cleared(repo, case):
    block, cause, named, clear = IN_THE_WAY[case]
    repo.sh(CONFLICTING)
    old, new = repo.build()
    repo.sh(block)
    before = repo.state()
    obstacle = repo.land(old, new)
    assert obstacle.cause is cause
    assert named in " ".join([*obstacle.paths, obstacle.detail])
    assert repo.state() == before
    repo.sh(clear)
    assert repo.land(old, new) is Outcome.LANDED


@pytest.mark.parametrize(
    "script",
    [
        f"{IGNORE}mkdir new; echo x > new/file",
        f"git config merge.autoStash true; {EDIT}",
        f"git config branch.main.mergeOptions --autostash; {EDIT}",
    ],
)
def test_git_itself_refuses_what_appears_after_the_look(repo, monkeypatch, script):
    old, new = repo.build()
    repo.sh(script)
    before = repo.state()
    monkeypatch.setattr(landing, "_in_tree", lambda *_: None)
    assert repo.land(old, new).cause is Cause.REFUSED
    assert repo.state() == before


@pytest.mark.parametrize("setting", ["branch.main.mergeOptions --squash", "merge.ff false"])
def test_the_users_merge_options_change_nothing(repo, setting):
    repo.sh(f"git config {setting}")
    old, new = repo.build()
    assert repo.land(old, new) is Outcome.LANDED
    assert (repo.main.commit(), repo.main.uncommitted()) == (new, {})


@pytest.mark.parametrize("late", [False, True])
@pytest.mark.parametrize("move", ["write other 3", "git reset -q --hard HEAD~"])
def test_a_target_that_advanced_or_was_rewound_is_left_alone(repo, monkeypatch, move, late):
    repo.sh("write other 2")
    old, new = repo.build()
    if late:
        monkeypatch.setattr(landing, "_in_tree", lambda *_: repo.sh(move) and None)
    else:
        repo.sh(move)
    assert repo.land(old, new) is Outcome.STALE
    assert not repo.main.contains("main", "side")


@pytest.mark.parametrize("switch", ["git switch -qc elsewhere", "git switch -q --detach"])
def test_only_the_target_moves_when_the_user_is_elsewhere(repo, switch):
    old, new = repo.build()
    repo.sh(switch)
    assert repo.land(old, new) is Outcome.LANDED
    assert (repo.main.tip("main"), repo.main.commit(), repo.main.uncommitted()) == (new, old, {})


def test_the_files_follow_in_whichever_worktree_has_the_target(repo):
    old, new = repo.build()
    repo.sh("git switch -q --detach; git worktree add -q ../w main")
    assert repo.land(old, new) is Outcome.LANDED
    assert repo.sh("cd ../w; git status --porcelain; cat new/file") == "1"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_it_lands_in_any_layout(sandbox, layout):
    main = checkout(sandbox, LAYOUTS[layout])
    old = main.commit()
    own = preparing.own_worktree(main, sandbox.root / "own", old)
    sandbox.run("sh", "-ec", "echo two > a; git commit -qam two", cwd=own.root)
    new = merging.commit(own, merging.merge(own, old, own.commit()), "Merge")
    assert landing.land(main, main.branch(), old, new) is Outcome.LANDED
    assert ((main.root / "a").read_text(), main.uncommitted()) == ("two\n", {})


def test_an_attempt_that_changed_the_files_but_not_the_branch_is_completed(repo):
    old, new = repo.build()
    repo.sh(f": > .git/refs/heads/main.lock; git merge --ff-only {new} || rm .git/refs/heads/main.lock")
    assert repo.main.uncommitted()
    assert repo.land(old, new) is Outcome.LANDED
    assert repo.main.uncommitted() == {}


def smudge_with(repo, command):
    repo.sandbox.run("git", "config", "filter.x.smudge", command)
    repo.sh("git config filter.x.clean cat; git config filter.x.required true")
    repo.sh("echo 'new/file filter=x' > .git/info/attributes")


def test_a_half_updated_checkout_is_shown_and_not_mended(repo):
    old, new = repo.build()
    smudge_with(repo, "false")
    assert repo.land(old, new).cause is Cause.REFUSED
    before = repo.state()
    assert repo.land(old, new).paths == ("lines",)
    assert (repo.state(), repo.main.commit()) == (before, old)


def test_git_finishes_though_its_caller_and_that_ones_group_are_killed(repo, sandbox):
    old, new = repo.build()
    smudge_with(repo, "touch ~/began; until test -e ~/go; do sleep 0.02; done; echo noise >&2; cat")
    code = f"""if True:
        import os, pathlib
        from controlroom.host import git, landing
        os.setsid()
        pathlib.Path.home().joinpath("pid").write_text(str(os.getpid()))
        landing.land(git.Checkout.find(pathlib.Path.cwd(), os.environ), "main", "{old}", "{new}")
    """
    sandbox.run("sh", "-c", '"$0" -c "$1" > /dev/null 2>&1 &', sys.executable, code)
    sandbox.wait_for((sandbox.home / "began").exists)
    os.killpg(int((sandbox.home / "pid").read_text()), signal.SIGKILL)
    assert repo.land(old, new).cause is Cause.LOCKED
    (sandbox.home / "go").touch()
    sandbox.wait_for(lambda: repo.main.commit() == new)
    assert (repo.land(old, new), repo.main.uncommitted()) == (Outcome.LANDED, {})


def test_the_merge_and_a_pinned_commit_survive_gc(repo):
    repo.sh("git branch spare side; git switch -q spare; write x 1; git switch -q main")
    pinned = repo.main.tip("spare")
    repo.main.pin(pinned)
    old, new = repo.build()
    repo.sh("git branch -D spare; git reflog expire --expire=now --all; git gc -q --prune=now")
    assert (repo.main.commit(pinned), repo.land(old, new)) == (pinned, Outcome.LANDED)


def test_the_merge_is_signed_if_the_users_commits_are(repo):
    repo.sh("git config merge.verifySignatures true")
    assert "signature" in repo.land(*repo.build()).detail
    repo.sh("""
        ssh-keygen -q -t ed25519 -N '' -f ~/key; echo "test@example.com $(cat ~/key.pub)" > ~/signers
        git config gpg.format ssh; git config user.signingKey ~/key; git config commit.gpgSign true
        git config gpg.ssh.allowedSignersFile ~/signers
    """)
    assert repo.land(*repo.build()) is Outcome.LANDED
    repo.sh(
        "git verify-commit HEAD; rm ~/key ~/key.pub; cd ../slot; git config commit.gpgSign false; write y 1"
    )
    repo.sh("git config commit.gpgSign true")
    with pytest.raises(Refused, match="key"):
        repo.build()


def test_no_hook_runs(repo):
    repo.sh("""for hook in post-merge post-checkout reference-transaction; do
        printf '#!/bin/sh\\ntouch ~/ran\\n' > .git/hooks/$hook; chmod +x .git/hooks/$hook; done""")
    assert repo.land(*repo.build()) is Outcome.LANDED
    assert not (repo.sandbox.home / "ran").exists()
