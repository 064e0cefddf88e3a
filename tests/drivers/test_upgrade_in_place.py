"""A room that the first release started lives on when its files are replaced with today's."""

import json
import shutil
from pathlib import Path

import pytest

from controlroom.drivers import relay
from tests.drivers.team import Team
from tests.harness import room, tool, wait_for
from tests.harness.responses_api import escalated

FIRST_RELEASE = "d83b791"
REPOSITORY = Path(__file__).parents[2]
CONFIG = """
[room]
idle_shutdown = 3600
[agents.coordinator]
[agents.w]
cli = "codex"
"""


@pytest.fixture
def installed(sandbox):
    """A folder with the first release in it, which every command in the sandbox runs."""
    folder = sandbox.root / "installed"
    folder.mkdir()
    archive = sandbox.root / "release.tar"
    if sandbox.run("git", "archive", "-o", archive, FIRST_RELEASE, cwd=REPOSITORY, check=False).returncode:
        pytest.skip(f"this checkout's history does not reach back to {FIRST_RELEASE}")
    sandbox.run("tar", "-xf", archive, "-C", folder, "controlroom", "styles")
    sandbox.env["PYTHONPATH"] = str(folder)
    return folder


def upgrade(folder):
    for name in ("controlroom", "styles"):
        shutil.rmtree(folder / name)
        shutil.copytree(REPOSITORY / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))


def printed(sandbox, *command):
    """Unlike `sandbox.call`, this runs the installed code, and so leaves its hub in place."""
    return json.loads(sandbox.controlroom(*command, "--json").stdout)


def wait_until(sandbox, condition, what):
    """Explains a failure without calling the hub."""
    return wait_for(condition, what, explain=lambda: (sandbox.state / "hub.log").read_text())


def relays(sandbox):
    return {
        process.pid: path
        for process in sandbox.processes()
        for path in process.cmdline()[3:4]
        if path.endswith(Path(relay.__file__).name)
    }


def test_agents_of_the_first_release_go_on_working_after_an_upgrade(sandbox, installed):
    claude, codex, team = sandbox.model, sandbox.codex, Team(sandbox)
    by_claude, by_codex = sandbox.project / "by-claude", sandbox.home / "by-codex"
    question = room("request_decision", summary="Which database?", options=["A", "B"], default="A")
    claude.on("coordinator", "Begin", question, room("send_message", to="w", text="First job"), "Begun")
    codex.on("w", "First job", room("send_message", to="coordinator", text="First done", kind="reply"), "Ok")
    claude.on(
        "coordinator",
        "Carry on",
        tool("Bash", command=f"touch {by_claude}"),
        room("send_message", to="w", text="Second job"),
        "Carried on",
    )
    reply = room("send_message", to="coordinator", text="Second done", kind="reply")
    codex.on("w", "Second job", escalated(f"touch {by_codex}"), reply, "Ok")

    sandbox.up(CONFIG)
    sandbox.controlroom("say", "Begin")
    wait_until(sandbox, lambda: claude.seen("coordinator", "First done"), "the first reply")
    task = sandbox.controlroom("task", "add", "A task to remember", "--owner", "w")
    wait_until(sandbox, lambda: codex.seen("w", "A task to remember"), f"the task: {task.stdout}")

    def at_rest():
        status = printed(sandbox, "status")
        return status if all(agent["status"] == "idle" for agent in status["agents"]) else None

    before = wait_until(sandbox, at_rest, "both agents to be idle")
    log_before, hub_before, relays_before = log(sandbox), sandbox.hub_pid(), relays(sandbox)
    assert set(relays_before.values()) == {str(installed / "controlroom/drivers/relay.py")}
    assert (len(relays_before) >= 2, len(before["tasks"]), len(before["decisions"])) == (True, 1, 1)

    upgrade(installed)
    after = printed(sandbox, "status")
    assert sandbox.hub_pid() != hub_before
    kept = {
        "agents": ("name", "role", "cli", "pid", "pane", "reports_to"),
        "tasks": ("id", "subject", "status", "owner"),
        "decisions": tuple(before["decisions"][0]),
    }
    for table, names in kept.items():
        assert only(after[table], names) == only(before[table], names)
    names = ("id", "from", "to", "kind", "text", "time")
    assert only(log(sandbox), names)[: len(log_before)] == only(log_before, names)

    team.say("coordinator", "Carry on")
    for agent, made in (("coordinator", by_claude), ("w", by_codex)):
        (asked,) = sandbox.wait_for(
            lambda agent=agent: [
                d for d in team.decisions() if (d["kind"], d["agent"]) == ("permission", agent)
            ]
        )
        assert not made.exists()
        sandbox.controlroom("decide", asked["id"], "allow")
        sandbox.wait_for(made.exists)
    sandbox.wait_for(lambda: claude.seen("coordinator", "Second done"), "the second reply")

    assert only(sandbox.status()["agents"], ("name", "pid")) == only(before["agents"], ("name", "pid"))
    assert relays(sandbox) == relays_before
    assert team.alerts() == {}


def log(sandbox):
    lines = sandbox.controlroom("log", "--json").stdout.splitlines()
    return [json.loads(line) for line in lines]


def only(rows, names):
    return [{name: row[name] for name in names} for row in rows]
