"""The builder that a git project gets, what `up` and `init` say for it, and a room from release 0.1.0."""

import json
import sqlite3
from contextlib import closing

from controlroom import config, doctor
from controlroom.setup import rulebook


def test_only_a_git_project_with_no_templates_gets_a_builder(sandbox):
    assert list(config.load(sandbox.project).templates) == ["worker"]
    sandbox.run("git", "init", "-q")
    assert config.load(sandbox.project).templates["builder"].worktree
    sandbox.write("controlroom.toml", "[templates.mine]")
    assert list(config.load(sandbox.project).templates) == ["mine"]


def test_up_names_the_instructions_and_skills_that_a_worktree_would_lack(shop, sandbox):
    def lacking():
        notes = doctor.preflight(sandbox.project, config.load(sandbox.project), sandbox.env)
        return "".join(note for note in notes if note.startswith("Not committed"))

    shop.sh("write CLAUDE.md rules; write AGENTS.md rules; write .gitignore .claude/commands")
    assert lacking() == ""
    for name in ("CLAUDE.md", ".claude/skills/a/SKILL.md", ".claude/commands/b.md", "unrelated"):
        sandbox.write(name, "new")
    assert "builder will lack it: CLAUDE.md, .claude/skills/a/SKILL.md, .claude/commands/b.md." in lacking()
    shop.sh("git add CLAUDE.md .claude/skills; git commit -qm All; echo .claude/commands/ > .worktreeinclude")
    assert lacking() == ""


def test_init_takes_back_the_rule_that_had_every_worker_edit_the_same_lists(sandbox):
    old = "- To finish: update the done and pending lists in CLAUDE.md, then mark the task completed."
    text = f"{rulebook.BEGIN}\n{old}\n{rulebook.END}\n"
    assert "done and pending" not in rulebook.refreshed(text, config.load(sandbox.project))


def as_release_one_left_it(shop, branches):
    """Rewrites the journal while no hub runs: these tasks were done on their owners' own branches."""
    with closing(sqlite3.connect(shop.sandbox.state / "journal.db")) as journal, journal:
        journal.execute("DELETE FROM notes WHERE key IN ('task_branches', 'target')")
        for id, (owner, status) in branches.items():
            fields = {
                "id": id,
                "subject": "Old",
                "owner": owner,
                "status": status,
                "told_at": 2e9,
                "attempt": 1,
            }
            data = json.dumps(fields | {"branch": f"controlroom/{owner}"})
            journal.execute("UPDATE records SET data = ? WHERE kind = 'task' AND key = ?", (data, id))


def test_commits_from_before_the_upgrade_keep_a_branch_and_come_up_for_review(shop, sandbox):
    shop.open()
    for name in "ab":
        shop.puppet(name)
        shop.sh(f"write old-{name} 1", name)
        sandbox.call("update_task", id=shop.add("coordinator"), status="cancelled")
    pid = sandbox.agent("b")["pid"]
    with shop.without_hub():
        as_release_one_left_it(shop, {"1": ("a", "completed"), "2": ("b", "in_progress")})
    shop.card("1", "old-a")
    assert [card["task"] for card in shop.decisions()] == ["1"]
    shop.complete("2", "write more 1")
    shop.card("2", "more, old-b")
    for name in "ab":
        shop.wait(shop.add(name), status="in_progress")
    assert [shop.files(shop.task(id)["branch"])[-2] for id in "12"] == ["old-a", "old-b"]
    shop.merge("1"), shop.merge("2")
    assert shop.files() == ["lines", "more", "old-a", "old-b", "other"]
    assert (sandbox.agent("b")["pid"], shop.decisions()) == (pid, [])
