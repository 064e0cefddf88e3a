"""Settings that Claude Code rejects, and those that cut its agents off from the room."""

import json

import pytest

SHARED, LOCAL = ".claude/settings.json", ".claude/settings.local.json"
OURS, OTHER = {"serverName": "controlroom"}, {"serverName": "notes"}


def files_below(folder):
    return {
        path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and ".npm" not in path.parts
    }


def test_what_the_cli_rejects_is_found_in_every_layer(site):
    site.asks_cli = True
    inline = json.dumps(["--settings", '{"model": 3}'])
    config = site.write("controlroom.toml", f'[agents.wiki]\ndir = "wiki"\nargs = {inline}')
    wanted = {
        site.write(
            site.home / SHARED, {"permissions": {"defaultMode": "acceptAll"}}
        ): "permissions.defaultMode",
        site.write(SHARED, '\ufeff{\r\n"sandbox": true}'): "sandbox",
        site.write(LOCAL, {"statusLine": {"command": "date"}}): "statusLine.type",
        site.write(f"wiki/{SHARED}", {"permissions": {"allow": "Bash"}}): "permissions.allow",
        config: "model",
    }
    before = files_below(site.root)
    found = site.findings("settings_invalid")
    assert {each.file: each.message.partition(":")[0] for each in found} == {
        file: f"Claude Code rejects {key}" for file, key in wanted.items()
    }
    assert {each.severity for each in found} == {"error"}
    after = files_below(site.root)
    assert after == before


def test_settings_that_the_cli_takes_raise_no_alarm_and_nothing_in_them_is_run(site):
    site.asks_cli = True
    touch = f"touch {site.root}/ran"
    command = {"type": "command", "command": touch}
    settings = {
        "apiKeyHelper": touch,
        "statusLine": command,
        "hooks": {"SessionStart": [{"hooks": [command]}]},
    }
    for file in (site.home / SHARED, LOCAL):
        site.write(file, settings | {"someNewKey": [], "env": {"A": 1}})
    assert site.alarms() == []
    assert not (site.root / "ran").exists()


def test_a_cli_that_gives_no_report_is_not_taken_for_approval(site):
    site.asks_cli = True
    site.only_programs("tmux", claude="Unknown command")
    site.write(SHARED, {"sandbox": True})
    assert "were not checked" in site.one("settings_invalid").message


def test_a_specialists_folder_is_checked_before_init(site):
    site.write("agents/wiki/CLAUDE.md", "Keep the wiki")
    file = site.hook("./gone.sh", f"agents/wiki/{SHARED}")
    assert site.one("hook_missing").file == file


def test_hooks_that_are_turned_off(site):
    user = site.write(site.home / SHARED, {"disableAllHooks": True})
    assert (site.alarms(), site.one("hooks_disabled").file) == (["hooks_disabled"], user)
    assert "disableAllHooks" in site.preflight()[0]
    site.write(LOCAL, {"disableAllHooks": False, "allowManagedHooksOnly": True})
    assert site.alarms() == []
    managed = site.write(site.managed / "managed-settings.json", {"allowManagedHooksOnly": True})
    assert site.one("hooks_disabled").file == managed


@pytest.mark.parametrize(
    ("user", "shared", "blocked"),
    [
        ({}, {"allowedMcpServers": [OTHER]}, True),
        ({"allowedMcpServers": []}, {}, True),
        ({"allowedMcpServers": [OURS]}, {"allowedMcpServers": [OTHER]}, False),
        ({}, {"allowedMcpServers": [OURS, {"serverCommand": ["notes"]}]}, True),
        ({}, {"deniedMcpServers": [OURS]}, True),
        ({}, {"deniedMcpServers": [OTHER]}, False),
    ],
)
def test_lists_of_mcp_servers(site, user, shared, blocked):
    site.write(site.home / SHARED, user)
    site.write(SHARED, shared)
    assert site.alarms() == (["tools_blocked"] if blocked else [])


def test_a_room_without_claude_code_is_not_cut_off(site):
    site.write("controlroom.toml", '[agents.coordinator]\ncli = "codex"\n[templates.worker]\ncli = "codex"')
    site.init()
    site.write(SHARED, {"disableAllHooks": True, "allowedMcpServers": []})
    assert site.alarms() == []
