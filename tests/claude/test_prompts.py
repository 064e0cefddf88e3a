"""Claude Code's own prompts in the decision queue."""

import json

import psutil

from tests.claude.team import ALONE
from tests.harness import room, tool

QUESTIONS = [
    {
        "question": question,
        "header": "Pick",
        "multiSelect": multiple,
        "options": [{"label": label, "description": f"about {label}"} for label in labels],
    }
    for question, multiple, labels in (
        ("DB?", False, ["SQLite", "Postgres"]),
        ("Also?", True, ["Docs", "Tests"]),
    )
]
WITH_WORKER = ALONE + "[agents.api]\n"


def runs(model, agent, name, command=None):
    model.on(agent, f"make {name}", tool("Bash", command=command or f"touch {name}"), f"{name} is settled")


def test_a_permission_is_answered_here_or_in_the_pane_and_never_by_anyone_else(team, sandbox, model):
    for name in ("allowed", "denied", "refused", "always"):
        runs(model, "coordinator", name)
    runs(model, "coordinator", "slow", "touch slow; until [ -e go ]; do sleep 0.05; done")
    team.up()
    pane = sandbox.pane("coordinator")

    def asks(name):
        team.idle()
        team.say(f"make {name}")
        asked = team.decision()
        pane.wait_for("Do you want to proceed?")
        assert not (sandbox.project / name).exists()
        return asked

    asked = asks("allowed")
    assert (asked.kind, asked.summary, asked.details) == ("permission", "Bash touch allowed", "touch allowed")
    assert sandbox.agent("coordinator")["status"] == "waiting"
    typed = team.say("1")
    team.wait_for(lambda: "dialog" in team.message(typed)["why"])
    assert team.decision().id == asked.id
    sandbox.controlroom("decide", asked.id, "allow")
    team.wait_for((sandbox.project / "allowed").exists)
    team.wait_for(lambda: team.message(typed)["state"] == "read")

    team.call("decide", id=asks("denied").id, option="deny", reason="Use another name")
    team.hears("coordinator", "Use another name")

    asks("refused")
    pane.press_in_dialog("Escape")
    team.idle()
    assert team.decisions() == []

    asks("slow")
    pane.press_in_dialog("Enter")
    team.wait_for(lambda: not team.decisions())
    sandbox.wait_status("coordinator", "working")
    assert team.record().activity.startswith("Bash touch slow")
    (sandbox.project / "go").touch()
    team.says("slow is settled")

    team.call("decide", id=asks("always").id, option="allow", always=True)
    team.says("always is settled")
    (sandbox.project / "always").unlink()
    team.say("make always")
    team.wait_for((sandbox.project / "always").exists)

    assert [each.how for each in team.history("decisions")] == [
        *("command", "command", "pane", "pane", "command", "always")
    ]
    assert not any((sandbox.project / name).exists() for name in ("denied", "refused", ".claude"))


def test_questions_plans_and_a_subagents_permission(team, sandbox, model):
    model.on("coordinator", "begin", room("send_message", to="api", text="ask away"), "Sent.")
    model.on("api", "ask away", tool("AskUserQuestion", questions=QUESTIONS), "Asked.")
    load = tool("ToolSearch", query="select:EnterPlanMode,ExitPlanMode")

    def write_plan(request):
        path = next(word for word in request.everything.split() if "/plans/" in word)
        return tool("Write", file_path=path.strip("`."), content="# Add a table\n1. Test it")

    steps = (load, tool("EnterPlanMode"), write_plan, tool("ExitPlanMode"), tool("ExitPlanMode"))
    model.on("api", "think first", *steps, tool("Bash", command="touch planned"), "Planned.")
    team.up(WITH_WORKER)

    team.say("begin")
    asked = team.decision()
    assert (asked.kind, asked.agent) == ("question", "api")
    assert asked.questions[1] == {"question": "Also?", "options": ["Docs", "Tests"], "multiple": True}
    team.call("decide", id=asked.id, answers=[["DuckDB"], ["Docs", "Tests"]])
    assert "Docs, Tests" in team.hears("api", "DuckDB").news

    team.idle("api")
    team.say("think first", to="api")
    plan = team.decision()
    assert (plan.kind, plan.summary, plan.details) == ("plan", "Add a table", "# Add a table\n1. Test it")
    team.call("decide", id=plan.id, option="deny", reason="Smaller, please")
    team.hears("api", "Smaller, please")
    team.call("decide", id=team.decision().id, option="allow")
    after = team.decision()
    assert after.summary == "Bash touch planned", "approving a plan must not stop the CLI from asking"
    team.call("decide", id=after.id, option="deny")

    for name in ("by-key", "in-pane"):
        model.on("api", f"delegate {name}", tool("Agent", description="job", prompt=f"make {name}"))
        runs(model, "api/sub", name)
        team.wait_for(lambda: (team.record("api").status, team.record("api").background) == ("idle", 0))
        team.say(f"delegate {name}", to="api")
        asked = team.decision()
        assert (asked.agent, asked.via, asked.details) == ("api", "general-purpose", f"touch {name}")
        if name == "by-key":
            team.call("decide", id=asked.id, option="allow")
        else:
            team.call("release", agent="api")
            sandbox.pane("api").wait_for("Do you want to proceed?")
            assert (team.decision().id, team.decision().answerable) == (asked.id, False)
            sandbox.pane("api").press_in_dialog("Enter")
        team.wait_for((sandbox.project / name).exists)
        team.wait_for(lambda: not team.decisions())


def test_a_start_up_dialog_is_a_decision_and_is_not_typed_into(team, sandbox, model):
    state = sandbox.home / ".claude.json"
    sandbox.write(state, json.loads(state.read_text()) | {"projects": {}})
    sandbox.up(ALONE)
    id = team.say("hello")

    asked = team.decision()
    assert (asked.kind, asked.summary[:10], asked.answerable) == ("dialog", "Trust this", False)
    team.wait_for(lambda: "dialog" in team.message(id)["why"])
    pane = sandbox.pane("coordinator")
    team.wait_for(lambda: "❯ Yes" in pane.text() or pane.keys("Down"), every=0.3)
    pane.press_in_dialog("Enter")

    assert "mcp__controlroom__send_message" in team.hears("coordinator", "hello").tools
    assert team.decisions() == team.alerts() == []


def test_prompts_chat_and_tools_outlive_the_hub(team, sandbox, model):
    runs(model, "coordinator", "first")
    load = tool("ToolSearch", query="select:SendMessage")
    steps = (tool("Bash", command="touch second"), load, tool("SendMessage", to="other", message="psst"))
    steps += (room("create_task", subject="During the outage"),)
    model.on("coordinator", "make second", *steps, "Said while it was away.")
    model.on("coordinator", "use a tool", room("create_task", subject="After the outage"))
    team.up()
    pid = team.record().pid

    team.say("make first")
    asked = team.decision()
    hub = sandbox.hub_pid()
    psutil.Process(hub).kill()
    team.wait_for(lambda: sandbox.hub_pid() not in (None, hub))
    team.wait_for(lambda: team.decision().answerable)
    team.call("decide", id=asked.id, option="allow")
    team.says("first is settled")

    team.idle()
    team.say("make second")
    team.decision()
    pane = sandbox.pane("coordinator")
    pane.wait_for("Do you want to proceed?")
    hub = psutil.Process(sandbox.hub_pid())
    (keeper,) = [each for each in sandbox.processes() if "controlroom.hub" in each.cmdline() and each != hub]
    keeper.suspend()
    hub.kill()
    pane.press_in_dialog("Enter")
    team.hears("coordinator", "cannot check this message's recipient")
    team.hears("coordinator", "so nothing was done")
    pane.wait_for("Said while it was away.")
    keeper.resume()

    team.says("Said while it was away.")
    assert (team.idle()["pid"], team.decisions()) == (pid, [])
    team.say("use a tool")
    assert [task["subject"] for task in team.wait_for(lambda: sandbox.status()["tasks"])] == [
        "After the outage"
    ]
    assert team.texts("chat")[:5] == [
        *("make first", "first is settled", "make second", "Said while it was away.", "use a tool")
    ]
