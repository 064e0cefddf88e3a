"""An agent with a folder of its own must be itself."""

import json
import os
from pathlib import Path
from unittest import mock

import pytest

from controlroom.drivers import specialists
from controlroom.drivers.claude import identity
from controlroom.model.records import Agent
from controlroom.model.room import Room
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
    exclusion = 'exclude_instructions = ["CLAUDE.md"]\n'
    team.up(WIKI + exclusion + '[agents.docs]\ndir = "agents/docs"\n' + exclusion)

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
    assert "MARK-LEAD" in team.hears("mute", "who are you").everything

    def causes():
        alerts = team.sandbox.status()["alerts"]
        found = {each["agent"]: each["message"] for each in alerts if each["code"] == "wrong_context"}
        return len(found) == 2 and found

    found = team.wait_for(causes)
    assert "did not load its CLAUDE.md" in found["wiki"] and "hooks do not run" in found["mute"]
    team.idle("mute")
    assert [each["state"] for each in team.log() if each["from"] == "user"] == ["read", "read"]


def lay_out(project, files):
    for name, text in files.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text, encoding="utf-8")


def specialist(project, folder, excluded=None):
    """The feed and launch of an agent in that folder."""
    feed = mock.Mock(agent=Agent(name="wiki", specialist=True, cwd=str(folder)))
    feed.port.project, feed.port.room = project, Room([feed.agent])
    return feed, mock.Mock(cwd=str(folder), env={}, exclude_instructions=excluded)


@pytest.mark.parametrize("text", ["# Lead scoring", "You are the lead.", "你是协调者"])
def test_no_file_is_left_out_for_its_wording(tmp_path, text):
    lay_out(tmp_path, {"CLAUDE.md": text, "wiki/CLAUDE.md": "Keep the wiki"})
    assert identity.expect(*specialist(tmp_path, tmp_path / "wiki")).excluded == []
    assert identity.inherited(tmp_path / "wiki", [], tmp_path / "home") == [tmp_path / "CLAUDE.md"]


def test_the_list_of_what_it_inherits(tmp_path):
    def inherited(*excluded):
        files = identity.inherited(
            tmp_path / "wiki", [f"{tmp_path}/{each}" for each in excluded], Path("/none")
        )
        return [str(file.relative_to(tmp_path)) for file in files]

    lay_out(tmp_path, {"AGENTS.md": "Shared", "wiki/AGENTS.md": "Own"})
    assert inherited() == ["AGENTS.md"]
    lay_out(tmp_path, {"CLAUDE.md": "@soul.md", "soul.md": "Lead", ".claude/rules/a.md": "Rule"})
    assert inherited() == ["CLAUDE.md", "soul.md", ".claude/rules/a.md"]
    assert inherited("CLAUDE.md", "so*.md") == ["AGENTS.md", ".claude/rules/a.md"]


def test_on_a_disk_that_ignores_case_any_spelling_names_the_same_file(tmp_path, monkeypatch):
    project = tmp_path / "Orders"
    lay_out(project, {"CLAUDE.md": "Lead", "AGENTS.md": "Shared", "wiki/CLAUDE.md": "Own"})
    typed = tmp_path / "orders"
    feed, launch = specialist(typed, typed / "Wiki", [str(typed / "claude.md")])
    assert specialists.as_on_disk(typed) == typed

    on_disk = {str(path).lower() for path in (*project.parents, project, *project.rglob("*"))}
    monkeypatch.setattr(os.path, "lexists", lambda path: str(path).lower() in on_disk)
    wanted = identity.expect(feed, launch)
    assert (wanted.excluded, wanted.carried) == ([str(project / "CLAUDE.md")], [str(project / "AGENTS.md")])
    seen = specialists.Context(cwd=str(project / "wiki"), instructions=[str(project / "wiki/CLAUDE.md")])
    specialists.check(feed, wanted, seen)
    feed.detail.assert_called_with("Context check", "passed")
