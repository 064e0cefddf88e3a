"""The switches for Agent Teams, through every layer of settings."""

import json

import pytest

from controlroom.drivers.claude.checks.flags import SHARED_TASKS, TASK_TOOLS, TEAMS

BOTH = {TEAMS: "1", TASK_TOOLS: "1"}
NEEDS_TEAMS = "[agents.coordinator]\nteams = true\n"


def layer_files(site):
    return {
        "user": site.home / ".claude/settings.json",
        "project": site.project / ".claude/settings.json",
        "local": site.project / ".claude/settings.local.json",
        "managed": site.managed / "managed-settings.json",
    }


def test_each_layer_wins_over_those_before_it(site):
    site.env |= BOTH
    assert site.findings() == []
    for scope, file in layer_files(site).items():
        site.write(file, {"env": {TEAMS: "0"}})
        finding = site.one("teams_disabled")
        assert finding.file == file and f"in {scope} settings" in finding.message
        assert finding.severity != "error"
        site.write(file, {"env": {TEAMS: "1"}})
        assert site.findings() == []


@pytest.mark.parametrize(
    ("value", "on"), [("TRUE", True), ("yes", True), (1, True), (True, True), ("2", False), ("", False)]
)
def test_values_count_as_in_the_cli(site, value, on):
    site.write(".claude/settings.json", {"env": {TEAMS: value, TASK_TOOLS: "1"}})
    assert bool(site.findings("teams_disabled")) != on


def test_teams_that_nobody_asked_for_are_no_alarm(site):
    assert site.one("teams_disabled").severity == "info"
    assert site.fix() == []


def test_only_managed_settings_beat_teams_in_the_config(site):
    site.write("controlroom.toml", NEEDS_TEAMS)
    site.init()
    site.write(".claude/settings.local.json", {"env": {TEAMS: "0", TASK_TOOLS: "0"}})
    assert site.alarms() == []
    file = site.write(site.managed / "managed-settings.d/50-ai.json", {"env": {TEAMS: "0"}})
    finding = site.findings("teams_disabled")[0]
    assert (finding.severity, finding.file, site.fix()) == ("error", file, [])
    assert "managed settings" in site.preflight()[0]


def test_an_overruled_flag_is_mended_for_this_project_only(site):
    site.env[TEAMS] = "1"
    user = site.write(site.home / ".claude/settings.json", {"env": {TEAMS: "0"}})
    assert "wins over the shell" in site.one("teams_disabled").message
    assert site.fix() == ["settings.local.json"]
    assert json.loads(site.read(".claude/settings.local.json")) == {"env": BOTH}
    assert (json.loads(user.read_text()), site.findings()) == ({"env": {TEAMS: "0"}}, [])


def test_a_project_may_opt_out_of_the_users_default(site):
    site.write(site.home / ".claude/settings.json", {"env": BOTH})
    site.write(".claude/settings.json", {"env": {TEAMS: "0"}})
    assert "wins over user settings" in site.one("teams_disabled").message
    assert (site.alarms(), site.fix()) == ([], [])


def test_teams_without_task_tools(site):
    site.write(".claude/settings.json", {"env": {TEAMS: "1"}})
    assert site.alarms() == ["task_tools_disabled"]
    site.fix()
    assert site.findings() == []
    site.env[SHARED_TASKS] = "false"
    assert SHARED_TASKS in site.one("task_tools_disabled").message


def test_older_models_have_the_task_tools_anyway(site):
    site.write(".claude/settings.json", {"env": {TEAMS: "1"}, "model": "claude-sonnet-4-5"})
    assert site.findings() == []


def test_the_settings_option_of_an_agent_counts(site):
    site.write("controlroom.toml", NEEDS_TEAMS + 'args = ["--settings=lead.json"]')
    assert "no such file" in site.one("settings_invalid").message
    site.write(".claude/settings.local.json", {"env": {SHARED_TASKS: "1"}})
    file = site.write("lead.json", {"env": {SHARED_TASKS: "0"}})
    finding = site.one("task_tools_disabled")
    assert (finding.severity, finding.file) == ("error", file)


@pytest.mark.parametrize(
    ("mode", "env", "works"),
    [
        ("auto", {"TERM_PROGRAM": "vscode"}, True),
        ("in-process", {}, True),
        ("tmux", {}, True),
        ("tmux", {"TERM_PROGRAM": "vscode", "TMUX": "socket,1,0"}, True),
        ("tmux", {"TERM_PROGRAM": "vscode"}, False),
        ("iterm2", {}, False),
        ("split", {}, False),
    ],
)
def test_split_panes(site, mode, env, works):
    site.env |= BOTH | env
    site.write(".claude/settings.json", {"teammateMode": mode})
    assert site.alarms() == ([] if works else ["teammate_mode"])


def test_split_panes_need_tmux_or_iterm(site):
    site.env |= BOTH
    site.only_programs("claude", it2="")
    site.write(".claude/settings.json", {"teammateMode": "tmux"})
    assert "tmux is not on PATH" in site.one("teammate_mode").message
    site.env["TERM_PROGRAM"] = "iTerm.app"
    assert site.findings("teammate_mode") == []
