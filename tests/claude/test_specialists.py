"""An agent with a folder of its own must be itself."""

import json

import pytest

from controlroom.drivers.specialists import is_identity
from tests.claude.team import ALONE, Team
from tests.harness import Sandbox, tool

WIKI = ALONE + '[agents.wiki]\ndir = "agents/wiki"\ndescription = "Keeps the wiki"\n'


@pytest.fixture
def team():
    with Sandbox("订单 [v2] (new)") as sandbox:
        yield Team(sandbox)


def checked(team, name):
    """An agent's details, once they hold what its first turn shows."""
    return team.wait_for(lambda: "Skills" in (details := team.record(name).details) and details)


def test_it_has_its_own_identity_and_the_shared_rules_but_not_its_leads(team):
    write, model = team.sandbox.write, team.model
    write("CLAUDE.md", "You are the lead. MARK-LEAD\n\n@AGENTS.md")
    write("AGENTS.md", "MARK-SHARED")
    write("CLAUDE.local.md", "Project state: the coordinator merged 3. MARK-STATE\n\n@docs/style.md")
    write("docs/style.md", "MARK-STYLE")
    write(".claude/rules/tests.md", "MARK-RULE")
    write("agents/wiki/CLAUDE.md", "MARK-WIKI")
    write("agents/wiki/.claude/skills/cite/SKILL.md", "---\ndescription: Cites\n---\nCite it.")
    write("agents/wiki/.claude/commands/page/new.md", "Make a page.")
    write("agents/docs/AGENTS.md", "MARK-DOCS")
    model.on("coordinator", "shortcut", tool("Agent", name="Wiki", description="job", prompt="pretend"))
    team.up(WIKI + '[agents.docs]\ndir = "agents/docs"\n')

    team.say("shortcut")
    assert "MARK-LEAD" in team.hears("coordinator", "wiki is a specialist").everything
    assert not model.seen("coordinator/sub")

    for name, own in (("wiki", "WIKI"), ("docs", "DOCS")):
        team.say("who are you", to=name)
        given = team.hears(name, "who are you").everything
        counts = {
            mark: given.count(f"MARK-{mark}") for mark in (own, "SHARED", "STATE", "STYLE", "RULE", "LEAD")
        }
        assert counts == {own: 1, "SHARED": 1, "STATE": 1, "STYLE": 1, "RULE": 1, "LEAD": 0}
    details = checked(team, "wiki")
    assert (details["Context check"], details["Left out"]) == ("passed", "../../CLAUDE.md")
    assert {"CLAUDE.md", "../../AGENTS.md"} <= set(details["Instructions"].split(", "))
    assert details["Skills"].startswith("cite, page:new and ")
    assert team.alerts() == []


def test_the_config_says_what_to_exclude_and_a_wrong_context_names_its_cause(team):
    write = team.sandbox.write
    write("CLAUDE.md", "You are the lead. MARK-LEAD")
    write("agents/CLAUDE.md", "MARK-MIDDLE")
    write("agents/wiki/CLAUDE.md", "MARK-WIKI")
    write("agents/wiki/.claude/settings.json", {"claudeMdExcludes": ["**/wiki/CLAUDE.md"]})
    write("agents/mute/CLAUDE.md", "MARK-MUTE")
    args = json.dumps(["--settings", json.dumps({"disableAllHooks": True})])
    mute = f'[agents.mute]\ndir = "agents/mute"\nargs = {args}\n'
    team.up(WIKI + 'exclude_instructions = ["agents/CLAUDE.md"]\n' + mute)

    for name in ("wiki", "mute"):
        team.say("who are you", to=name)
    given = team.hears("wiki", "who are you").everything
    assert "MARK-LEAD" in given and "MARK-MIDDLE" not in given

    def causes():
        alerts = team.sandbox.status()["alerts"]
        found = {each["agent"]: each["message"] for each in alerts if each["code"] == "wrong_context"}
        return len(found) == 2 and found

    found = team.wait_for(causes)
    assert "did not load its CLAUDE.md" in found["wiki"] and "hooks do not run" in found["mute"]
    team.idle("mute")
    assert [each["state"] for each in team.log() if each["from"] == "user"] == ["read", "read"]


@pytest.mark.parametrize(
    ("text", "identity"),
    [
        ("You are the lead.", True),
        ("Your name is Ada", True),
        ("你是协调者", True),
        ("If you are a new contributor, run make.", False),
        ("Add your name to AUTHORS.", False),
        ("提交前检查你是否运行了测试", False),
    ],
)
def test_project_rules_are_not_taken_for_an_identity(tmp_path, text, identity):
    (tmp_path / "CLAUDE.md").write_text(f"# Notes\n\nRead all of this.\n{text}", encoding="utf-8")
    assert is_identity(tmp_path / "CLAUDE.md") == identity
