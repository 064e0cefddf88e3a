"""Work that moves by itself, with the real CLIs."""

import os
import random
import signal
import threading
import time

import psutil

from tests.harness import ApiError, Stream, room, tool
from tests.harness.responses_api import shell

EDITS = 'args = ["--permission-mode", "acceptEdits"]'
PIPELINE = f"""
[room]
idle_shutdown = 2
[agents.coordinator]
[agents.wiki]
dir = "wiki"
fresh = true
{EDITS}
[agents.writer]
dir = "writer"
cli = "codex"
[agents.press]
dir = "press"
{EDITS}
[checks]
cited = 'grep -q Source "$CONTROLROOM_OUTPUTS"'
[[pipelines.article.steps]]
owner = "wiki"
prompt = "Research {{topic}}"
outputs = ["wiki/{{topic}}.md"]
check = "cited"
[[pipelines.article.steps]]
owner = "writer"
prompt = "Write about {{topic}}"
outputs = ["writer/{{topic}}.md"]
[[pipelines.article.steps]]
owner = "press"
prompt = "Publish {{topic}}"
outputs = ["press/{{topic}}.html"]
"""


def completed(id):
    return room("update_task", id=id, status="completed", reason=f"Result {id}")


def statuses(sandbox):
    return [task["status"] for task in sandbox.status()["tasks"]]


def alerts_ever(sandbox):
    rows = sandbox.call("history", view="inbox", limit=1000)
    return [data["code"] for table, _, data in rows if table == "alert"]


def test_a_pipeline_runs_across_three_directories_with_nobody_watching(sandbox):
    claude, codex, project = sandbox.model, sandbox.codex, sandbox.project
    for name in ("wiki", "writer", "press"):
        sandbox.write(f"{name}/{'AGENTS' if name == 'writer' else 'CLAUDE'}.md", f"You are the {name} desk.")
    codex.configure(f'projects."{project}/writer".trust_level = "trusted"')
    hub_is_back = threading.Event()
    notes = tool("Write", file_path=f"{project}/wiki/cats.md", content="Source: a book")
    claude.on("wiki", "Task 1: Research cats", completed("1"), notes, completed("1"), "Done")
    draft = [Stream(hub_is_back, "Writing"), shell("cat ../wiki/cats.md > cats.md")]
    codex.on("writer", "Task 2: Write about cats", draft, completed("2"), "Done")
    page = tool("Write", file_path=f"{project}/press/cats.html", content="<p>Cats")
    claude.on("press", "Task 3: Publish cats", page, "It is out")
    claude.on("press", "though its outputs are there", completed("3"), "Marked")

    sandbox.up(PIPELINE)
    sandbox.controlroom("run", "article", "cats")
    sandbox.wait_for(lambda: codex.seen("writer", "Task 2"))
    hub = sandbox.hub_pid()
    os.kill(hub, signal.SIGKILL)
    sandbox.wait_for(lambda: sandbox.hub_pid() not in (None, hub))
    writer = psutil.Process(sandbox.agent("writer")["pid"])
    hub_is_back.set()
    (report,) = sandbox.wait_for(lambda: claude.seen("coordinator"))

    assert [(task["status"], task["verified"]) for task in sandbox.status()["tasks"]] == [
        ("completed", True)
    ] * 3
    assert claude.seen("wiki", f"Task 1 is not complete: {project}/wiki/cats.md is missing")
    assert "checks: cited" in report.system and "run_pipeline: article" in report.system
    assert all(f"Result {id}" in report.everything for id in "123")
    for api, name, id in [(claude, "wiki", 1), (codex, "writer", 2), (claude, "press", 3)]:
        (briefed,) = api.seen(name, f"Task {id}: ")
        assert f"You are the {name} desk" in briefed.everything
    assert f"{project}/writer/cats.md" in briefed.news
    assert len(claude.seen("press", "is still open")) == 1

    for name in ("wiki", "writer", "press"):
        assert sandbox.wait_status(name, "stopped")["why"] == "when idle"
    assert not writer.is_running() or writer.status() == psutil.STATUS_ZOMBIE
    sandbox.wait_status("coordinator", "idle")

    for name, id in [("press", "4"), ("wiki", "5"), ("wiki", "6")]:
        claude.on(name, f"Task {id}: ", completed(id), "Done")
        sandbox.controlroom("task", "add", "Fix a typo", "--owner", name)
    sandbox.wait_for(lambda: statuses(sandbox) == ["completed"] * 6)
    assert "Task 3: Publish cats" in claude.seen("press", "Task 4: ")[0].everything
    assert "Task 1: " not in claude.seen("wiki", "Task 5: ")[0].everything
    assert "Task 5: " not in claude.seen("wiki", "Task 6: ")[0].everything
    assert alerts_ever(sandbox) == []


def test_silence_is_caught_on_the_screen_and_a_draft_keeps_a_worker(sandbox, model):
    notes = tool("Write", file_path=f"{sandbox.project}/notes.md", content="Notes")
    model.on("api", "Task 1: ", ApiError(429, "rate_limit_error"))
    sandbox.env["CLAUDE_CODE_MAX_RETRIES"] = "0"
    model.on("api", "was interrupted. Check what is already done", notes, "There")
    sandbox.up(f"[room]\nidle_shutdown = 3\nalert_after = 4\n[agents.coordinator]\n[agents.api]\n{EDITS}")
    screen = sandbox.open("controlroom")
    sandbox.controlroom("task", "add", "Take notes", "--owner", "api", "--output", "notes.md")

    screen.wait_for("api is idle, but task 1")
    assert len(model.seen("api", "though its outputs are there")) == 1
    pane = sandbox.pane("api")
    pane.type("half a thought")
    pane.wait_for("half a thought")
    screen.keys("Escape")
    screen.wait_for("1 write")
    screen.keys("!")
    screen.wait_for("Mark it complete")
    screen.keys("1")
    screen.wait_for("verified", "stops in")
    sandbox.wait_for(lambda: sandbox.status()["alerts"] == [])

    def countdown():
        return sandbox.call("inspect", table="agent", key="api")["stops_at"]

    first = sandbox.wait_for(countdown)
    sandbox.wait_for(lambda: (countdown() or 0) > first + 1, "the countdown to start again")
    assert sandbox.agent("api")["status"] == "idle"
    pane.keys("C-u")
    sandbox.wait_status("api", "stopped")


def test_hooks_that_a_setting_turned_off_are_noticed(sandbox, model):
    sandbox.write(".claude/settings.json", {"disableAllHooks": True})
    model.on("coordinator", "Hello", "Hello to you")
    sandbox.up("[agents.coordinator]")
    sandbox.call("say", text="Hello")
    sandbox.wait_for(lambda: "hooks_silent" in alerts_ever(sandbox))


RELAY = """
while mail=$(controlroom read --wait); do
    for id in $(printf '%s\\n' "$mail" | sed -n 's/^Task \\([0-9]*\\): .*/\\1/p'); do
        echo "$id" >> ran
        echo done > "out-$id"
        controlroom task update "$id" --status completed
    done
done
"""


def test_killing_the_hub_all_along_a_chain_neither_drops_nor_repeats_a_step(sandbox):
    steps, chance = 12, random.Random(5)
    script, ran = sandbox.write("relay.sh", RELAY), sandbox.write("ran", "")
    agents = "".join(
        f'[agents.{name}]\ncli = "command"\ncommand = ["sh", "{script}"]\n'
        for name in ("coordinator", *"abc")
    )
    chain = "".join(
        f'[[pipelines.long.steps]]\nowner = "{"abc"[id % 3]}"\nprompt = "Step"\noutputs = ["out-{id}"]\n'
        + 'check = "pass"\n' * (id % 2)
        for id in range(1, steps + 1)
    )
    sandbox.up(f'[checks]\npass = "true"\n{agents}{chain}')
    sandbox.controlroom("run", "long", "x")
    for step in range(1, steps, 2):
        sandbox.wait_for(lambda step=step: len(ran.read_text().split()) >= step, every=0.002)
        hub = sandbox.wait_for(sandbox.hub_pid)
        time.sleep(chance.random() * 0.15)  # picks the moment, and waits for nothing
        os.kill(hub, signal.SIGKILL)
    sandbox.wait_for(lambda: statuses(sandbox) == ["completed"] * steps)
    assert ran.read_text().split() == [str(id) for id in range(1, steps + 1)]
    assert [m["kind"] for m in sandbox.call("log")["messages"]].count("task") == steps


def test_a_worker_that_reports_by_message_to_a_lead_that_answers_in_prose_still_finishes(sandbox, model):
    model.on("coordinator", "Go", room("create_task", subject="Notes", owner="api", outputs=["n.md"]), "Set")
    notes = tool("Write", file_path=f"{sandbox.project}/n.md", content="Notes")
    model.on("api", "Task 1: ", notes, room("send_message", to="coordinator", text="I wrote it"), "Sent")
    model.on("coordinator", "I wrote it", "Thank you")
    model.on("api", "though its outputs are there", completed("1"), "Marked")
    sandbox.up(f"[agents.coordinator]\n[agents.api]\n{EDITS}")
    sandbox.call("say", text="Go")
    sandbox.wait_for(lambda: model.seen("coordinator", "is completed and verified"))
    assert model.seen("api", "Thank you") and alerts_ever(sandbox) == []
