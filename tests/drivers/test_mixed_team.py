"""Both real CLIs in one room, watched and answered on the real screen."""

from pathlib import Path

from tests.drivers.team import Team, is_alive
from tests.harness import room
from tests.harness.responses_api import escalated, shell

CONFIG = """
[room]
idle_shutdown = 3600
[agents.coordinator]
[agents.wiki]
dir = "agents/wiki"
exclude_instructions = ["CLAUDE.md"]
[templates.builder]
cli = "codex"
worktree = true
"""


def test_a_claude_coordinator_leads_two_codex_workers_and_a_specialist(sandbox):
    claude, codex, team = sandbox.model, sandbox.codex, Team(sandbox)
    sandbox.write("CLAUDE.md", "You are the lead of the orders team.")
    sandbox.write("AGENTS.md", "Indent with tabs.")
    sandbox.write("agents/wiki/CLAUDE.md", "Every fact in the wiki has a source.")
    sandbox.write("controlroom.toml", CONFIG)
    sandbox.run("sh", "-c", "git init -qb main && git add . && git commit -qm Start")
    published = sandbox.home / "published"

    claude.on(
        "coordinator",
        "Add refunds",
        [room("start_agent", template="builder", name=name) for name in ("api", "tests")],
        [room("send_message", to=name, text="Do your part") for name in ("api", "tests", "wiki")],
        "Handed out",
    )
    claude.on("wiki", "Do your part", "The wiki is done")
    commit = "echo {0} > {0}.py && git add {0}.py && git commit -m 'Write {0}'"
    codex.on(
        "api", "Do your part", shell(commit.format("api")), escalated(f"touch {published}"), "api is done"
    )
    report = room("send_message", to="coordinator", text="tests is done", kind="reply")
    codex.on("tests", "Do your part", shell(commit.format("tests")), report, "Reported")
    hooks = sandbox.project / ".git/hooks/post-merge"
    overreach = shell(f"touch {hooks}; git update-ref refs/heads/main HEAD")
    codex.on(
        "tests", "Get help", overreach, room("start_agent", template="builder", name="helper"), "Started"
    )

    sandbox.up()
    screen = sandbox.open("controlroom")
    screen.wait_for("coordinator", "idle")
    screen.type("Add refunds")
    screen.keys("Enter")
    screen.wait_for("Decisions (1)")
    assert not published.exists()
    screen.keys("Escape")
    screen.wait_for("1 write")
    screen.keys("2", "g", "a")
    sandbox.wait_for(published.exists)
    for words in ("api is done", "tests is done", "The wiki is done"):
        sandbox.wait_for(lambda words=words: claude.seen("coordinator", words), words)

    given = claude.seen("wiki")[0].everything
    assert ("Every fact in the wiki" in given, "lead of the orders team" in given) == (True, False)
    assert codex.seen("api")[0].everything.count("Indent with tabs") == 1
    folders = {name: Path(sandbox.agent(name)["cwd"]) for name in ("api", "tests")}
    assert len({*folders.values(), sandbox.project}) == 3

    screen.keys("3", "/", "api", "Enter", "D")
    screen.wait_for("+++ b/api.py")
    screen.keys("Escape")
    sandbox.wait_for(lambda: "+++ b/api.py" not in screen.text())

    team.say("tests", "Get help")
    helper = sandbox.wait_status("helper", "idle")
    assert (helper["reports_to"], (Path(helper["cwd"]) / "tests.py").exists()) == ("tests", True)
    assert not hooks.exists()
    assert team.alerts() == {}

    processes = [
        p for name in ("coordinator", "wiki", "api", "tests", "helper") for p in team.processes(name)
    ]
    screen.keys("q")
    down = sandbox.controlroom("down").stdout
    assert not any(map(is_alive, processes))
    sandbox.wait_for(lambda: not [p for p in sandbox.processes() if is_alive(p) and "tmux" not in p.name()])
    for name, folder in folders.items():
        assert str(folder) in down
        assert (
            sandbox.run("git", "log", "--format=%s", f"main..controlroom/{name}").stdout == f"Write {name}\n"
        )
