"""The pool, through the real hub, with puppets for agents."""

import shutil
from pathlib import Path

import pytest

from controlroom.errors import Refused
from tests.drivers.team import Team, is_alive
from tests.harness import Sandbox
from tests.harness.puppets import PUPPET, Puppet

BUILDER = f"[templates.builder]\n{PUPPET}worktree = true\n"


class Pool(Team):
    def git(self, *args, cwd=None):
        return self.sandbox.run("git", *args, cwd=cwd).stdout.strip()

    def commit(self, folder, name, text="text\n"):
        self.sandbox.write(folder / name, text)
        self.git("add", name, cwd=folder)
        self.git("commit", "-m", f"Write {name}", cwd=folder)
        return self.git("rev-parse", "HEAD", cwd=folder)

    def hire(self, name, by=None, status="unknown"):
        """Starts a builder and returns its folder."""
        (by or self.coordinator).call("start_agent", template="builder", name=name)
        return Path(self.sandbox.wait_status(name, status)["cwd"])

    def resume(self, name):
        return Path(self.start(name, "unknown")["cwd"])

    def stop(self, *names):
        for name in names:
            self.sandbox.call("stop", agent=name, force=True)


@pytest.fixture
def pool():
    with Sandbox("注文 app") as sandbox:
        pool = Pool(sandbox)
        pool.git("init", "-q", "-b", "main")
        pool.commit(sandbox.project, "README")
        yield pool


def test_slots_with_work_are_kept_and_the_others_are_reused(pool):
    sandbox, project = pool.sandbox, pool.sandbox.project
    pool.up(BUILDER)
    a, b = pool.hire("a"), pool.hire("b")
    assert a != b and not a.is_relative_to(project)
    assert pool.git("branch", "--show-current", cwd=a) == sandbox.agent("a")["branch"] == "controlroom/a"
    commit = pool.commit(a, "設計.md", "committed\n")
    sandbox.write(a / "README", "edited\n")
    sandbox.write(a / "new file", "untracked\n")
    sandbox.write(b / "draft", "only here")
    assert all(line in sandbox.call("diff", agent="a") for line in ("+committed", "+edited", "+untracked"))
    assert pool.git("status", "--porcelain", cwd=a) == 'M README\n?? "new file"'
    pool.stop("a", "b")
    sandbox.wait_for(lambda: pool.record("a")["details"].get("Commits ahead") == "1")
    listed = "README (uncommitted)\nnew file (uncommitted)\n設計.md"
    assert pool.record("a")["details"]["Changed files"] == listed

    c = pool.hire("c")
    assert c not in (a, b)
    assert pool.resume("a") == a
    pool.git("checkout", "README", cwd=a)
    (a / "new file").unlink()
    pool.stop("a")
    assert sandbox.call("down")["kept"] == [
        f"{a} (controlroom/a): 1 unmerged commit",
        f"{b} (controlroom/b): 1 uncommitted file",
    ]

    pool.commit(project, "other")
    pool.git("cherry-pick", commit)
    pool.up(BUILDER)
    assert pool.resume("c") == c
    assert (c / "other").exists(), "with nothing of its own, it starts from the project as it is now"
    assert pool.hire("d") == a
    assert pool.git("rev-parse", "HEAD", cwd=a) == pool.git("rev-parse", "HEAD")
    assert pool.git("rev-parse", "controlroom/a") == commit
    with pytest.raises(Refused, match="a has no worktree"):
        sandbox.call("diff", agent="a")
    assert pool.resume("a") not in (a, b, c)
    assert (b / "draft").read_text() == "only here"


def test_setup_and_workers_of_a_worker(pool):
    sandbox, project = pool.sandbox, pool.sandbox.project
    runs = sandbox.home / "runs"
    setup = """#!/bin/sh
        test -e ~/ok || { echo no assets; exit 3; }
        ln -s "$CONTROLROOM_PROJECT" assets
        pwd >> ~/runs
    """
    sandbox.write("scripts/link.sh", setup).chmod(0o755)
    pool.up(BUILDER + 'setup = "scripts/link.sh"')
    pool.hire("a", status="dead")
    assert sandbox.agent("a")["why"] == "setup (scripts/link.sh) failed with status 3: no assets"
    sandbox.write(sandbox.home / "ok", "")
    a = pool.resume("a")
    assert (a / "assets").resolve() == project

    commit = pool.commit(a, "by a")
    below = pool.hire("below", by=Puppet(sandbox, "a"))
    assert pool.git("rev-parse", "HEAD", cwd=below) == commit
    pool.git("merge", commit)
    pool.stop("below")
    assert pool.hire("next") == below
    assert runs.read_text().splitlines() == [str(a), str(below)]

    lost = pool.commit(a, "more")
    pool.stop("a")
    shutil.rmtree(a)
    assert pool.git("rev-parse", "HEAD", cwd=pool.resume("a")) == lost


def test_what_stands_in_the_way_is_named(pool):
    sandbox = pool.sandbox
    pool.git("branch", "controlroom/taken")
    sandbox.write("agents/wiki/CLAUDE.md", "Keep the wiki")
    pool.up(BUILDER + f'[agents.wiki]\n{PUPPET}worktree = true\ndir = "agents/wiki"')
    pool.hire("taken", status="dead")
    assert "branch controlroom/taken already exists" in sandbox.agent("taken")["why"]
    with pytest.raises(Refused, match="is not committed"):
        pool.resume("wiki")
    pool.commit(sandbox.project, "agents/wiki/CLAUDE.md")
    assert pool.resume("wiki") == Path(pool.record("wiki")["worktree"]) / "agents/wiki"

    shutil.rmtree(sandbox.project / ".git")
    pool.hire("outside", status="dead")
    assert "not in a git repository" in sandbox.agent("outside")["why"]
    pool.git("init", "-q")
    with pytest.raises(Refused, match="no commit yet"):
        pool.resume("outside")
    assert sandbox.agent("coordinator")["pid"]


def test_stopping_does_not_wait_for_a_setup(pool):
    sandbox = pool.sandbox
    pool.up(BUILDER + 'setup = "sleep 987"')

    def setups():
        return [p for p in sandbox.processes() if is_alive(p) and p.cmdline() == ["sleep", "987"]]

    for name, stop in (("a", lambda: pool.stop("a")), ("b", lambda: sandbox.call("down"))):
        pool.hire(name, status="starting")
        running = sandbox.wait_for(setups)
        assert sandbox.agent(name)["why"] == "running its setup"
        stop()
        assert sandbox.agent(name)["status"] == "stopped"
        pool.wait_gone(running)
