import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import psutil

from controlroom.host.processes import Process

CHECKOUT = Path(__file__).parents[2]


def test_the_demo_runs_from_a_wheel_to_its_end_and_cleans_up(sandbox):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", sandbox.root / "dist"]
    subprocess.run(build, cwd=CHECKOUT, check=True, capture_output=True)
    site = sandbox.root / "site"
    sandbox.run(sys.executable, "-m", "zipfile", "-e", *(sandbox.root / "dist").iterdir(), site)
    assert list((site / "controlroom/styles").glob("*.tcss"))

    screen = sandbox.open(sys.executable, "-m", "controlroom", "demo", env={"PYTHONPATH": str(site)})
    screen.wait_for("scripted", "Allow partial refunds?", "Edit orders/refunds.py")
    (hub,) = psutil.Process(screen.pid).children()
    project = Path(hub.cmdline()[-1])
    env = {"XDG_STATE_HOME": str(project.parent / "state")}

    screen.type("Keep the old endpoint")
    screen.keys("Enter")
    screen.wait_for("Passed on: “Keep the old endpoint”")
    story = [
        ("Yes", "Decisions (1)"),
        ("allow", "review it"),
        ("revise", "must now be positive"),
        ("merge", "git tag"),
        ("allow", "6/6"),
    ]

    def offering(option):
        status = json.loads(sandbox.controlroom("status", "--json", cwd=project, env=env).stdout)
        return [decision["id"] for decision in status["decisions"] if option in decision["options"]]

    for option, then in story:
        (id,) = sandbox.wait_for(partial(offering, option), every=0.2)
        sandbox.controlroom("decide", id, option, cwd=project, env=env)
        screen.wait_for(then)
    assert "must be positive" in (project / "orders/refunds.py").read_text()
    assert "Alerts" not in sandbox.controlroom("status", cwd=project, env=env).stdout

    screen.keys("Escape")
    screen.wait_for("q leave")
    screen.keys("q")
    server = int(sandbox.tmux("display-message", "-p", "#{pid}"))
    sandbox.wait_for(lambda: [p.pid for p in sandbox.processes() if Process.find(p.pid)] == [server])
    assert not project.parent.exists()
    assert list((sandbox.root / "state").iterdir()) == []
