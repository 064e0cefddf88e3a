"""Team folders that people published, where a copy lies beside the checkout."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

SAMPLES = Path(__file__).parents[3] / "shared" / "samples"
SETS = sorted(file.parent for file in SAMPLES.glob("teams/*/expected.json"))


@pytest.mark.skipif(not SETS, reason="the published team folders are not here")
def test_each_published_team_reads_as_expected(sandbox):
    for folder in SETS:
        shutil.copytree(folder, sandbox.home / ".claude", dirs_exist_ok=True)
    for folder in SETS:
        expected = json.loads((folder / "expected.json").read_bytes())
        status = json.loads(sandbox.controlroom("status", "--json", "--team", expected["team"]).stdout)
        log = sandbox.controlroom("log", "--json", "--team", expected["team"]).stdout
        messages, tasks = [json.loads(line) for line in log.splitlines()], status["tasks"]
        found = {
            "members": [agent["name"] for agent in status["agents"]],
            "tasks_by_status": Counter(task["status"] for task in tasks),
            "edges": sorted([blocker, task["id"]] for task in tasks for blocker in task["blocked_by"]),
            "blocked_now": [task["id"] for task in tasks if task["blocked"]],
            "messages": len(messages),
            "messages_by_kind": Counter(message["kind"] for message in messages),
            "unread": sum(message["state"] != "read" for message in messages),
            "longest_message_chars": max((len(message["text"]) for message in messages), default=0),
        }
        expected["edges"].sort()
        assert found == {key: expected[key] for key in found}, folder.name
        assert {agent["status"] for agent in status["agents"]} == {"dead"}
        assert status["decisions"] == status["alerts"] == []


@pytest.mark.parametrize("mode", ["tmux", "in-process"])
def test_a_recorded_run_gives_each_message_once(sandbox, mode):
    """Every inbox entry that was seen, joined with all the transcripts."""
    if not (run := SAMPLES / "agent-teams" / mode).exists():
        pytest.skip("the recorded runs are not here")
    home = sandbox.home / ".claude"
    shutil.copytree(run / "snapshot-quiet/teams", home / "teams")
    shutil.copytree(run / "transcripts", home, dirs_exist_ok=True, copy_function=shutil.copyfile)
    (team,) = (home / "teams").iterdir()
    seen = [json.loads(line) for line in (run / "inbox-stream.jsonl").read_text().splitlines()]
    for name in {each["inbox"] for each in seen}:
        sandbox.write(team / f"inboxes/{name}.json", [e["entry"] for e in seen if e["inbox"] == name])
    messages = sandbox.call("log", team=team.name)["messages"]
    written = Counter((each["entry"]["from"], each["inbox"], each["entry"]["text"]) for each in seen)
    shown = Counter((each["from"], each["to"], each["text"]) for each in messages)
    assert not written - shown
    for sender, to, text in (shown - written).elements():  # what never passes through an inbox
        assert sender == "system" or (mode == "in-process" and text.startswith(f"You are {to}"))
