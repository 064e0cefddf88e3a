"""A CLI or a tmux that stands still, and an agent that only waits for its own scheduled job."""

import asyncio
import os
import shutil
import socket
import subprocess
import threading
from unittest import mock

import pytest

from controlroom.drivers.base import NotNow
from controlroom.drivers.claude import outage
from controlroom.drivers.claude.registry import Session
from controlroom.model.mail import Parcel
from controlroom.model.records import Agent, Message
from controlroom.model.room import Room
from tests.harness import Stream, tool
from tests.harness.waiting import wait_for

QUESTION = {
    "question": "Which database?",
    "header": "Database",
    "multiSelect": False,
    "options": [{"label": name, "description": name} for name in ("SQLite", "Postgres")],
}


@pytest.fixture
def verdict(monkeypatch):
    """Asks whether a message that was sent long ago has arrived. None means that it yet may."""
    monkeypatch.setattr(outage, "WRITE_SECONDS", 0)
    feed = mock.Mock(agent=Agent(name="main"))
    feed.port.room = Room()
    feed.port.get.return_value = Message(id="m1", time=1, sender="user", to="main", kind="text")
    search = outage.MailSearch(feed)

    def ask(pid=None, session=None):
        try:
            return asyncio.run(search.recorded(Parcel(["m1"], "hello", from_user=True), None, pid, session))
        except NotNow:
            return None

    return ask


def test_a_paste_is_not_given_up_while_it_lies_unread_in_the_terminal(verdict):
    ours, theirs = os.openpty()
    frozen = subprocess.Popen(["sleep", "600"], preexec_fn=lambda: os.login_tty(theirs))
    try:
        os.write(ours, b"hello\n")
        wait_for(lambda: verdict(frozen.pid) is None)
        os.read(theirs, 100)
        assert verdict(frozen.pid) is False
    finally:
        frozen.kill()
        frozen.wait()
        os.close(ours)
        os.close(theirs)


def test_mail_is_not_given_up_while_the_socket_is_not_served(verdict, sandbox, monkeypatch):
    monkeypatch.setattr("controlroom.drivers.claude.liveness.ANSWER_SECONDS", 0.05)
    session = Session(pid=1, session_id="s", messaging_socket_path=str(sandbox.root / "inbox"))
    with socket.create_server(session.messaging_socket_path, family=socket.AF_UNIX):
        assert verdict(session=session) is None
    assert verdict(session=session) is False


def test_chat_text_that_a_stalled_tmux_holds_up_does_not_answer_a_question(team, sandbox, model):
    # A paste stalls until the question's dialog is open, or for two seconds if that is held back.
    stalling = f"""#!/bin/sh
    case "$*" in *paste-buffer*) if rm ~/stall 2>/dev/null; then
        for _ in $(seq 20); do grep -qs '"waiting"' ~/.claude/sessions/*.json || sleep 0.1; done
    fi; esac
    exec {shutil.which("tmux", path=sandbox.env["PATH"])} "$@"
    """
    sandbox.write(sandbox.root / "bin/tmux", stalling).chmod(0o755)
    sandbox.env["PATH"] = f"{sandbox.root}/bin:{sandbox.env['PATH']}"
    go_on = threading.Event()
    # With these words on the screen, only the hook can keep the dialog and the paste apart.
    musing = Stream("Nothing to cancel\n", go_on)
    model.on("main", "choose", [musing, tool("AskUserQuestion", questions=[QUESTION])], "chosen")
    team.up("", "main")
    team.say("choose")
    sandbox.pane("main").wait_for("Nothing to cancel")

    stall = sandbox.write(sandbox.home / "stall", "")
    team.say("by the way")
    team.wait_for(lambda: not stall.exists())
    go_on.set()
    team.wait_for(lambda: team.decisions() and team.log()[-1]["state"] == "delivered")
    team.call("decide", id=team.decisions()[0]["id"], answers=[["Postgres"]])
    (answer,) = team.hears("main", "by the way").results.values()
    assert "Postgres" in answer


def test_screen_reader_mode_ctrl_z_and_scheduled_jobs(team, sandbox, model):
    sandbox.env["CLAUDE_AX_SCREEN_READER"] = "1"
    job = {"cron": "0 3 1 1 *", "prompt": "Tidy up", "recurring": True}
    jobs = [tool("CronCreate", **job, durable=durable) for durable in (True, False)]
    model.on("coordinator", "plan the night", *jobs, "both set")
    team.up("", "main", "coordinator")

    team.say("plan the night", to="coordinator")
    team.wait_for(lambda: team.record().scheduled == 2)
    assert team.record().background == 0

    pane = sandbox.pane("main")
    pane.keys("C-z")
    pane.wait_for("suspended")
    team.wait_for(lambda: pane.text().rstrip().endswith("$"), "its prompt to come back")
    team.say("are you there")
    team.hears("main", "are you there")
    team.idle("main")
    assert team.record("main").scheduled == 0


@pytest.mark.parametrize(("scheduled", "done"), [(0, True), (1, False)])
def test_a_worker_with_a_scheduled_job_is_not_done(scheduled, done):
    worker = Agent(name="night-shift", status="idle", scheduled=scheduled)
    assert Room([worker]).done(worker) == done
