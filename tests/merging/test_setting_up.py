"""The builder that a git project gets, and what `up` and `init` say for it."""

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
