"""Native teams: from files that stand for the CLI's, and from the real CLI."""

import json
import os
import signal
from pathlib import Path

import pytest

from controlroom import doctor
from controlroom.drivers.claude.checks.flags import TASK_TOOLS, TEAMS
from controlroom.drivers.claude.teams import panes
from tests.harness import tool

SAMPLES = Path(__file__).parents[3] / "shared/samples/teams"
LETTER = {"from": "ann", "text": "Done", "timestamp": "2027-01-02T16:39:19.122Z", "read": False}
STARTED = 2_000_000_000_000
SKILLED = "---\nname: wiki\ndescription: Keeps the wiki\nskills: cite\n---\nKeep it."


def team(site, *, joined=STARTED + 1, live=True, cwd=None):
    """An old-style team with one in-process teammate, led by this very process."""
    lead = {"name": "team-lead", "agentId": "team-lead@t", "cwd": str(cwd or site.project)}
    mate = {"name": "ann", "agentType": "wiki", "backendType": "in-process", "joinedAt": joined}
    folder = site.home / ".claude/teams/t"
    site.write(folder / "config.json", {"leadSessionId": "s1", "members": [lead, mate]})
    if live:
        session = {"pid": os.getpid(), "sessionId": "s1", "cwd": lead["cwd"], "startedAt": STARTED}
        site.write(site.home / f".claude/sessions/{os.getpid()}.json", session)
    return folder


def test_a_healthy_team(site):
    folder = team(site)
    site.write(folder / "inboxes/ann.json", [LETTER, LETTER | {"read": True}])
    site.write(folder / "inboxes/left.json", [])
    site.write(folder / "inboxes/ann.json.tmp.1f", "[")
    (folder / "inboxes/ann.json.lock").mkdir()
    site.write(".claude/teams/review.md", "A prompt that asks for a team")
    assert [each.code for each in site.findings()] == ["teams_disabled"]


def test_members_from_before_a_resume(site):
    team(site, joined=STARTED - 1)
    assert site.alarms() == ["team_not_formed"]
    assert "ann" in site.one("team_not_formed").message


def test_what_an_ended_lead_left_is_no_alarm(site):
    team(site, live=False)
    site.write(".claude/agents/wiki.md", SKILLED)
    assert site.alarms() == []
    assert site.one("team_not_formed").severity == "info"


def test_another_projects_team_is_not_looked_at(site):
    site.write(team(site, joined=1, cwd=site.root / "other") / "inboxes/ann.json", "{")
    assert site.alarms() == []


def test_a_definition_in_use_as_a_teammate_is_a_warning(site):
    team(site)
    site.write(".claude/agents/wiki.md", SKILLED)
    assert site.alarms() == ["agent_fields_ignored"]


def test_a_lead_that_only_prints(site):
    site.write("controlroom.toml", '[agents.coordinator]\nteams = true\nargs = ["-p"]')
    assert site.one("team_not_formed").severity == "error"


@pytest.mark.parametrize("file", ["teams/review/config.json", "teams/teams.json", "teams.json"])
def test_a_team_file_in_the_project(site, file):
    path = site.write(f".claude/{file}", {"members": []})
    assert (site.alarms(), site.one("project_team_config").file) == (["project_team_config"], path)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("[{", "not valid JSON"),
        (LETTER, "not a list"),
        ([LETTER, LETTER | {"text": {"type": "note"}}], "entry 2: text"),
        ([{"from": "ann", "text": "Hi"}], "neither"),
    ],
)
def test_a_broken_inbox(site, content, said):
    inbox = site.write(team(site) / "inboxes/ann.json", content)
    assert site.one("mailbox").file == inbox and said in site.one("mailbox").message


@pytest.mark.parametrize("path", ["inboxes", "inboxes/ann.json"])
def test_an_inbox_that_cannot_be_written(site, path):
    folder = team(site)
    site.write(folder / "inboxes/ann.json", [])
    (folder / path).chmod(0o555)
    assert (site.one("mailbox").file, site.one("mailbox").severity) == (folder / path, "error")
    (folder / path).chmod(0o755)


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="needs team files collected from public repositories")
def test_teams_from_the_wild_raise_no_alarm(site):
    configs = sorted(SAMPLES.glob("*/**/teams/*/config.json"))
    for number, config in enumerate(configs):
        data, folder = json.loads(config.read_bytes()), site.home / f".claude/teams/t{number}"
        members = [member | {"cwd": str(site.project)} for member in data["members"]]
        site.write(folder / "config.json", data | {"members": members})
        for inbox in config.parent.glob("inboxes/*.json"):
            site.write(folder / "inboxes" / inbox.name, inbox.read_text(encoding="utf-8"))
    assert site.findings("team_not_formed") and site.alarms() == []


def real_findings(sandbox):
    return [(each.severity, each.message) for each in doctor.examine(sandbox.project, sandbox.env)]


def spawn(**more):
    return tool("Agent", description="Work", prompt="Work", **more)


def test_a_real_lead_with_subagents_then_a_teammate_that_dies(sandbox, model):
    sandbox.env |= {TEAMS: "1", TASK_TOOLS: "1"}
    sandbox.write(".claude/agents/wiki.md", SKILLED.replace("skills: cite", "mcpServers: [notes]"))
    model.on("lead", "alone", spawn(), "Asked one")
    model.on("lead", "together", spawn(name="bob", subagent_type="wiki"), "Spawned bob")
    pane = sandbox.open("claude", "alone", "--name", "lead", "--teammate-mode", "tmux")
    pane.wait_for("Asked one")
    found = real_findings(sandbox)
    assert {severity for severity, _ in found} == {"info"} and "only subagents" in str(found)

    pane.type("together")
    pane.wait_for("❯\xa0together")
    pane.keys("Enter")
    (bob,) = sandbox.wait_for(lambda: [p for p in sandbox.processes() if p.pid in teammate_pids(sandbox)])
    sandbox.wait_for(lambda: list((sandbox.home / ".claude/teams").glob("*/inboxes/team-lead.json")))
    # In a pane, a teammate does get its servers.
    assert [severity for severity, _ in real_findings(sandbox)] == ["info"]

    bob.send_signal(signal.SIGKILL)
    sandbox.wait_for(
        lambda: "still lists bob, which no longer runs" in str(real_findings(sandbox)), every=0.2
    )


def teammate_pids(sandbox):
    return [process.pid for process, _ in panes.teammate_processes(sandbox.home / ".claude").values()]


def test_a_real_lead_that_is_not_interactive(sandbox, model):
    sandbox.env |= {TEAMS: "1", TASK_TOOLS: "1"}
    wait = {"type": "command", "command": "touch stopping; sleep 60"}
    sandbox.write(".claude/settings.json", {"hooks": {"Stop": [{"hooks": [wait]}]}})
    model.on("lead", "together", spawn(name="bob"), "Spawned bob")
    sandbox.open("claude", "-p", "together", "--name", "lead")
    sandbox.wait_for((sandbox.project / "stopping").exists)
    ((severity, message),) = sandbox.wait_for(lambda: [f for f in real_findings(sandbox) if "bob" in f[1]])
    assert severity == "warning" and "non-interactive" in message
