"""A room for testing a driver: its coordinator is a puppet."""

import json
import os
import signal
import sqlite3
from contextlib import closing, contextmanager

import psutil

from controlroom.host import tmux
from tests.harness.puppets import PUPPET, Puppet

STAND_IN = f"[room]\nidle_shutdown = 3600\n[agents.coordinator]\n{PUPPET}"


def toml(table, **keys):
    return f"[{table}]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())


class Team:
    def __init__(self, sandbox):
        self.sandbox = sandbox

    def up(self, config):
        self.sandbox.up(STAND_IN + config)
        self.coordinator = Puppet(self.sandbox, "coordinator")

    def send(self, to, text, kind="request"):
        return self.coordinator.send(to, text, kind=kind)["id"]

    def say(self, to, text):
        return self.sandbox.call("say", to=to, text=text)["id"]

    def type_in(self, pane, text):
        """Writes to an agent in its own pane, as the user would."""
        tmux.paste(tmux.Pane(self.sandbox.tmux_socket, pane.id), f"\x1b[200~{text}\x1b[201~")
        pane.wait_for(text)
        pane.keys("Enter")

    def start(self, name, status="idle"):
        self.sandbox.call("resume", agent=name)
        return self.sandbox.wait_status(name, status)

    def record(self, name):
        return self.sandbox.call("inspect", table="agent", key=name)

    def log(self):
        return self.sandbox.call("log")["messages"]

    def state(self, id):
        return self.sandbox.call("inspect", table="message", key=id)["state"]

    def wait_read(self, id):
        self.sandbox.wait_for(lambda: self.state(id) in ("read", "answered"), f"{id} to be read")

    def wait_reply(self, id):
        return self.sandbox.wait_for(lambda: [m for m in self.log() if m["reply_to"] == id])[0]

    def entries(self, name):
        """What an agent said and ran, oldest first."""
        with closing(sqlite3.connect(self.sandbox.state / "journal.db")) as journal:
            rows = journal.execute("SELECT data FROM records WHERE kind = 'entry' ORDER BY time").fetchall()
        return [entry for (data,) in rows if (entry := json.loads(data))["agent"] == name]

    def wait_said(self, name, text):
        return self.sandbox.wait_for(lambda: [e for e in self.entries(name) if text in e["text"]], text)[-1]

    def decisions(self):
        return self.sandbox.status()["decisions"]

    def wait_decision(self):
        (decision,) = self.sandbox.wait_for(self.decisions, "a decision")
        return decision

    def alerts(self):
        return {alert["code"]: alert["message"] for alert in self.sandbox.status()["alerts"]}

    def processes(self, name):
        top = psutil.Process(self.record(name)["pid"])
        return [top, *top.children(recursive=True)]

    def wait_gone(self, processes):
        self.sandbox.wait_for(lambda: not any(map(is_alive, processes)), "its processes to end")

    @contextmanager
    def without_hub(self):
        """No hub hears of what happens in this block: it is frozen, then killed, and the next one comes."""
        self.sandbox.status()
        before = self.sandbox.hub_pid()
        os.kill(before, signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(before, signal.SIGKILL)
        self.sandbox.wait_for(lambda: self.sandbox.hub_pid() not in (None, before), "the next hub")


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
