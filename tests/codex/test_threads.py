"""What happens in a running Codex: sub-agents, background commands, compaction and new conversations."""

import threading

import pytest

from controlroom.drivers.codex import screen
from controlroom.errors import Refused
from controlroom.host import tmux
from tests.drivers.team import is_alive, toml
from tests.harness import ApiError, Stream, tool
from tests.harness.messages_api import CONTEXT_TOKENS
from tests.harness.responses_api import escalated, shell

WORKER = toml("agents.w", cli="codex")
ROLE = "You are w,"


def test_it_is_not_idle_while_a_subagent_or_a_command_runs(sandbox, codex, team):
    gate = threading.Event()
    spawn = tool("collaboration.spawn_agent", task_name="helper", fork_turns="none", message="help out")
    codex.on("w", "delegate", spawn, "Delegated")
    codex.on("w/sub", "help out", escalated("touch helped"), Stream("Nearly", gate))
    wait = shell("until test -e finish; do sleep 0.05; done", yield_time_ms=250)
    codex.on("w", "start the job", wait, "Started")
    codex.on("w", "serve", shell("sleep 1234", yield_time_ms=250), "Serving")
    team.up(WORKER)

    request = team.send("w", "delegate")
    decision = team.wait_decision()
    assert sandbox.call("inspect", table="decision", key=decision["id"])["via"] == "helper"
    assert sandbox.wait_status("w.helper", "waiting")["reports_to"] == "w"
    sandbox.controlroom("decide", decision["id"], "allow")
    sandbox.wait_for(lambda: sandbox.agent("w")["why"] == "1 sub-agent")
    with team.without_hub():
        pass
    assert (sandbox.agent("w")["status"], team.state(request)) == ("working", "read")
    gate.set()
    assert team.wait_reply(request)["text"] == "Delegated"
    assert (sandbox.agent("w.helper"), (sandbox.project / "helped").exists()) == ({}, True)

    request = team.send("w", "start the job")
    sandbox.wait_for(lambda: sandbox.agent("w")["why"] == "1 background command")
    with pytest.raises(Refused, match="working"):
        sandbox.call("stop", agent="w")
    sandbox.write("finish", "")
    sandbox.wait_status("w", "idle")
    team.wait_reply(request)

    team.send("w", "serve")
    sandbox.wait_for(lambda: sandbox.agent("w")["why"] == "1 background command")
    sandbox.call("interrupt", agent="w")
    sandbox.wait_status("w", "idle")
    team.send("w", "serve")
    sandbox.wait_for(lambda: sandbox.agent("w")["why"] == "1 background command")
    team.wait_read(team.send("w", "mail still arrives"))
    processes = team.processes("w")
    sandbox.call("stop", agent="w", force=True)
    assert not any(map(is_alive, processes))


def test_the_brief_survives_compaction_a_new_conversation_and_a_change(sandbox, codex, team):
    team.up(WORKER)
    team.wait_reply(team.send("w", "first words"))
    sandbox.wait_status("w", "idle")
    record = team.record("w")
    assert (record["tokens_used"], record["version"]) == (CONTEXT_TOKENS, "0.177.4")
    assert record["context_window"] > CONTEXT_TOKENS

    sandbox.call("compact", agent="w")
    team.wait_said("w", "Context compacted")
    team.wait_reply(team.send("w", "after compaction"))
    assert codex.seen("w", "after compaction")[0].system.count(ROLE) == 1

    pane = sandbox.pane("w")
    ours = tmux.Pane(sandbox.tmux_socket, pane.id)
    sandbox.wait_for(lambda: not screen.has_draft(ours))
    pane.type("half a thought")
    sandbox.wait_for(lambda: screen.has_draft(ours))
    team.wait_reply(team.say("w", "!touch typed") and team.send("w", "/quit"))
    assert "half a thought" in pane.text()
    assert not (sandbox.project / "typed").exists()
    pane.keys("C-u")

    sandbox.wait_status("w", "idle")
    team.type_in(sandbox.pane("w"), "/new")
    sandbox.wait_for(lambda: team.record("w")["session"] != record["session"])
    team.wait_reply(team.send("w", "new words"))
    request = codex.seen("w", "new words")[0]
    assert (request.system.count(ROLE), "first words" in request.everything) == (1, False)

    team.type_in(sandbox.pane("w"), "/quit")
    sandbox.wait_status("w", "stopped")
    team.up(toml("agents.w", cli="codex", description="Keeps the ledger"))
    assert team.start("w")["context_tokens"] == CONTEXT_TOKENS
    team.wait_reply(team.send("w", "last words"))
    request = codex.seen("w", "last words")[0]
    assert ("Keeps the ledger" in request.system, "new words" in request.everything) == (True, True)
    sandbox.wait_status("w", "idle")
    sandbox.call("compact", agent="w")
    sandbox.wait_for(lambda: [e["text"] for e in team.entries("w")].count("Context compacted") == 2)
    team.wait_reply(team.send("w", "once more"))
    assert codex.seen("w", "once more")[0].system.count("Keeps the ledger") == 1
    assert team.alerts() == {}


def test_retries_show_before_the_turn_has_failed(sandbox, codex, team):
    patient = codex.config.read_text().replace("stream_max_retries = 0", "stream_max_retries = 20")
    codex.config.write_text(patient)
    back = threading.Event()
    codex.on("w", "Hello", lambda _: "Hi" if back.is_set() else ApiError(500, "server_error"))
    team.up(WORKER)
    team.say("w", "Hello")
    sandbox.wait_for(lambda: sandbox.agent("w")["why"].startswith("API error: Reconnecting"))
    back.set()
    assert sandbox.wait_status("w", "idle")["why"] == ""


@pytest.mark.parametrize("args", [[], ["--disable", "goals"]], ids=["with a sign", "with no sign"])
def test_mail_goes_to_the_conversation_that_the_pane_went_back_to(sandbox, codex, team, args):
    team.up(toml("agents.w", cli="codex", args=args))
    team.wait_reply(team.send("w", "first words"))
    first, pane = team.record("w")["session"], sandbox.pane("w")
    sandbox.wait_status("w", "idle")
    team.type_in(pane, "/new")
    sandbox.wait_for(lambda: team.record("w")["session"] != first)
    team.wait_reply(team.send("w", "second words"))
    pane.wait_for("second words")
    sandbox.wait_status("w", "idle")

    team.type_in(pane, f"/resume {first}")
    sandbox.wait_for(lambda: "first words" in pane.text() and "second words" not in pane.text())
    if not args:
        sandbox.wait_for(lambda: team.record("w")["session"] == first)
    team.wait_reply(team.send("w", "third words"))
    (request,) = codex.seen("w", "third words")
    assert ("first words" in request.everything, "second words" in request.everything) == (True, False)
    pane.wait_for("third words")
    assert team.record("w")["session"] == first


def test_no_credit_is_not_taken_for_a_limit_that_passes(sandbox, codex, team):
    codex.on("w", "no credit", ApiError(429, "insufficient_quota"))
    codex.on("w", "plan limit", ApiError(429, "usage_limit_reached"))
    team.up(WORKER)
    team.say("w", "no credit")
    assert sandbox.wait_for(lambda: team.record("w")["error"]) == "billing_error"
    team.say("w", "plan limit")
    sandbox.wait_for(lambda: team.record("w")["error"] == "usage_limit")
