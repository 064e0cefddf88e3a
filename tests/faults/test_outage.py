import time

import psutil

from tests.drivers.team import Team, toml
from tests.harness import room, tool, wait_for
from tests.harness.responses_api import escalated

OUTAGE = 60  # seconds; Claude Code gives up on an HTTP server after about 25


def test_agents_work_through_a_minute_with_no_hub_and_keep_their_tools(sandbox):
    models = {"cl": sandbox.model, "cx": sandbox.codex}
    for name, model in models.items():
        touch = escalated("touch cx.txt") if name == "cx" else tool("Bash", command="touch cl.txt")
        model.on(name, "make a file", touch, "File made")
        for when in ("during", "after"):
            model.on(
                name,
                f"write {when}",
                room("send_message", to="coordinator", text=when, kind="fyi"),
                f"Tried {when}",
            )
    team = Team(sandbox)
    team.up(toml("agents.cl", cli="claude") + toml("agents.cx", cli="codex"))
    for name in models:
        team.say(name, "make a file")
    sandbox.wait_for(lambda: len(team.decisions()) == 2)
    panes = {name: sandbox.pane(name) for name in models}

    hub = psutil.Process(sandbox.hub_pid())
    (keeper,) = [child for child in hub.children() if "controlroom.hub" in child.cmdline()]
    keeper.kill()
    hub.kill()
    back = time.monotonic() + OUTAGE
    for name, pane in panes.items():
        pane.wait_for("1. Yes")
        made = sandbox.project / f"{name}.txt"
        # A dialog ignores keys just after it opens.
        wait_for(lambda pane=pane, made=made: made.exists() or pane.keys("Enter"), every=1)
        pane.wait_for("File made")
        pane.type("write during")
        wait_for(lambda pane=pane: pane.keys("Enter") or "Tried during" in pane.text(), every=1)
    time.sleep(max(0, back - time.monotonic()))
    assert sandbox.hub_pid() is None

    sandbox.wait_for(lambda: not team.decisions())
    for name in models:
        team.say(name, "write after")
    sandbox.wait_for(lambda: sorted(m["from"] for m in team.log() if m["text"] == "after") == ["cl", "cx"])
