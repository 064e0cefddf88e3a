"""Two rooms here and one behind a real sshd, in which a real Claude Code works."""

import pytest

from tests.drivers.team import Team, toml
from tests.harness import room, tool
from tests.harness.machines import FarSandbox, another_room, ask
from tests.harness.puppets import team

WORK = "echo ran >> runs && git add -A && git commit -qm Work"


@pytest.mark.slow
def test_a_far_permission_and_merge_survive_a_cut_link(sandbox):
    sandbox.up(team())
    another_room(sandbox, "blog")
    with FarSandbox(sandbox) as far:
        done = room("update_task", id="1", status="completed", reason="Done")
        far.model.on("api", "Task 1: ", tool("Bash", command=WORK), done, "Done")
        far.write("notes", "Committed\n")
        far.run("sh", "-ec", "git init -qb main; git add .; git commit -qm Start")
        far.serve()
        crew = Team(far)
        crew.up(toml("agents.api", cli="claude", worktree=True))
        screen = sandbox.open("controlroom", "--all", size=(160, 45))
        screen.wait_for("blog quiet", "▸orders", "devbox:api")

        far.call("create_task", subject="Log a run", owner="api")
        screen.wait_for("devbox:api · api", WORK, timeout=60)
        ask(sandbox, "Leave this one open?")
        screen.wait_for("Decisions (2)")
        far.link("mute")
        screen.keys("g", "a")
        far.wait_for(lambda: far.status()["tasks"][0]["commit"])
        far.link("down")
        screen.wait_for("devbox is out of reach", "to send", "as of ")
        far.link()

        screen.wait_for("review · #1 Log a run", timeout=60)
        screen.keys("/")
        screen.type("devbox\r")
        screen.wait_for("/devbox")
        screen.keys("g", "Enter")
        screen.wait_for("devbox:api", "Review · ", "+ ran")
        screen.keys("a")
        far.wait_for(lambda: far.status()["tasks"][0]["merge"] == "merged")
        assert (far.project / "runs").read_text() == "ran\n"
        assert len(sandbox.status()["decisions"]) == 1

        screen.keys("Escape", ">", "3", "G", "Enter")
        screen.wait_for("▸devbox:api", "Task 1: ", "echo ran")
