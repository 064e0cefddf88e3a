"""`init` and `doctor` as a user runs them, and what the real CLI makes of the result."""

import json

from tests.harness import room

FLAT = {"hooks": {"PreToolUse": [{"matcher": "Bash", "type": "command", "command": "./guard.sh"}]}}


def findings(sandbox):
    return json.loads(sandbox.controlroom("doctor", "--json", check=False).stdout)["findings"]


def files(sandbox):
    return {path.name: path.read_bytes() for path in sandbox.project.iterdir() if path.is_file()}


def test_init_then_doctor_is_clean_in_an_empty_repository(sandbox):
    sandbox.run("git", "init")
    declined = sandbox.controlroom("init", input="n\n")
    assert "+[agents.coordinator]" in declined.stdout and "+@AGENTS.md" in declined.stdout
    assert "--yes" in sandbox.controlroom("init", check=False).stderr
    assert files(sandbox) == {}

    sandbox.controlroom("init", input="y\n")
    written = files(sandbox)
    assert sorted(written) == ["AGENTS.md", "CLAUDE.md", "controlroom.toml"]
    assert sandbox.controlroom("doctor").stdout == "No errors or warnings.\n"
    assert "Nothing to change" in sandbox.controlroom("init").stdout
    assert files(sandbox) == written


def test_init_then_doctor_is_clean_with_own_documents_and_every_agent_gets_the_rules(sandbox, model):
    sandbox.run("git", "init")
    sandbox.write("CLAUDE.md", "\ufeff# Bestellungen\r\n\r\nDie Datenbank heißt prod-7.\r\n")
    sandbox.write("AGENTS.md", "# Regeln\n\nNiemals auf main pushen.\n")
    sandbox.write("agents/wiki/CLAUDE.md", "# Wiki\n\nJede Aussage braucht eine Quelle.\n")
    before = files(sandbox)
    assert "wiki inherits CLAUDE.md, AGENTS.md" in sandbox.controlroom("init", "--yes").stdout
    assert all(files(sandbox)[name].startswith(text) for name, text in before.items())
    assert {path.name: path.read_bytes() for path in (sandbox.state / "backups").rglob("*.md")} == before
    assert [each["code"] for each in findings(sandbox)] == ["inherited_instructions"]

    model.on("coordinator", "Los", room("send_message", to="wiki", text="Bitte anfangen"), "Gesendet")
    sandbox.up()
    sandbox.call("say", text="Los", to="coordinator")
    for agent, news in [("coordinator", "Los"), ("wiki", "Bitte anfangen")]:
        request = sandbox.wait_for(lambda: model.seen(agent, news))[0]  # noqa: B023
        assert "Niemals auf main pushen" in request.everything and "## Handoffs" in request.everything


def test_a_mended_settings_file_makes_the_real_cli_fire_the_hook(sandbox, model):
    sandbox.run("git", "init")
    fired = sandbox.project / "fired"
    sandbox.write("start.sh", "#!/bin/sh\ntouch fired\n")
    sandbox.write("guard.sh", "#!/bin/sh\n")
    start = {"type": "command", "command": f"{sandbox.project}/start.sh"}
    before = "\ufeff" + json.dumps({"hooks": FLAT["hooks"] | {"SessionStart": [start]}}, indent=4)
    settings = sandbox.write(".claude/settings.json", before.replace("\n", "\r\n"))
    sandbox.run("claude", "-p", "hello")
    assert not fired.exists()

    shown = sandbox.controlroom("doctor", "--fix", input="n\n", check=False)
    assert shown.returncode == 1 and "chmod +x start.sh" in shown.stdout and "old flat format" in shown.stdout
    assert settings.read_text(encoding="utf-8") == before
    mended = sandbox.controlroom("doctor", "--fix", "--yes", "--json")
    assert [each["severity"] for each in json.loads(mended.stdout)["findings"]] == ["info"]
    assert [path.read_text(encoding="utf-8") for path in sandbox.state.rglob("settings.json")] == [before]
    assert not fired.exists()

    sandbox.run("claude", "-p", "hello")
    assert fired.exists()


def test_the_screen_gets_the_same_findings_as_the_command(sandbox):
    sandbox.run("git", "init")
    sandbox.write(".claude/settings.json", FLAT)
    found = findings(sandbox)
    assert {"hook_shape", "hook_missing"} <= {each["code"] for each in found}
    assert all(each.keys() >= {"code", "severity", "file", "message", "fix"} for each in found)
    assert sandbox.call("doctor") == {"findings": found}


def test_fix_says_where_it_writes_and_goes_on_past_files_that_it_cannot_change(sandbox):
    sandbox.run("git", "init")
    flat = {"hooks": {"Stop": ["true"]}}
    sandbox.write(sandbox.home / ".claude/settings.json", flat).chmod(0o444)
    sandbox.write("AGENTS.md", "- Rules")
    (sandbox.project / "CLAUDE.md").write_bytes("café".encode("cp1252"))
    below = sandbox.write(".claude/settings.json", flat).parent
    said = sandbox.controlroom("doctor", "--fix", "--yes", cwd=below, check=False).stdout
    for part in ("read-only", "not UTF-8", f"In {sandbox.project}:", "Wrote .claude/settings.json."):
        assert part in said


def test_text_from_a_file_is_no_terminal_escape(sandbox):
    sandbox.run("git", "init")
    sandbox.write(".claude/settings.json", {"hooks": {"Stop": ["./\x1b]0\x07.sh"]}})
    said = sandbox.controlroom("doctor", "--fix", "--yes", check=False).stdout
    assert "\x1b" not in said and "\\x1b]0\\x07.sh" in said


def test_up_stops_before_anything_starts(sandbox):
    sandbox.write("controlroom.toml", '[agents.wiki]\ndir = "wiki"')
    refused = sandbox.controlroom("up", "--detach", check=False)
    assert refused.returncode and refused.stderr.count("\n") == 1 and "does not exist" in refused.stderr
    assert sandbox.tmux("list-panes", "-a", check=False) == ""
