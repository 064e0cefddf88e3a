"""What the room may expect of any driver, tried on each with the real CLI."""

import sys
import threading
from pathlib import Path

import pytest

from tests.drivers.team import Team, is_alive, toml
from tests.harness import ApiError, Stream, acp, room, tool, wait_for
from tests.harness.messages_api import CONTEXT_TOKENS
from tests.harness.responses_api import escalated

CLIS = ["claude", "codex"]
every_driver = pytest.mark.parametrize("worker", [*CLIS, "acp", *acp.SLOW, "command"], indirect=True)
every_cli = pytest.mark.parametrize("worker", [*CLIS, "acp", *acp.SLOW], indirect=True)


def model_for(sandbox, cli):
    if cli in CLIS:
        return sandbox.model if cli == "claude" else sandbox.codex
    return None if cli == "command" else acp.for_sandbox(sandbox, cli)


class Worker(Team):
    """A room with one worker, `w`, which follows the same script whatever drives it."""

    def __init__(self, sandbox, cli):
        super().__init__(sandbox)
        self.gate = threading.Event()
        sandbox.on_close.append(self.gate.set)
        self.model = model_for(sandbox, cli)
        if self.model is None:
            program = [sys.executable, str(Path(__file__).with_name("program.py"))]
            self.up(toml("agents.w", cli=cli, command=program))
            return

        def touch(request):
            command = f"touch {request.news.rpartition('touch ')[2].split()[0]}"
            return escalated(command) if cli == "codex" else tool("Bash", command=command)

        by_tool = room("send_message", to="coordinator", text="by tool", kind="fyi")
        self.model.on("w", "greet", "All done")
        self.model.on("w", "use a tool", by_tool, "All done")
        self.model.on("w", "think aloud", Stream("First half, \n\n", self.gate, "second half"))
        self.model.on("w", "please touch ", touch, "All done")
        self.up(toml("agents.w", **acp.keys_for(cli)))

    def given(self):
        """All that it has been told in its present conversation."""
        if self.model:
            return self.model.seen("w")[-1].everything
        return (self.sandbox.project / "given.txt").read_text(encoding="utf-8")

    def go_on(self):
        self.gate.set()
        self.sandbox.write("go on", "")


@pytest.fixture
def worker(sandbox, request):
    return Worker(sandbox, request.param)


@every_driver
def test_mail_tools_and_streaming(sandbox, worker):
    request = worker.send("w", "greet the 世界")
    reply = worker.wait_reply(request)
    assert (reply["text"], reply["automatic"], worker.state(request)) == ("All done", True, "answered")
    assert "not from the user" in worker.given()
    sandbox.wait_for(lambda: abs((sandbox.agent("w")["context_tokens"] or 0) - CONTEXT_TOKENS) <= 50)
    sandbox.wait_status("w", "idle")

    fyi = worker.send("w", "the build is green", "fyi")
    assert worker.state(fyi) == "held"
    worker.wait_read(worker.say("w", "use a tool"))
    worker.wait_read(fyi)
    sandbox.wait_for(lambda: [m for m in worker.log() if (m["from"], m["text"]) == ("w", "by tool")])
    sandbox.wait_status("w", "idle")

    worker.say("w", "think aloud")
    assert worker.wait_said("w", "First half")["streaming"]
    sandbox.wait_status("w", "working")
    late = worker.send("w", "greet again")
    worker.go_on()
    sandbox.wait_for(lambda: not worker.wait_said("w", "second half").get("streaming"))
    assert worker.wait_reply(late)["text"] == "All done"
    for text in ("greet the 世界", "the build is green", "greet again"):
        assert worker.given().count(text) == 1
    assert worker.alerts() == {}


@every_driver
def test_permissions_and_interrupt(sandbox, worker):
    request = worker.send("w", "please touch allowed")
    decision = worker.wait_decision()
    assert (decision["kind"], decision["agent"], decision["details"]) == ("permission", "w", "touch allowed")
    sandbox.wait_status("w", "waiting")
    assert not (sandbox.project / "allowed").exists()
    sandbox.controlroom("decide", decision["id"], "allow")
    worker.wait_reply(request)
    assert (sandbox.project / "allowed").exists()

    request = worker.send("w", "please touch denied")
    sandbox.call("decide", id=worker.wait_decision()["id"], option="deny", reason="not on a Friday")
    worker.wait_reply(request)
    assert "not on a Friday" in worker.given()
    assert not (sandbox.project / "denied").exists()

    request = worker.send("w", "think aloud")
    worker.wait_said("w", "First half")
    sandbox.call("interrupt", agent="w")
    sandbox.wait_status("w", "idle")
    sandbox.wait_for(lambda: worker.record("w")["interrupted"])
    assert worker.state(request) == "read", "half a sentence is no reply"
    worker.wait_read(worker.send("w", "greet after the interrupt"))


@every_driver
def test_stop_resume_and_death(sandbox, worker):
    worker.wait_reply(worker.send("w", "greet the first time"))
    sandbox.wait_status("w", "idle")
    processes = worker.processes("w")
    token = processes[0].environ()["CONTROLROOM_TOKEN"]
    assert not [p for p in sandbox.processes() if is_alive(p) and token in " ".join(p.cmdline())]
    sandbox.controlroom("stop", "w")
    assert not any(map(is_alive, processes))

    waiting = worker.send("w", "greet the second time")
    assert (sandbox.agent("w")["status"], worker.state(waiting)) == ("stopped", "queued")
    sandbox.controlroom("resume", "w")
    worker.wait_reply(waiting)
    assert worker.given().count("greet the first time") == 1

    worker.send("w", "please touch never")
    worker.wait_decision()
    processes = worker.processes("w")
    processes[0].kill()
    sandbox.wait_status("w", "dead")
    worker.wait_gone(processes)
    assert worker.decisions() == []
    sandbox.wait_for(lambda: [m for m in worker.log() if m["to"] == "coordinator" and "w died" in m["text"]])
    assert not (sandbox.project / "never").exists()


@every_cli
def test_the_next_hub_takes_over(sandbox, worker):
    request = worker.send("w", "think aloud")
    worker.wait_said("w", "First half")
    pane = sandbox.pane("w")
    with worker.without_hub():
        worker.go_on()
        wait_for(lambda: "second half" in pane.text())
    assert worker.wait_reply(request)["text"].endswith("second half")
    sandbox.wait_status("w", "idle")

    worker.send("w", "use a tool")
    sandbox.wait_for(lambda: [m for m in worker.log() if m["text"] == "by tool"])
    assert len([m for m in worker.log() if m["reply_to"] == request]) == 1
    assert worker.given().count("think aloud") == 1
    assert len([e for e in worker.entries("w") if "First half" in e["text"]]) == 1


@every_cli
def test_the_user_in_its_pane_and_an_api_error(sandbox, worker):
    worker.start("w")
    pane = sandbox.pane("w")
    fyi = worker.send("w", "the build is green", "fyi")
    worker.type_in(pane, "please touch typed")
    worker.wait_decision()
    typed = sandbox.wait_for(lambda: [m["text"] for m in worker.log() if m["from"] == "user"])
    assert typed == ["please touch typed"]
    pane.wait_for("1. Yes", "esc to cancel")
    pane.press_in_dialog("Escape")
    sandbox.wait_for(lambda: not worker.decisions())
    sandbox.wait_status("w", "idle")

    worker.model.on("w", "fail now", ApiError())
    worker.say("w", "fail now")
    sandbox.wait_for(lambda: worker.record("w")["error"])
    assert (worker.state(fyi), worker.given().count("the build is green")) == ("read", 1)
    sandbox.wait_status("w", "idle")
