"""The keeper and its driver, on the small agent of the harness."""

import threading

import psutil
import pytest

from tests.drivers.team import Team, toml
from tests.harness import ApiError, Stream, acp, tool, wait_for


@pytest.fixture
def model(sandbox):
    return acp.for_sandbox(sandbox, "acp")


def start(sandbox, **keys):
    team = Team(sandbox)
    team.up(toml("agents.w", **acp.keys_for("acp") | keys))
    return team


def test_a_request_and_typed_words_outlive_the_hub(sandbox, model):
    gate = threading.Event()
    model.on("w", "work", [Stream("Wait", gate), tool("Bash", command="touch one")], "Done")
    model.on("w", "typed meanwhile", tool("Bash", command="touch two"), "Done too")
    team = start(sandbox)
    request = team.send("w", "work")
    team.wait_said("w", "Wait")
    pane = sandbox.pane("w")
    with team.without_hub():
        gate.set()
        wait_for(lambda: "1. Yes" in pane.text())
    asked = team.wait_decision()
    with team.without_hub():
        pane.type("typed meanwhile")
        pane.keys("Enter")
        wait_for(lambda: "> typed" not in pane.text())
    assert team.wait_decision()["id"] == asked["id"]
    sandbox.call("decide", id=asked["id"], option="allow")
    assert team.wait_reply(request)["text"] == "Done"

    pane.wait_for("touch two", "1. Yes")
    pane.keys("1", "Enter")
    team.wait_said("w", "Done too")
    assert (team.decisions(), (sandbox.project / "two").exists()) == ([], True)
    steps = sandbox.call("read_conversation", agent="w")["steps"]
    assert [(step["kind"], step["text"]) for step in steps if step["kind"] != "result"] == [
        ("told", "work"),
        ("said", "Wait"),
        ("ran", "Shell touch one"),
        ("said", "Done"),
        ("told", "typed meanwhile"),
        ("ran", "Shell touch two"),
        ("said", "Done too"),
    ]
    assert psutil.Process(pane.pid).memory_info().rss < 20 << 20


def test_output_that_is_not_the_protocol_and_text_that_stays_text(sandbox, model):
    gate = threading.Event()
    model.on("w", "babble", Stream("raw:Loading plugins...", gate, "\x1b]2;stolen\x07Fine"))
    team = start(sandbox)
    request = team.send("w", "babble")
    sandbox.wait_status("w", "unknown")
    assert "Loading plugins..." in team.alerts()["format_changed"]
    gate.set()
    team.wait_reply(request)
    sandbox.wait_status("w", "idle")
    pane = sandbox.pane("w")
    pane.wait_for("Fine")
    assert "stolen" not in sandbox.tmux("display-message", "-p", "-t", pane.id, "#{pane_title}")

    team.say("w", "/compress is a command")
    assert not sandbox.wait_for(lambda: model.seen("w", "is a command"))[0].news.startswith("/")
    sandbox.wait_status("w", "idle")
    assert [each["name"] for each in sandbox.call("list_commands", agent="w")] == ["compress"]
    sandbox.call("compact", agent="w")
    sandbox.wait_for(lambda: model.seen("w")[-1].news == "/compress")

    model.on("w", "fail", ApiError(401))
    team.say("w", "fail")
    sandbox.wait_for(lambda: team.record("w")["error"] == "authentication_failed")


def test_what_a_grant_lets_through_and_what_still_asks(sandbox, model):
    def write(path):
        return tool("Write", file_path=str(path), content="new\n")

    still_asked = {
        "&& mkdir": tool("Bash", command="touch three && mkdir chained"),
        "# cwd": tool("Bash", command="touch four", cwd="/"),
        "outside.txt": write(sandbox.home / "outside.txt"),
        ".hidden": write(sandbox.project / ".hidden"),
    }
    allowed = tool("Bash", command="touch two"), write(sandbox.project / "new.txt")
    model.on("w", "work", tool("Bash", command="touch one"), *allowed, *still_asked.values(), "Tried")
    team = start(sandbox, allow=["Edit(./**)"])
    request = team.send("w", "work")
    asked = team.wait_decision()
    assert asked["similar"] == [["Bash(touch one)"], ["Bash(touch *)"]]
    sandbox.controlroom("decide", asked["id"], "allow", "--rule", "Bash(touch *)")
    for words in still_asked:
        asked = team.wait_decision()
        assert (words in asked["details"], asked["similar"]) == (True, [])
        sandbox.call("decide", id=asked["id"], option="allow")
    team.wait_reply(request)
    assert {"one", "two", "new.txt"} <= {file.name for file in sandbox.project.iterdir()}


def test_starts_that_fail_and_a_conversation_that_is_gone(sandbox, model):
    team = Team(sandbox)
    crash = ["sh", "-c", "echo 'Error: no such flag' >&2; exit 3"]
    team.up(
        toml("agents.w", **acp.keys_for("acp"))
        + toml("agents.out", **acp.keys_for("acp"), args=["--logged-out"])
        + toml("agents.crash", cli="acp", command=crash)
    )
    for name, why in (("out", "is not logged in"), ("crash", "status 3: Error: no such flag")):
        sandbox.call("resume", agent=name)
        assert why in sandbox.wait_status(name, "dead")["why"]

    team.wait_reply(team.send("w", "hello"))
    sandbox.call("stop", agent="w", force=True)
    (sandbox.home / f"{team.record('w')['session']}.json").unlink()
    team.start("w")
    team.wait_said("w", "could not be resumed")
