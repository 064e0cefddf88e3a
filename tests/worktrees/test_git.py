"""What counts as merged, and what the hub's git never runs."""

import pytest

from controlroom.errors import Refused
from controlroom.host.git import Checkout

WRITE = 'write() { echo "$2" > "$1"; git add "$1"; git commit -qm "$1 $2"; }; '


@pytest.fixture
def sh(sandbox):
    def run(script, cwd=None):
        sandbox.run("sh", "-ec", WRITE + script, cwd=cwd)

    run("git init -qb main; write a 1; git worktree add -qb side ../slot; cd ../slot; write b 1; write b 2")
    return run


def slot(sandbox):
    return Checkout.find(sandbox.project, sandbox.env).linked(sandbox.root / "slot")


@pytest.mark.parametrize(
    ("then", "unmerged"),
    [
        ("true", 2),
        ("write c 1; git merge -q side -m merge", 0),
        ("write c 1; git cherry-pick side~1", 1),
        ("write c 1; git cherry-pick side~1 side; write b 3", 0),
        ("git merge --squash side; git commit -qm all", 0),
        ("write b 3", 2),
        ("git merge side; write c 1; cd ../slot; git merge --no-ff main -m merge", 0),
        ("git merge side; write c 1; cd ../slot; git merge --no-ff --no-commit main; write d hidden", 1),
    ],
)
def test_what_counts_as_merged(sandbox, sh, then, unmerged):
    sh(then)
    assert slot(sandbox).unmerged("side", "main") == unmerged


def test_an_ignored_file_is_not_overwritten(sandbox, sh):
    sh("write notes theirs; echo notes >> .git/info/exclude; echo mine > ../slot/notes")
    with pytest.raises(Refused, match="notes"):
        slot(sandbox).switch("main")
    assert (sandbox.root / "slot/notes").read_text() == "mine\n"


def test_no_hook_monitor_diff_program_or_filter_of_a_slot_runs(sandbox, sh):
    ran = sandbox.root / "ran"
    program = sandbox.write(sandbox.root / "program", f'#!/bin/sh\necho "$0" >> {ran}\n')
    program.chmod(0o755)
    sh(f"""
        for h in post-checkout post-index-change reference-transaction; do cp {program} .git/hooks/$h; done
        for key in core.fsmonitor diff.external diff.x.textconv; do git config $key {program}; done
        git config extensions.worktreeConfig true
        cd ../slot
        git config --worktree filter.x.clean {program}
        echo '* filter=x diff=x' > .gitattributes
        echo 3 > b
    """)
    tree = slot(sandbox)
    assert tree.uncommitted() == {"b": False, ".gitattributes": True}
    assert "+3" in tree.diff("main", [".gitattributes"])
    Checkout.find(sandbox.project, sandbox.env).add_worktree(sandbox.root / "other", "main").switch(
        "main", "new"
    )
    assert not ran.exists()
    sh("git diff || true", cwd=tree.root)
    assert ran.exists(), "plain git runs them"


def test_a_slot_cannot_point_the_hub_at_another_repository(sandbox, sh):
    sh("git init -q ../other; echo gitdir: ../other/.git > ../slot/.git")
    with pytest.raises(Refused, match="is not a worktree of"):
        slot(sandbox)
