"""Codex's approvals and questions in the decision queue."""

import json
import sys
from pathlib import Path

import pytest

from controlroom.drivers.codex import prompts, wire
from tests.drivers.team import toml
from tests.harness import tool, wait_for
from tests.harness.responses_api import escalated, script

WORKER = toml("agents.w", cli="codex")


def patch(*lines):
    text = "\n".join(["*** Begin Patch", *lines, "*** End Patch"])
    return script(f"text(await tools.apply_patch({json.dumps(text)}))")


def test_a_patch_a_tool_and_questions(sandbox, codex, team):
    outside, note = sandbox.write(sandbox.home / "outside.txt", "old\n"), sandbox.home / "note"
    server = [str(Path(__file__).with_name("notes_server.py")), str(note)]
    codex.configure(toml("mcp_servers.notes", command=sys.executable, args=server))
    codex.on("w", "edit", patch(f"*** Update File: {outside}", "@@", "-old", "+new"), "Edited")
    codex.on("w", "jot it", tool("mcp__notes__jot", text="remember"), "Noted")
    questions = [{"title": "Tabs or spaces?", "options": ["Tabs", "Spaces"]}]
    codex.on("w", "ask me", tool("functions.request_user_input_async", questions=questions), "Asked")
    options = [{"label": label, "description": label} for label in ("Now", "Later")]
    planning = [{"id": "when", "header": "When", "question": "When?", "options": options}]
    codex.on("w", "plan it", tool("message_user__request_user_input", questions=planning), "Planned")
    team.up(WORKER)

    request = team.send("w", "edit")
    decision = team.wait_decision()
    assert (str(outside) in decision["summary"], "\n-old\n+new" in decision["details"]) == (True, True)
    sandbox.call("decide", id=decision["id"], option="allow")
    team.wait_reply(request)
    assert outside.read_text() == "new\n"

    request = team.send("w", "jot it")
    decision = team.wait_decision()
    assert (decision["summary"], note.exists()) == ('notes.jot {"text": "remember"}', False)
    sandbox.call("decide", id=decision["id"], option="allow", always=True)
    team.wait_reply(request)
    note.unlink()
    team.wait_reply(team.send("w", "jot it"))
    assert note.read_text() == "remember"

    team.say("w", "ask me")
    decision = team.wait_decision()
    assert (decision["kind"], decision["options"]) == ("question", ["Tabs", "Spaces"])
    sandbox.wait_status("w", "idle")
    sandbox.controlroom("decide", decision["id"], "Spaces")
    answer = f"My answer to question 1 of decision {decision['id']}: option 2"
    items = sandbox.wait_for(lambda: codex.seen("w", answer))[0].body["input"]
    assert {item.get("role") for item in items if "Spaces" in json.dumps(item)} == {None, "assistant"}
    assert any("Option 2: Spaces" in json.dumps(item) for item in items)
    sandbox.wait_status("w", "idle")

    team.type_in(sandbox.pane("w"), "/plan")
    sandbox.pane("w").wait_for("Plan mode")
    team.type_in(sandbox.pane("w"), "plan it")
    decision = team.wait_decision()
    sandbox.wait_status("w", "waiting")
    sandbox.controlroom("decide", decision["id"], "Later")
    sandbox.wait_for(lambda: codex.seen("w", '"answers":["Later"]'))


def test_prompts_across_a_restart_of_the_hub(sandbox, codex, team):
    outside = sandbox.home / "outside.txt"
    steps = escalated("touch first"), escalated("touch second"), patch(f"*** Add File: {outside}", "+hello")
    codex.on("w", "work", *steps, "Worked")
    team.up(WORKER)
    request, pane = team.send("w", "work"), sandbox.pane("w")
    first = team.wait_decision()
    with team.without_hub():
        pass
    sandbox.wait_for(lambda: team.record("w")["details"])
    assert team.decisions() == [first]
    sandbox.controlroom("decide", first["id"], "allow")
    sandbox.wait_for(lambda: [d for d in team.decisions() if d["details"] == "touch second"])

    with team.without_hub():
        wait_for(lambda: "$ touch second" in pane.text())
        wait_for(lambda: (sandbox.project / "second").exists() or pane.keys("y"), every=1)
        wait_for(lambda: "outside.txt" in pane.text())
    (third,) = sandbox.wait_for(lambda: (open := team.decisions()) and "Edit" in open[0]["summary"] and open)
    assert "+hello" in third["details"]
    sandbox.controlroom("decide", third["id"], "allow")
    assert (team.wait_reply(request)["text"], outside.read_text()) == ("Worked", "hello\n")


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("/bin/bash -lc 'rm -r build'", "rm -r build"),
        ("./bash -lc 'ls'", "./bash -lc 'ls'"),
        ("/bin/bash -lc ls extra", "/bin/bash -lc ls extra"),
        ("echo 'unclosed", "echo 'unclosed"),
    ],
)
def test_only_the_system_shell_is_left_out(command, shown):
    assert wire.script_of(command) == shown


def test_a_command_shows_and_is_known_by_all_that_it_asks_for():
    def decision(**params):
        request = wire.Request.model_validate({"threadId": "t", "command": "make", "cwd": "/work", **params})
        return prompts.Prompt(0, prompts.COMMAND, request).decision(None, "/work")

    usual, elsewhere = decision(), decision(cwd="/etc")
    online = decision(additionalPermissions={"network": {"enabled": True}})
    assert (usual.details, elsewhere.details) == ("make", 'make\n# in "/etc"')
    assert "network" in online.details
    assert len({each.fingerprint for each in (usual, elsewhere, online)}) == 3
