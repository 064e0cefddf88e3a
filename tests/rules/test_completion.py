"""Verified completion, checks and handoffs, through a real hub, with agents that the test plays."""

import os
import signal
import time

import psutil
import pytest

from controlroom.errors import Refused
from tests.harness.puppets import PUPPET, Puppet, team


def task(sandbox, id):
    return sandbox.call("inspect", table="task", key=id)


def done(agent, id, **fields):
    return agent.call("update_task", id=id, status="completed", **fields)


def letter(agent):
    """The texts of its next mail."""
    return "\n".join(message["text"] for message in agent.sandbox.wait_for(agent.read))


def mail_to(sandbox, name):
    return [(m["kind"], m["state"], m["text"]) for m in sandbox.call("log")["messages"] if m["to"] == name]


def decision(sandbox):
    return sandbox.wait_for(lambda: sandbox.status()["decisions"])[0]


def test_a_false_completion_is_refused_and_the_third_becomes_a_decision(sandbox):
    sandbox.up(team(api=""))
    api, old = Puppet(sandbox, "api"), sandbox.write("old.md", "From last week")
    sandbox.call("create_task", subject="Write", owner="api", outputs=["new.md", "old.md", "site"])
    assert f"- {sandbox.project}/new.md" in letter(api)

    with pytest.raises(Refused, match=r"new.md is missing; .*old.md was not written since .*site is missing"):
        done(api, "1")
    sandbox.write("new.md", "")
    sandbox.write("site/a/index.html", "")
    with pytest.raises(Refused, match=r"new.md is empty; .*site is empty. It stays open. Put that right"):
        done(api, "1")
    assert sandbox.status()["decisions"] == []
    with pytest.raises(Refused, match="The user is being asked"):
        done(api, "1")
    asked = decision(sandbox)
    assert "in 3 tries" in asked["summary"] and "new.md is empty" in asked["details"]
    sandbox.controlroom("decide", asked["id"], "try again")
    assert "try task 1 (Write) again" in letter(api) and task(sandbox, "1")["status"] == "in_progress"

    for _ in range(3):
        with pytest.raises(Refused):
            done(api, "1")
    decision(sandbox)
    old.rename(sandbox.project / "new.md")
    sandbox.write("old.md", "Today")
    sandbox.write("site/a/index.html", "<p>")
    assert done(api, "1", reason="Three files")["verified"]
    sandbox.wait_for(lambda: not sandbox.status()["decisions"])
    ((kind, state, text),) = mail_to(sandbox, "coordinator")
    assert (kind, state) == ("notice", "queued") and "completed and verified, by api.\nThree files" in text


@pytest.mark.parametrize(("option", "status"), [("Accept it as it is", "completed"), ("deny", "failed")])
def test_the_user_settles_a_task_that_keeps_being_refused(sandbox, option, status):
    sandbox.up(team(api=""))
    api = Puppet(sandbox, "api")
    sandbox.call("create_task", subject="Write", owner="api", outputs=["a.md"])
    letter(api)
    for _ in range(3):
        with pytest.raises(Refused):
            done(api, "1")
    sandbox.call("decide", id=decision(sandbox)["id"], option=option)
    assert (task(sandbox, "1")["status"], task(sandbox, "1")["verified"]) == (status, False)


def test_a_check_runs_in_the_background_with_a_time_limit_and_is_not_the_user(sandbox):
    checks = """[checks]
    lint = '''controlroom say hello; echo "$CONTROLROOM_OUTPUTS" > seen
        grep good "a b.md" || ! echo Line 1 is bad'''
    slow = "sleep 600"
    """
    sandbox.up(team(api="") + checks)
    api = Puppet(sandbox, "api")
    sandbox.call("create_task", subject="Write", owner="api", outputs=["a b.md", "c.md"], check="lint")
    assert "must pass the check `lint`" in letter(api)
    sandbox.write("a b.md", "bad")
    sandbox.write("c.md", "x")
    result = done(api, "1")
    assert (result["status"], result["checking"]) == ("in_progress", True) and "is running" in result["note"]
    verdict = letter(api)
    assert "`lint` failed with status 1" in verdict and "Line 1 is bad" in verdict
    assert "Only the user may do that" in verdict and mail_to(sandbox, "main") == []
    assert (sandbox.project / "seen").read_text() == f"{sandbox.project}/a b.md\n{sandbox.project}/c.md\n"

    sandbox.write("a b.md", "good")
    done(api, "1")
    assert "The check `lint` passed" in letter(api) and task(sandbox, "1")["verified"]

    sandbox.up(team("check_timeout = 0.5", api="") + checks)
    sandbox.call("create_task", subject="Wait", owner="api", check="slow")
    letter(api)
    done(api, "2")
    assert "`slow` took over 0.5 seconds" in letter(api) and task(sandbox, "2")["tries"] == 1
    assert not [p for p in sandbox.processes() if p.cmdline() == ["sleep", "600"]]


def test_a_check_in_flight_survives_the_hub_and_ends_with_its_task(sandbox):
    sandbox.up(
        team(api="", docs="") + """[checks]\ngate = 'echo $$ >> runs; until [ -e go ]; do sleep 0.05; done'"""
    )
    api, file = Puppet(sandbox, "api"), sandbox.write("runs", "")

    def run(number):
        return psutil.Process(int(sandbox.wait_for(lambda: file.read_text().split()[number:])[0]))

    def ended(process):
        return sandbox.wait_for(lambda: not process.is_running() or process.status() == psutil.STATUS_ZOMBIE)

    sandbox.call("create_task", subject="Dropped", owner="api", check="gate")
    letter(api)
    done(api, "1")
    dropped = run(0)
    sandbox.call("update_task", id="1", status="cancelled")
    ended(dropped)

    sandbox.call("create_task", subject="Build", owner="api", check="gate")
    sandbox.call("create_task", subject="Document", owner="docs", blocked_by=["2"])
    sandbox.wait_for(lambda: task(sandbox, "2")["status"] == "in_progress")
    done(api, "2")
    orphan = run(1)
    sandbox.status()  # the hub has noted the process by the time that it answers
    os.kill(sandbox.hub_pid(), signal.SIGKILL)
    run(2)
    ended(orphan)
    sandbox.write("go", "")
    sandbox.wait_for(lambda: task(sandbox, "3")["status"] == "in_progress")
    assert [kind for kind, _, _ in mail_to(sandbox, "docs")] == ["task"]


def test_chain_wakes_only_the_next_owner_and_notify_waits_for_a_release(sandbox):
    sandbox.up(team(api="", docs=""))
    lead, api = Puppet(sandbox, "coordinator"), Puppet(sandbox, "api")
    lead.call("create_task", subject="Schema", owner="api", outputs=["schema.sql"])
    letter(api)
    lead.call(
        "create_task", subject="Docs", owner="docs", blocked_by=["1"], inputs=["style.md"], on_done="notify"
    )
    lead.call("create_task", subject="Release", owner="api", blocked_by=["2"])
    sandbox.write("schema.sql", "create table")
    done(api, "1", reason="Two tables")

    assert sandbox.wait_for(lambda: task(sandbox, "2")["waiting"]) == "its input style.md is missing"
    assert sandbox.agent("docs")["status"] == "stopped"
    sandbox.write("style.md", "Be brief")
    sandbox.wait_for(lambda: task(sandbox, "2")["status"] == "in_progress")
    docs = Puppet(sandbox, "docs")
    brief = letter(docs)
    assert f"inputs:\n- {sandbox.project}/schema.sql\n- {sandbox.project}/style.md" in brief
    assert all(part in brief for part in ("Two tables", "CLAUDE.md and AGENTS.md", "Stopping is allowed"))
    assert [(kind, state) for kind, state, _ in mail_to(sandbox, "coordinator")] == [("fyi", "held")]

    assert not done(docs, "2")["verified"]
    assert 'holds up task 3 until coordinator calls release_task with id="2"' in letter(lead)
    assert sandbox.status()["tasks"][2]["blocked"]
    with pytest.raises(Refused, match="for coordinator to release"):
        docs.call("release_task", id="2")
    lead.controlroom("task", "release", "2")
    assert "Task 3: Release" in letter(api)


def test_a_task_in_a_worktree_is_verified_there_and_merged_before_the_next(sandbox):
    for command in (["init", "-q"], ["commit", "-q", "--allow-empty", "-m", "Start"]):
        sandbox.run("git", *command)
    sandbox.up(team(api="worktree = true", docs="") + '[checks]\nhere = "test -s api.py"')
    sandbox.write("spec.md", "Not committed")
    fields = {"inputs": ["spec.md"], "outputs": ["api.py"], "check": "here"}
    sandbox.call("create_task", subject="Build", owner="api", **fields)
    sandbox.call("create_task", subject="Docs", owner="docs", blocked_by=["1"])
    sandbox.wait_for(lambda: task(sandbox, "1")["status"] == "in_progress")
    api, tree = Puppet(sandbox, "api"), sandbox.agent("api")["cwd"]
    brief = letter(api)
    assert f"- {tree}/api.py" in brief and f"- {sandbox.project}/spec.md" in brief

    sandbox.write("api.py", "in the wrong place")
    with pytest.raises(Refused, match=f"{tree}/api.py is missing"):
        done(api, "1")
    sandbox.write(f"{tree}/api.py", "pass")
    sandbox.run("sh", "-c", "git add . && git commit -qm Build", cwd=tree)
    done(api, "1")
    assert "branch controlroom/1-build, waits for the user to review it" in letter(
        Puppet(sandbox, "coordinator")
    )
    assert task(sandbox, "2")["status"] == "pending"
    sandbox.call("release_task", id="1")
    sandbox.wait_for(lambda: task(sandbox, "2")["status"] == "in_progress")
    brief = letter(Puppet(sandbox, "docs"))
    assert "branch controlroom/1-build" in brief and f"- {tree}/api.py" in brief


def test_files_that_a_new_worktree_brings_do_not_count_as_written(sandbox):
    sandbox.write("api.py", "pass")
    sandbox.run("sh", "-c", "git init -q && git add . && git commit -qm Start")
    sandbox.up(team(api="worktree = true"))
    sandbox.call("create_task", subject="Mend", owner="coordinator", outputs=["api.py"])
    sandbox.wait_for(lambda: task(sandbox, "1")["attempt"] == 1)
    sandbox.call("update_task", id="1", owner="api")
    sandbox.wait_for(lambda: task(sandbox, "1")["attempt"] == 2)
    with pytest.raises(Refused, match="was not written since"):
        done(Puppet(sandbox, "api"), "1")


ARTICLE = f"""
[agents.wiki]\n{PUPPET}
[[pipelines.article.steps]]
owner = "wiki"
prompt = "Research {{topic}} as {{json}}"
outputs = ["drafts/{{topic}}-{{date}}.md"]
[[pipelines.article.steps]]
owner = "wiki"
prompt = "Publish {{topic}}\\nTo the blog"
confirm = true
[[pipelines.article.steps]]
owner = "coordinator"
prompt = "Announce it"
"""


def test_a_pipeline_takes_a_safe_topic_asks_before_a_step_and_stops_at_a_failure(sandbox):
    sandbox.up(team() + ARTICLE)
    for topic in ("../x", "a/b", "..", "/etc/x", "~", "a\nb", "字" * 60, " "):
        with pytest.raises(Refused, match="topic"):
            sandbox.call("run_pipeline", name="article", topic=topic)
    assert "Known: article" in sandbox.controlroom("run", "artcle", "x", check=False).stderr
    days = [time.strftime("%Y%m%d")]
    assert "Publish 猫 {date}" in sandbox.controlroom("run", "article", "猫", "{date}").stdout
    (output,) = task(sandbox, "1")["outputs"]
    assert output in [f"drafts/猫 {{date}}-{day}.md" for day in (*days, time.strftime("%Y%m%d"))]
    assert [t["blocked_by"] for t in sandbox.status()["tasks"]] == [[], ["1"], ["2"]]

    sandbox.wait_for(lambda: task(sandbox, "1")["status"] == "in_progress")
    wiki = Puppet(sandbox, "wiki")
    assert "Research 猫 {date} as {json}" in letter(wiki)
    wiki.call("update_task", id="1", status="failed", reason="No sources")
    (alert,) = sandbox.wait_for(lambda: sandbox.status()["alerts"])
    assert (alert["code"], alert["task"]) == ("task_failed", "1")
    assert "failed.\nNo sources" in mail_to(sandbox, "coordinator")[0][2]
    retry = sandbox.call("inspect", table="alert", key=alert["id"])["fixes"][0]
    sandbox.call(retry["op"], **retry["args"])
    assert "Task 1:" in letter(wiki) and sandbox.status()["alerts"] == []

    sandbox.write(output, "Cats")
    done(wiki, "1")
    asked = decision(sandbox)
    assert asked["blocks"] == ["2"] and "To the blog" in asked["details"]
    with pytest.raises(Refused, match="blocked"):
        wiki.call("claim_task", id="2")
    sandbox.controlroom("decide", asked["id"], "Start")
    assert "Task 2: Publish" in letter(wiki)

    sandbox.controlroom("run", "article", "dog\u200cs")  # Persian and emoji are spelled with joiners
    sandbox.controlroom("task", "complete", "4", "--force")
    sandbox.controlroom("decide", decision(sandbox)["id"], "Cancel the rest")
    assert [t["status"] for t in sandbox.status()["tasks"][3:]] == ["completed", "cancelled", "cancelled"]


def test_a_program_that_waits_for_mail_waits_for_its_slot(sandbox):
    sandbox.up(team("max_working = 1", api="", docs=""))
    lead, api, docs = (Puppet(sandbox, name) for name in ("coordinator", "api", "docs"))
    lead.send("api", "First")
    letter(api)
    docs.begin("await_mail")
    second = lead.send("docs", "Second")["id"]
    sandbox.wait_for(lambda: "free slot" in sandbox.call("inspect", table="message", key=second)["why"])
    assert sandbox.wait_status("docs", "idle")
    api.rest("Done")
    docs.finish()
    assert letter(docs) == "Second"


def test_work_that_was_cut_off_continues_after_up_and_after_a_resume(sandbox):
    sandbox.up(team("alert_after = 1", api=""))
    sandbox.call("create_task", subject="Build", owner="api")
    sandbox.wait_for(lambda: task(sandbox, "1")["status"] == "in_progress")

    def restart():
        sandbox.controlroom("down")
        sandbox.up()
        sandbox.wait_status("api", "unknown")
        return Puppet(sandbox, "api")

    assert [message["kind"] for message in restart().read()] == ["task"]
    api = restart()
    line = "Your work on task 1 (Build) was interrupted. Check what is already done, then continue"
    assert letter(api).startswith(line)
    assert api.call("list_tasks")[0]["brief"].startswith("Task 1: Build")

    os.kill(sandbox.agent("api")["pid"], signal.SIGKILL)
    sandbox.wait_for(lambda: "owner_died" in [alert["code"] for alert in sandbox.status()["alerts"]])
    assert letter(Puppet(sandbox, "api")).startswith(line)
    assert len(mail_to(sandbox, "api")) == 3
    sandbox.wait_for(lambda: "owner_died" not in [alert["code"] for alert in sandbox.status()["alerts"]])
