"""The definitions in .claude/agents."""

import pytest

FILE = ".claude/agents/wiki.md"


def definition(fields="", body="You keep the wiki."):
    return f"---\nname: wiki\ndescription: Use when: facts are needed\n{fields}\n---\n\n{body}\n"


def commit(site, path, text):
    site.write(path, text)
    site.git("add", ".")
    site.git("commit", "-m", "Change")


@pytest.mark.parametrize("dress", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
@pytest.mark.parametrize(
    "fields",
    [
        "skills:\n  - cite\n  - lint\nmcpServers:\n  - notes",
        "skills:\n- cite\n- lint\n\n# why\nmcpServers:\n\n- notes",
        "skills: [cite, lint]\nmcpServers: [\n  notes\n]",
        'skills: cite, lint  # two\n"mcpServers" : notes\nhooks: {}',
    ],
)
def test_ignored_fields_however_they_are_written(site, dress, fields):
    file = site.write(FILE, dress(definition(fields)))
    finding = site.one("agent_fields_ignored")
    assert (finding.severity, finding.file) == ("info", file)
    assert finding.message == "As an in-process teammate, wiki would not get its skills, mcpServers"


@pytest.mark.parametrize(
    "text",
    [
        definition("tools: Read, Grep\nmodel: sonnet"),
        definition("skills: []\nhooks:\nmcpServers: ~  # none"),
        definition("notes: |\n  skills: many"),
        definition("# skills: cite", body="---\nskills: cite\n---"),
        "# Notes\nskills: cite",
    ],
)
def test_a_definition_without_such_fields(site, text):
    site.write(FILE, text)
    assert site.findings("agent_fields_ignored") == []


def test_the_users_definitions_are_covered(site):
    file = site.write(site.home / ".claude/agents/review/wiki.md", definition("skills: cite"))
    assert site.one("agent_fields_ignored").file == file


@pytest.mark.parametrize(
    ("config", "folder", "body"),
    [
        ('[agents.wiki]\ndir = "docs/kb"', "docs/kb", ""),
        ("", "agents/wiki", ""),
        ("", "teams/kb", "Follow `teams/kb/CLAUDE.md`."),
    ],
)
def test_drift_is_read_from_history(site, config, folder, body):
    site.git("init")
    site.write("controlroom.toml", config)
    site.write(f"{folder}/CLAUDE.md", "One")
    commit(site, FILE, definition(body=body))
    commit(site, "README.md", "Not the specialist")
    assert site.findings("agent_drift") == []

    commit(site, f"{folder}/CLAUDE.md", "Two")
    finding = site.one("agent_drift")
    assert finding.severity == "info" and f"{folder}/CLAUDE.md has changed in 1 commit " in finding.message

    site.write(FILE, definition(body=f"{body} Two"))
    assert site.findings("agent_drift") == []
    commit(site, "README.md", "With the definition")
    assert site.findings("agent_drift") == []


def test_without_history_there_is_no_drift(site):
    site.write("agents/wiki/CLAUDE.md", "One")
    site.write(FILE, definition())
    assert site.findings("agent_drift") == []
