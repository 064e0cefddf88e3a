"""A Claude Code that is not the one we know."""

import json


def test_another_version_is_a_detail_and_an_unknown_format_an_alert(team, sandbox):
    team.up()
    team.say("hello")
    team.says("ok")
    agent = team.record()
    file = sandbox.home / f".claude/sessions/{agent.pid}.json"
    team.wait_for(lambda: '"idle"' in file.read_text())
    entry = json.loads(file.read_text())

    sandbox.write(file, entry | {"version": "9.0.0", "status": "dreaming"})
    sandbox.wait_status("coordinator", "unknown")
    assert team.alerts() == ["format_changed"]

    sandbox.write(file, entry | {"version": "9.0.0"})
    team.idle()
    assert team.record().details["Claude Code"].startswith("9.0.0") and team.alerts() == []

    (transcript,) = sandbox.home.glob(".claude/projects/*/*.jsonl")
    with transcript.open("a") as rows:
        rows.write(json.dumps({"type": "assistant", "message": {"parts": ["new"]}}) + "\n")
    team.wait_for(lambda: team.alerts() == ["format_changed"])
    team.say("still there")
    team.wait_for(lambda: team.texts("chat") == ["hello", "ok", "still there", "ok"])
