"""Tasks that are reopened, re-linked or marked by others, and awkward outputs, through a real hub."""

import pytest

from controlroom.errors import Refused
from controlroom.host import outputs
from tests.harness.puppets import Puppet, team
from tests.rules.test_completion import done, letter, mail_to, task


def begun(sandbox, id):
    sandbox.wait_for(lambda: task(sandbox, id)["status"] == "in_progress", f"task {id} to be handed out")
    return Puppet(sandbox, task(sandbox, id)["owner"])


def test_work_on_a_result_that_no_longer_stands_is_called_off_and_handed_out_again(sandbox):
    sandbox.up(team(api="", docs=""))
    sandbox.call("create_task", subject="Schema", owner="api")
    sandbox.call("create_task", subject="Docs", owner="docs", blocked_by=["1"])
    api = begun(sandbox, "1")
    letter(api)
    done(api, "1", reason="Two tables")
    docs = begun(sandbox, "2")
    letter(docs)

    sandbox.controlroom("task", "update", "1", "--status", "pending", "--reason", "Refunds need a table")
    assert "waits for task 1, which was opened again. Do no more work" in letter(docs)
    assert "My note on task 1: Refunds need a table" in letter(api)
    done(api, "1", reason="Three tables")
    assert "Three tables" in letter(docs)

    sandbox.call("create_task", subject="Style", owner="api")
    sandbox.call("update_task", id="3", status="failed", reason="No idea")
    sandbox.call("update_task", id="2", blocked_by=["1", "3"])
    assert "now waits for another task" in letter(docs) and task(sandbox, "2")["status"] == "pending"


def test_whoever_marks_anothers_task_hears_the_verdict(sandbox):
    sandbox.up(team(api="", docs="") + '[checks]\ntests = "test -e good || ! echo 2 failed"')
    lead = Puppet(sandbox, "coordinator")
    lead.call("create_task", subject="Build", owner="api", check="tests")
    api = begun(sandbox, "1")
    letter(api)
    done(lead, "1")
    assert "2 failed" in letter(api)
    verdict = letter(lead)
    assert "2 failed" in verdict and "api has been told" in verdict

    assert "you get an alert" in sandbox.controlroom("task", "complete", "1").stdout
    (alert,) = sandbox.wait_for(lambda: sandbox.status()["alerts"])
    assert alert["code"] == "check_failed" and "2 failed" in alert["message"]
    assert "2 failed" in letter(api) and task(sandbox, "1")["tries"] == 1

    lead.call("create_task", subject="Docs", owner="docs", inputs=["never.md"], check="tests")
    done(lead, "2")
    assert "Task 2 is not complete" in letter(lead) and mail_to(sandbox, "docs") == []

    sandbox.write("good", "")
    done(lead, "1")
    assert "Task 1 (Build) is completed" in letter(lead)
    assert "Do no more work" in letter(api)
    assert "check_failed" not in [alert["code"] for alert in sandbox.status()["alerts"]]

    sandbox.controlroom("down")
    with pytest.raises(Refused, match="room is down"):
        sandbox.call("update_task", id="2", status="completed")


def test_a_coordinator_at_work_on_a_spare_task_is_stopped_when_another_claims_it(sandbox):
    sandbox.up(team(api=""))
    sandbox.call("create_task", subject="Spare")
    assert "Take it with claim_task" in letter(begun(sandbox, "1"))
    Puppet(sandbox, "api").call("claim_task")
    kind, state, text = mail_to(sandbox, "coordinator")[-1]
    assert (kind, state) == ("notice", "queued") and "claimed by api. Do no more work" in text


def test_a_join_reads_the_same_file_from_each_worktree(sandbox):
    sandbox.run("sh", "-c", "git init -q && git commit -q --allow-empty -m Start")
    sandbox.up(team(a="worktree = true", b="worktree = true"))
    for name in "ab":
        sandbox.call("create_task", subject="Try", owner=name, outputs=["plan.md"], on_done="chain")
    sandbox.call("create_task", subject="Compare", owner="coordinator", blocked_by=["1", "2"])
    plans = []
    for id in "12":
        owner = begun(sandbox, id)
        plans.append(sandbox.write(f"{sandbox.agent(owner.name)['cwd']}/plan.md", f"Plan {id}"))
        sandbox.run("sh", "-c", "git add plan.md && git commit -q -m Plan", cwd=plans[-1].parent)
        done(owner, id)
    assert "inputs:\n- {}\n- {}\n".format(*plans) in letter(begun(sandbox, "3"))


def test_a_folder_counts_for_what_was_written_in_it_and_not_for_caches(sandbox):
    sandbox.write("源 码/old.py", "pass")
    sandbox.up(team(api=""))
    sandbox.call("create_task", subject="Mend", owner="api", outputs=["源 码/"])
    api = begun(sandbox, "1")
    sandbox.write("源 码/__pycache__/old.pyc", "x")
    sandbox.write("源 码/.git/index", "x")
    with pytest.raises(Refused, match="was not written since"):
        done(api, "1")
    sandbox.write("源 码/deep/.env", "x")
    assert done(api, "1")["verified"]


def test_a_folder_too_large_to_search_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(outputs, "FILES_SEARCHED", 2)
    for name in "abc":
        (tmp_path / name).touch()
    assert "too many to search" in outputs.fault(outputs.Output(str(tmp_path), ""))


def test_a_verdict_on_an_output_that_was_since_rewritten_and_marked_again_does_not_count(sandbox):
    check = "seen=$(cat a.md); echo $seen >> runs; until [ -e go ]; do sleep 0.05; done; [ $seen = good ]"
    sandbox.up(team(api="") + f"[checks]\nslow = '{check}'")
    sandbox.call("create_task", subject="Write", owner="api", outputs=["a.md"], check="slow")
    api, runs = begun(sandbox, "1"), sandbox.write("runs", "")
    letter(api)
    sandbox.write("a.md", "good")
    done(api, "1")
    sandbox.wait_for(runs.read_text)
    began = task(sandbox, "1")["marked_at"]
    done(api, "1")
    assert task(sandbox, "1")["marked_at"] == began
    sandbox.wait_for(lambda: sandbox.write("a.md", "bad").stat().st_mtime > began)
    done(api, "1")
    sandbox.write("go", "")
    assert "is not complete" in letter(api) and runs.read_text().split() == ["good", "bad"]
