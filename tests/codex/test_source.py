"""Codex processes that the user started."""

import json

import pytest

from controlroom.drivers.codex import rollout
from controlroom.errors import Refused
from tests.drivers.team import toml
from tests.harness.messages_api import CONTEXT_TOKENS
from tests.harness.responses_api import escalated


def watched(sandbox, status=None):
    return [
        a for a in sandbox.status()["agents"] if a["origin"] == "watched" and status in (None, a["status"])
    ]


def test_one_in_its_own_pane(sandbox, codex, team):
    elsewhere = sandbox.root / "elsewhere"
    elsewhere.mkdir()
    codex.configure(f'projects."{elsewhere}".trust_level = "trusted"')
    codex.on(None, "do it", escalated("touch done"), "Done")
    pane = sandbox.open("codex", "--no-daemon", "hello")
    sandbox.open("codex", "--no-daemon", "hello", cwd=elsewhere)
    sandbox.wait_for(lambda: len(codex.seen(None, "hello")) == 2)
    pane.wait_for("Worked for")

    (row,) = watched(sandbox)
    assert (row["cli"], row["status"], row["pane"]) == ("codex", "idle", pane.id)
    assert (row["context_tokens"], row["cwd"]) == (CONTEXT_TOKENS, str(sandbox.project))
    with pytest.raises(Refused, match="its own terminal"):
        sandbox.call("stop", agent=row["name"])

    team.up(toml("agents.w", cli="codex"))
    team.wait_reply(team.send("w", "one of ours"))
    team.type_in(pane, "do it")
    assert sandbox.wait_for(lambda: watched(sandbox, "waiting")) == watched(sandbox)
    pane.wait_for("esc to cancel")
    pane.press_in_dialog("Escape")
    sandbox.wait_for(lambda: watched(sandbox, "idle"))
    for process in team.processes(row["name"]):
        process.kill()
    sandbox.wait_for(lambda: not watched(sandbox))


def test_one_on_the_shared_server(sandbox, codex, team):
    codex.on(None, "do it", escalated("touch done"), "Done")
    team.up("")
    sandbox.open("codex", "app-server", "--listen", "unix://")
    sandbox.wait_for((codex.home / "app-server-control/app-server-control.sock").exists)
    pane = sandbox.open("codex", "--remote", "unix://", "-C", sandbox.project, "hello")
    pane.wait_for("Worked for")  # a dialog that opens as the TUI starts can stay deaf to keys for good
    team.type_in(pane, "do it")
    (row,) = sandbox.wait_for(lambda: watched(sandbox, "waiting"))
    assert (row["pid"], row["evidence"]) == (None, "Codex's shared daemon")
    pane.wait_for("$ touch done", "esc to cancel")
    pane.press_in_dialog("Escape")
    sandbox.wait_for(lambda: watched(sandbox, "idle"))


def test_a_rollout_is_read_by_its_events_and_not_by_what_was_said(tmp_path):
    def row(kind, **payload):
        return (
            json.dumps(
                {
                    "timestamp": "2027-01-01T00:00:00Z",
                    "type": "event_msg",
                    "payload": {"type": kind, **payload},
                }
            )
            + "\n"
        )

    info = {"last_token_usage": {"total_tokens": 5}, "total_token_usage": {"total_tokens": 9}}
    rows = [
        row("task_complete"),
        row("task_started"),
        row("token_count", info=info),
        row("token_count", info=None),
    ]
    path = tmp_path / "rollout.jsonl"
    path.write_text("".join([*rows, row("item_completed", text="task_complete"), row("task_complete")[:-3]]))
    tail = rollout.tail(path)
    assert (tail.busy, tail.usage["context_tokens"], tail.usage["tokens_used"]) == (True, 5, 9)
    path.write_text("".join([*rows, row("turn_aborted")]))
    assert not rollout.tail(path).busy
    assert rollout.tail(tmp_path / "missing").usage == {}
