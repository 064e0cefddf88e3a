"""Starting plain `claude` with teams on, as a user does, and scripting what its teammates do."""

import json
import re
from contextlib import suppress

from controlroom.drivers.claude.launch import TEAMS_ON
from tests.harness import tool

TOOLS = tool("ToolSearch", query="select:SendMessage,TaskCreate,TaskUpdate")
MODES = ("tmux", "in-process")


def start(sandbox, *args, teams=True, in_tmux=True):
    """Returns the pane of a `claude` that is ready for a prompt."""
    if teams:
        sandbox.env |= TEAMS_ON
    pane = sandbox.open("env", *["-uTMUX", "-uTMUX_PANE"] * (not in_tmux), "claude", *args, size=(200, 60))
    sandbox.wait_for(
        lambda: any(
            '"status"' in f.read_text() for f in sandbox.home.glob(f".claude/sessions/{pane.pid}.json")
        )
    )
    pane.wait_for("❯")
    return pane


def submit(pane, text):
    pane.sandbox.tmux(
        "set-buffer", "--", f"\x1b[200~{text}\x1b[201~\r", ";", "paste-buffer", "-r", "-d", "-t", pane.id
    )


def spawn(name):
    return tool("Agent", name=name, description=f"Be {name}", prompt=f"You are {name}.")


def send(to, message):
    return tool("SendMessage", to=to, message=message)


def once_active(sandbox, name, call):
    """Holds a teammate's first call back until its turn's start is on disk.

    The CLI rewrites config.json in place then, and a permission request that reads it half written fails.
    """

    def written():
        with suppress(ValueError):
            members = json.loads(next(sandbox.home.glob(".claude/teams/*/config.json")).read_bytes())[
                "members"
            ]
            return any(member["name"] == name and member.get("isActive", True) for member in members)

    return lambda _: sandbox.wait_for(written) and call


def script_shutdowns(model, stubborn=()):
    """A lead passes our request on. Teammates agree, but for the stubborn ones."""

    def ask(request):
        return [
            send(name, {"type": "shutdown_request"})
            for name in re.findall(r"your teammate (\w+)", request.news)
        ]

    def reply(request):
        id, name = re.search(r"(shutdown-\d+@(\w+))", request.news).groups()
        answer = {"approve": False, "reason": "not finished"} if name in stubborn else {"approve": True}
        return send("team-lead", {"type": "shutdown_response", "request_id": id} | answer)

    model.on(None, "Please shut down", ask, "Asked.")
    model.on(None, '{"type":"shutdown_request","requestId"', reply, "Answered.")


def statuses(sandbox):
    return {agent["name"]: agent["status"] for agent in sandbox.status()["agents"]}


def log(sandbox, kind=None):
    return [each for each in sandbox.call("log")["messages"] if kind in (None, each["kind"])]


def chat(sandbox):
    return [data["text"] for *_, data in sandbox.call("history", view="chat")]


def decisions(sandbox):
    return {(each["agent"], each["summary"]): each for each in sandbox.status()["decisions"]}
