"""Slots in each layout of git, and what keeps one from being reused."""

import shutil

import pytest

from controlroom.errors import Refused
from controlroom.host.git import Checkout
from tests.harness.puppets import Puppet
from tests.worktrees.test_pool import BUILDER, pool  # noqa: F401

ORIGIN = "git init -qb main origin; cd origin; echo one > a; git add a; git commit -qm a; cd ..; "
BARE = "git clone -q --bare origin bare; git -C bare worktree add -q ../work main"
LAYOUTS = {
    "a worktree of a bare repository": BARE,
    "one with its own config": f"{BARE}; git -C work sparse-checkout set x",
    "a linked worktree": "git -C origin worktree add -qb other ../work",
    "a separate git dir": "git clone -q --separate-git-dir apart origin work",
    "a submodule": "git init -q .; git -c protocol.file.allow=always submodule add -q ./origin work",
}


def checkout(sandbox, script):
    sandbox.run("sh", "-ec", ORIGIN + script)
    return Checkout.find(sandbox.project / "work", sandbox.env)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_work_in_a_slot_stays_there_in_any_layout(sandbox, layout):
    main = checkout(sandbox, LAYOUTS[layout])
    head = main.commit()
    tree = main.add_worktree(sandbox.root / "slot", head)
    tree.switch(head, "controlroom/a")
    assert (tree.root / "a").read_text() == "one\n" and tree.uncommitted() == {}
    sandbox.run("sh", "-ec", "echo two > a; git commit -qam two; echo new > b", cwd=tree.root)
    assert (tree.unmerged("controlroom/a", head), tree.uncommitted()) == (1, {"b": True})
    assert "+two" in tree.diff(head, ["b"])
    assert (main.commit(), main.uncommitted()) == (head, {})


def test_slots_are_tied_to_a_project_that_moved(sandbox):
    main = checkout(sandbox, "git clone -q origin work")
    slot = main.add_worktree(sandbox.root / "slot", "HEAD").root.rename(sandbox.root / "moved slot")
    main = Checkout.find(main.root.rename(sandbox.root / "moved"), sandbox.env)
    with pytest.raises(Refused, match="is not a worktree"):
        main.linked(slot)
    main.run("worktree", "repair", str(slot))
    assert main.linked(slot).uncommitted() == {}


@pytest.mark.skipif(not shutil.which("git-crypt"), reason="git-crypt is not installed")
@pytest.mark.parametrize("layout", ["git clone -q origin work", BARE])
def test_a_slot_of_a_git_crypt_repository_reads_secrets_and_commits_them_encrypted(sandbox, layout):
    main = checkout(
        sandbox,
        f"""{layout}; cd work; git-crypt init
        echo 'secret filter=git-crypt diff=git-crypt' > .gitattributes
        echo first > secret; git add .; git commit -qm secret""",
    )
    tree = main.add_worktree(sandbox.root / "slot", main.commit())
    assert (tree.root / "secret").read_text() == "first\n" and tree.uncommitted() == {}
    sandbox.run("sh", "-ec", "echo second > secret; git commit -qam second", cwd=tree.root)
    assert tree.run("cat-file", "blob", "HEAD:secret").startswith("\0GITCRYPT")
    sandbox.run("git-crypt", "lock", cwd=main.root)
    assert not list(sandbox.project.glob("**/git-crypt/keys/*"))


@pytest.mark.parametrize(
    ("version", "works"),
    [("2.30.2", False), ("2.37.7", False), ("2.38.0", True), ("3.0 (Apple Git-1)", True)],
)
def test_a_git_that_is_too_old_is_not_used(sandbox, version, works):
    script = (
        f'#!/bin/sh\n[ $1 = version ] && echo "git version {version}" || exec {shutil.which("git")} "$@"\n'
    )
    program = sandbox.write(sandbox.root / "old/git", script)
    program.chmod(0o755)
    sandbox.run("git", "init", "-q")
    env = sandbox.env | {"PATH": str(program.parent)}
    if works:
        assert Checkout.find(sandbox.project, env).root == sandbox.project
    else:
        with pytest.raises(Refused, match=r"is too old. Install 2\.38 or later"):
            Checkout.find(sandbox.project, env)


def test_a_slot_is_kept_until_the_project_has_the_outputs_that_git_ignores(pool):  # noqa: F811
    sandbox = pool.sandbox
    pool.commit(sandbox.project, ".gitignore", "dist/\n*.pdf\n")
    pool.up(BUILDER)
    a = pool.hire("a")
    sandbox.call("create_task", subject="Build", owner="a", outputs=["dist/site", "report.pdf"])
    worker = Puppet(sandbox, "a")
    sandbox.wait_for(worker.read)
    for name in ("dist/site/index.html", "report.pdf", "dist/site/__pycache__/x.pyc", "dist/scratch"):
        sandbox.write(a / name, "by a")
    assert worker.call("update_task", id="1", status="completed")["verified"]
    pool.stop("a")
    sandbox.write("report.pdf", "older")
    assert pool.hire("b") != a
    assert sandbox.call("down")["kept"] == [
        f"{a} (controlroom/a): dist/site/index.html and 1 more, which a task wrote and git ignores"
    ]

    sandbox.write("report.pdf", "by a")
    (a / "dist/site/index.html").unlink()
    pool.up(BUILDER)
    assert pool.hire("c") == a
