"""Each real CLI on a plan that runs out."""

import json
import threading

import pytest

from controlroom.errors import Refused
from tests.drivers.team import Team, toml
from tests.harness import room
from tests.harness.messages_api import CONTEXT_TOKENS
from tests.harness.plans import ClaudePlan, CodexPlan
from tests.harness.puppets import PUPPET, Puppet
from tests.harness.responses_api import shell

RESET = "The usage limit has reset"
COMPLETE = room("update_task", id="1", status="completed")
DAYS = 3 * 86400


def on_a_plan(sandbox, cli):
    if cli == "claude":
        return ClaudePlan(sandbox), sandbox.model
    return CodexPlan(sandbox), sandbox.codex


def task(sandbox, id="1"):
    return next(task for task in sandbox.status()["tasks"] if task["id"] == id)


def wait_for_limit(sandbox, team):
    sandbox.wait_for(lambda: "usage_limit" in team.alerts(), "the alert of the limit")
    (alert,) = sandbox.status()["alerts"]
    return sandbox.call("inspect", table="alert", key=alert["id"])


def press(sandbox, fix):
    return sandbox.call(fix["op"], **fix["args"])


@pytest.mark.parametrize("cli", ["claude", "codex"])
def test_a_task_waits_for_the_reset_and_is_finished_once(sandbox, cli):
    (plan, model), team = on_a_plan(sandbox, cli), Team(sandbox)
    model.on("w", "Task 1: ", plan.runs_out(6))
    model.on("w", RESET, COMPLETE, "Done")
    team.up(toml("agents.w", cli=cli))
    team.say("w", "Hello")
    (window,) = sandbox.wait_for(lambda: sandbox.status()["usage"], "its window")
    assert window == {"cli": cli, "window": "5h", "used_percent": 42, "resets_at": plan.resets_at}
    sandbox.wait_status("w", "idle")

    sandbox.call("create_task", subject="Write it", owner="w")
    wait_for_limit(sandbox, team)
    assert sandbox.call("inspect", table="account", key=cli)["limited_until"] == plan.resets_at
    mail = team.send("w", "Any news?")
    with team.without_hub():
        pass
    sandbox.wait_for(lambda: task(sandbox)["status"] == "completed", "the task")
    team.wait_read(mail)
    team.wait_said("w", "Done")
    assert len(plan.refused) == 1 and len(model.seen("w", RESET)) == 1

    def report():
        found = json.loads(sandbox.controlroom("usage", "--json").stdout)
        return found if found["total"]["tokens"] >= 3 * CONTEXT_TOKENS else None

    used = sandbox.wait_for(report, "three replies to be counted")
    (of_task,), (of_agent,) = used["tasks"], used["agents"]
    assert of_task["tokens"] * 3 == of_agent["tokens"] * 2 == task(sandbox)["tokens_used"] * 3
    assert of_agent["tokens"] == sandbox.agent("w")["tokens_used"]
    assert (of_agent["cost"] is None) == (cli == "codex")
    assert [limit["cli"] for limit in used["limits"] if limit["ended_at"]] == [cli]
    assert team.alerts() == {}


def test_claude_codes_dialog_for_a_long_wait_needs_no_key(sandbox):
    (plan, model), team = on_a_plan(sandbox, "claude"), Team(sandbox)
    model.on("w", "Task 1: ", plan.runs_out(DAYS))
    model.on("w", RESET, COMPLETE, "Done")
    team.up(toml("agents.w", cli="claude"))
    sandbox.call("create_task", subject="Write it", owner="w")
    alert = wait_for_limit(sandbox, team)
    sandbox.wait_for(lambda: team.record("w")["limit_dialog"], "its dialog")
    assert team.decisions() == []

    plan.lift()
    press(sandbox, alert["fixes"][0])
    sandbox.wait_for(lambda: task(sandbox)["status"] == "completed", "the task")
    (request,) = model.seen("w", RESET)
    assert "Task 1: Write it" in request.everything and len(plan.refused) == 1


def test_a_limit_that_codex_met_with_no_hub_gives_its_task_to_another_cli(sandbox):
    (plan, model), team = on_a_plan(sandbox, "codex"), Team(sandbox)
    hub_is_away = threading.Event()

    def run_out(request):
        hub_is_away.wait(60)
        return plan.runs_out(DAYS)(request)

    model.on("w", "Task 1: ", ["The schema is written", shell("echo schema")], run_out)
    team.up(toml("agents.w", cli="codex") + f"[templates.spare]\n{PUPPET}")
    sandbox.call("create_task", subject="Write it", owner="w")
    team.wait_said("w", "echo schema")
    pane = sandbox.pane("w")
    with team.without_hub():
        hub_is_away.set()
        pane.wait_for("usage limit")
    alert = wait_for_limit(sandbox, team)
    assert sandbox.call("inspect", table="account", key="codex")["limited_until"] == plan.resets_at

    assert press(sandbox, alert["fixes"][1]) == ["1"]
    sandbox.wait_for(lambda: (task(sandbox)["owner"], task(sandbox)["status"]) == ("spare-1", "in_progress"))
    (brief,) = Puppet(sandbox, "spare-1").read()
    assert "The schema is written" in brief["text"] and "echo schema" in brief["text"]
    assert team.record("w")["error"] is None


def test_main_goes_on_with_the_users_question_and_the_budget_holds_the_next_task(sandbox):
    (plan, model), team = on_a_plan(sandbox, "claude"), Team(sandbox)
    model.on("main", "How far are we?", plan.runs_out(1))
    model.on("main", RESET, "Halfway")
    team.up(f"[agents.main]\n[agents.w]\n{PUPPET}[budget]\nusd_per_day = 0.001\n")
    team.say("main", "How far are we?")
    team.wait_said("main", "Halfway")
    sandbox.wait_for(lambda: sandbox.agent("main")["cost"], "a cost")

    sandbox.call("create_task", subject="Write it", owner="w")
    decision = team.wait_decision()
    with pytest.raises(Refused, match="budget"):
        Puppet(sandbox, "w").call("claim_task", id="1")
    sandbox.controlroom("decide", decision["id"], "Keep them waiting")
    (alert,) = sandbox.wait_for(lambda: sandbox.status()["alerts"], "the alert of the budget")
    assert (task(sandbox)["status"], team.decisions()) == ("pending", [])
    press(sandbox, sandbox.call("inspect", table="alert", key=alert["id"])["fixes"][0])
    sandbox.wait_for(lambda: task(sandbox)["status"] == "in_progress" and not team.alerts(), "the task")
