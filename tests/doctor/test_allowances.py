"""The grants that `init` proposes."""

from controlroom.config import load

COMMITTING = ["Bash(git add *)", "Bash(git commit *)"]


def test_a_new_config_allows_the_tests_and_committing_in_a_worktree(sandbox):
    sandbox.run("git", "init", "-q")
    sandbox.write("package.json", {"scripts": {"test": "node --test"}})
    assert '+allow = ["Bash(npm test *)"' in sandbox.controlroom("init", "--yes").stdout
    config = load(sandbox.project)
    allowed = {name: entry.allow for name, entry in (config.agents | config.templates).items() if entry.allow}
    assert allowed == {"worker": ["Bash(npm test *)"], "builder": ["Bash(npm test *)", *COMMITTING]}


def test_a_config_with_checks_gets_rules_once_and_only_where_it_has_no_word_on_them(sandbox):
    sandbox.write(
        "controlroom.toml",
        '[checks]\nall = "ruff check && pytest -q"\npiped = "make | tee log"\n'
        "[templates.builder]  # mine\nworktree = true\n[templates.careful]\nallow = []\n",
    )
    sandbox.controlroom("init", "--yes")
    templates = load(sandbox.project).templates
    assert templates["builder"].allow == ["Bash(ruff check *)", "Bash(pytest -q *)", *COMMITTING]
    assert templates["careful"].allow == []
    assert "Nothing to change" in sandbox.controlroom("init").stdout
