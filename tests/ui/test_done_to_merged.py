"""A day of four changes by real Claude Code and Codex workers, reviewed and merged on the real screen."""

import pytest

from tests.drivers.team import Team, toml
from tests.harness import room, tool
from tests.harness.responses_api import shell

CONFIG = (
    toml("agents.coordinator")
    + toml("templates.by-claude", cli="claude", worktree=True)
    + toml("templates.by-codex", cli="codex", worktree=True)
    + toml("checks", tests="sh -ec 'for test in test_*.sh; do sh -e $test; done'")
)
SETTINGS = {"permissions": {"defaultMode": "default", "allow": ["Bash"]}}
START = {
    "lib.sh": "greet() { echo hi; }\n",
    "test_lib.sh": ". ./lib.sh; greet\n",
    "limits": "refund = 100\n",
    "notes": "Committed\n",
}
TASKS = {"Rename greet": "api", "Test greeting": "tests", "Raise the limit": "api", "Add a fee": "tests"}


def script_workers(claude, codex):
    """The newest rule that matches wins, so what mends a change comes after what made it."""

    def work(model, when, id, command):
        command = f"{command} && git add -A && git commit -qm 'Work on task {id}'"
        name, call = ("api", tool("Bash", command=command)) if model is claude else ("tests", shell(command))
        model.on(name, when, call, room("update_task", id=id, status="completed", reason="Done"), "Done")

    work(claude, "Task 1: ", "1", "perl -pi -e s/greet/hello/ lib.sh test_lib.sh")
    work(codex, "Task 2: ", "2", "echo '. ./lib.sh; greet' > test_twice.sh")
    work(claude, "Task 3: ", "3", "echo 'refund = 999' > limits")
    work(codex, "Task 4: ", "4", "echo 'refund = 100 - fee' > limits")
    work(claude, "limits:1: refund = 999", "3", "echo 'refund = 250' > limits")
    renamed = "git merge --no-edit main && perl -pi -e s/greet/hello/ test_twice.sh"
    work(codex, "fails once merged", "2", renamed)
    work(codex, "conflicts with main in limits", "4", "git merge main; echo 'refund = 250 - fee' > limits")


@pytest.mark.slow
def test_four_changes_reach_the_users_branch_by_keys_alone(sandbox):
    claude, team = sandbox.model, Team(sandbox)
    script_workers(claude, sandbox.codex)
    sandbox.write(sandbox.home / ".claude/settings.json", SETTINGS)
    for name, text in START.items():
        sandbox.write(name, text)
    sandbox.run("sh", "-ec", "git init -qb main; git add .; git commit -qm Start")
    notes = sandbox.write("notes", "Not committed\n")
    claude.on(
        "coordinator",
        "Make four changes",
        room("start_agent", template="by-claude", name="api"),
        room("start_agent", template="by-codex", name="tests"),
        *(
            room("create_task", subject=subject, owner=owner, check="tests")
            for subject, owner in TASKS.items()
        ),
        "Handed out",
    )
    sandbox.up(CONFIG)
    screen = sandbox.open("controlroom", size=(160, 45))
    screen.wait_for("coordinator", "idle")
    screen.type("Make four changes\r")
    screen.wait_for("Decisions (4)", timeout=60)
    screen.keys("Escape", "2", "z")

    def review(subject, card, *shown):
        """Filters the queue down to one card, and opens it."""
        screen.keys("/", "C-u")
        screen.type(subject)
        screen.keys("Enter")
        screen.wait_for(f"{card} · #", f"/{subject}", timeout=60)
        screen.keys("g", "Enter")
        screen.wait_for("Review · ", *shown)

    def answer(*keys):
        screen.keys(*keys)
        screen.wait_for("2 Decisions")

    def wait_merged(id):
        sandbox.wait_for(lambda: sandbox.status()["tasks"][id - 1]["merge"] == "merged", f"task {id} to land")

    review("Rename greet", "review", "+ hello() { echo hi; }")
    answer("a")
    wait_merged(1)

    review("Raise the limit", "review", "+ refund = 999", "Conflicts with #4")
    screen.keys("}", "j", "c")
    screen.type("Too high: make it 250\r")
    screen.wait_for("✎ you  Too high")
    answer("r", "Enter")
    review("Raise the limit", "round 2", "since round 1", "- refund = 999", "+ refund = 250", "Too high")
    assert claude.seen("api", "Too high: make it 250")
    answer("a")
    wait_merged(3)

    review("Add a fee", "review", "+ refund = 100 - fee")
    answer("a")
    review("Add a fee", "round 2", "conflict", "+ refund = 250 - fee")
    answer("a")
    wait_merged(4)

    review("Test greeting", "review", "✓ tests passed", "test_twice.sh")
    answer("a")
    review("Test greeting", "round 2", "failed `tests`", "+ . ./lib.sh; hello")
    answer("a")
    wait_merged(2)

    screen.keys("z", "4", "z")
    sandbox.wait_for(lambda: screen.text().count(" merged") == 4, "four merged tasks on the screen")
    landed = sandbox.run("git", "show", "main:limits", "main:lib.sh", "main:test_twice.sh").stdout
    assert landed == "refund = 250 - fee\nhello() { echo hi; }\n. ./lib.sh; hello\n"
    assert len(sandbox.codex.seen("tests", "Task 4: ")) == 2  # once for each round
    assert notes.read_text() == "Not committed\n"
    assert sandbox.run("git", "status", "--porcelain", "-uno").stdout == " M notes\n"
    assert (team.decisions(), team.alerts()) == ([], {})
