"""Standing rules on the real CLI, which does the matching."""

import json

from tests.claude.team import ALONE
from tests.harness import tool


def bash(command):
    return tool("Bash", command=command)


def write(path):
    return tool("Write", file_path=str(path), content="written\n")


def repository(sandbox):
    sandbox.write("run.sh", 'touch "ran-$1"\n')
    sandbox.write("notes.txt", "".join(f"line {number}\n" for number in range(1, 21)))
    sandbox.run("sh", "-c", "git init -q && git add -A && git commit -qm start")


def next_decision(team, after=None):
    def new():
        return [each for each in team.decisions() if not after or each["id"] != after["id"]]

    return team.wait_for(new, "the next decision")[0]


def test_what_a_grant_lets_through_and_what_still_asks(sandbox, model, team):
    repository(sandbox)
    team.up(ALONE + "[agents.w]\nworktree = true\n")
    sandbox.call("resume", agent="w")
    team.idle("w")
    slot = sandbox.project / team.record("w").worktree
    settings = (sandbox.home / ".claude/settings.json").read_text()
    edit = tool("Edit", file_path=str(slot / "notes.txt"), old_string="e 10", new_string="e ten")
    still_asked = {
        "sh run.sh 3 && touch chained": bash("sh run.sh 3 && touch chained"),
        "sh run.sh $(touch substituted)": bash("sh run.sh $(touch substituted)"),
        "sh run.sh 4 > ../redirected": bash("sh run.sh 4 > ../redirected"),
        "outside.txt": write(sandbox.project / "outside.txt"),
        "hooks/pre-commit": write(sandbox.project / ".git/hooks/pre-commit"),
        ".git/config": write(slot / "nested/.git/config"),
        ".claude/settings.json": write(slot / ".claude/settings.json"),
    }
    model.on(
        *("w", "go on", tool("Read", file_path=str(slot / "notes.txt")), edit, bash("sh run.sh 1")),
        *(write(slot / "deep/new.txt"), bash("sh run.sh 2"), *still_asked.values(), "All tried"),
    )
    team.say("go on", to="w")

    asked = next_decision(team)
    assert asked["summary"] == "Edit notes.txt"
    assert "@@ -7,7 +7,7 @@\n line 7\n line 8\n line 9\n-line 10\n+line ten\n line 11\n" in asked["details"]
    sandbox.controlroom("decide", asked["id"], "allow", "--similar")
    asked = next_decision(team, asked)
    assert asked["similar"] == [["Bash(sh run.sh 1)"], ["Bash(sh *)"]]
    sandbox.controlroom("decide", asked["id"], "allow", "--rule", "Bash(sh run.sh *)")
    for words in still_asked:
        asked = next_decision(team, asked)
        assert words in asked["details"]
        sandbox.controlroom("decide", asked["id"], "deny")
    assert (slot / "deep/new.txt").exists()
    assert sorted(file.name for file in slot.glob("ran-*")) == ["ran-1", "ran-2"]
    assert (sandbox.home / ".claude/settings.json").read_text() == settings
    assert not list(sandbox.root.rglob("settings.local.json"))

    team.idle("w")
    assert "Still held, until stopped, by w" in sandbox.controlroom("grants", "revoke", "2").stdout
    listed = json.loads(sandbox.controlroom("grants", "--json").stdout)["grants"]
    assert [(row["kind"], row["rule"], row["held_by"]) for row in listed] == [
        ("rule", "Edit(./**)", ["w"]),
        ("revoked", "Bash(sh run.sh *)", ["w"]),
    ]
    sandbox.controlroom("stop", "w")
    sandbox.wait_status("w", "stopped")
    sandbox.controlroom("resume", "w")
    model.on("w", "once more", write(slot / "later.txt"), bash("sh run.sh 5"))
    team.say("once more", to="w")
    assert (next_decision(team)["details"], (slot / "later.txt").exists()) == ("sh run.sh 5", True)
    assert "revoked" not in sandbox.controlroom("grants").stdout


def test_a_templates_workers_share_rules_and_a_running_one_asks_once_more(sandbox, model, team):
    repository(sandbox)
    odd = sandbox.write("odd [a] (b)/keep", "").parent
    sandbox.write("odd a (b)/keep", "")
    allow = ["Edit(./**)", "Bash(python3 -c 'print(1)')"]
    team.up(ALONE + f'[templates.worker]\ndir = "{odd.name}"\nallow = {json.dumps(allow)}\n')
    for name in ("one", "two"):
        sandbox.call("start_agent", template="worker", name=name)
        model.on(
            *(name, "go on", write(odd / name), bash("python3 -c 'print(1)'")),
            *(bash(f"git add {name}"), bash("git add keep"), write(sandbox.project / "odd a (b)" / name)),
        )
    team.idle("two")

    team.say("go on", to="one")
    asked = next_decision(team)
    assert asked["details"] == "git add one"
    sandbox.controlroom("decide", asked["id"], "allow", "--similar")
    asked = next_decision(team, asked)
    assert "odd a (b)/one" in asked["summary"]
    sandbox.controlroom("decide", asked["id"], "deny")

    team.say("go on", to="two")
    asked = next_decision(team, asked)
    assert asked["details"] == "git add two"
    sandbox.controlroom("decide", asked["id"], "allow")
    assert "odd a (b)/two" in next_decision(team, asked)["summary"]
    assert [row["held_by"] for row in sandbox.call("list_grants")["grants"]] == [["one", "two"]] * 3
