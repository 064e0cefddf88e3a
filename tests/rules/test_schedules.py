"""Schedules: when they are due, and that each run happens once."""

import json
import os
import signal
import sqlite3
import time
from contextlib import closing
from datetime import datetime

import pytest

from controlroom.config import load
from controlroom.errors import Refused
from controlroom.model import timetable
from tests.harness.puppets import Puppet, team
from tests.rules.test_completion import done, letter, task

DIGEST = '[schedules.digest]\nevery = "{every}"\nowner = "wiki"\nprompt = "Sum up"\n'
ARTICLE = """
[[pipelines.article.steps]]
owner = "wiki"
prompt = "Research {topic}"
outputs = ["drafts/{topic}.md"]
[[pipelines.article.steps]]
owner = "coordinator"
prompt = "Publish"
"""


@pytest.fixture
def new_york(monkeypatch):
    monkeypatch.setenv("TZ", "EST5EDT,M3.2.0,M11.1.0")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


def runs(expression, start, count):
    moments = [datetime.fromisoformat(start).timestamp()]
    for _ in range(count):
        moments.append(timetable.next_by_cron(expression, moments[-1]))
    return [time.strftime("%d %H:%M %Z", time.localtime(moment)) for moment in moments[1:]]


@pytest.mark.parametrize(
    ("expression", "start", "expected"),
    [
        ("0 7 * * 1-5", "2027-01-08T07:00", ["11 07:00 EST", "12 07:00 EST"]),
        ("30 2 * * *", "2027-03-13T00:00", ["13 02:30 EST", "14 03:30 EDT", "15 02:30 EDT"]),
        ("30 1 * * *", "2027-11-06T00:00", ["06 01:30 EDT", "07 01:30 EDT", "08 01:30 EST"]),
        ("0 * * * *", "2027-03-14T00:30", ["14 01:00 EST", "14 03:00 EDT", "14 04:00 EDT"]),
        ("0 * * * *", "2027-11-07T00:30", ["07 01:00 EDT", "07 01:00 EST", "07 02:00 EST"]),
    ],
)
def test_daylight_saving_neither_skips_nor_doubles_a_run(new_york, expression, start, expected):
    assert runs(expression, start, len(expected)) == expected


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ('cron = "0 25 * * *"', r"schedules.digest.cron: .*bad hour.*0 7 \* \* 1-5"),
        ('cron = "daily"', r"schedules.digest.cron: .*five fields.*0 7"),
        ('cron = "0 0 30 2 *"', r"schedules.digest.cron: .*0 7"),
        ('every = "soon"', 'schedules.digest.every: .*"30m"'),
        ("every = 30", 'schedules.digest.every: .*"30m"'),
        ('every = "0s"', 'schedules.digest.every: .*"30m"'),
        ("", "schedules.digest: give either cron"),
        ('every = "1h"\npipeline = "article"', "schedules.digest: give either owner"),
        ('every = "1h"\ncheck = "tests"', "schedules.digest.check"),
        ('evry = "1h"', "did you mean 'every'"),
    ],
)
def test_a_bad_schedule_is_refused_with_its_key_and_an_example(tmp_path, lines, words):
    text = f'[agents.wiki]\n[schedules.digest]\nowner = "wiki"\nprompt = "Sum up"\n{lines}\n'
    (tmp_path / "controlroom.toml").write_text(text)
    with pytest.raises(Refused, match=words):
        load(tmp_path)


def schedule(sandbox):
    (row,) = sandbox.call("schedules")
    return row


def test_a_run_happens_once_is_skipped_while_open_and_alerts_when_it_fails(sandbox):
    sandbox.up(team(wiki="") + DIGEST.format(every="1s"))
    sandbox.wait_for(lambda: schedule(sandbox)["tasks"])
    os.kill(sandbox.hub_pid(), signal.SIGKILL)
    sandbox.wait_for(lambda: schedule(sandbox)["skipped"] >= 2)
    assert [row["subject"] for row in sandbox.status()["tasks"]] == ["Sum up"]
    assert "skipped while it was open" in sandbox.controlroom("schedules").stdout
    screen = sandbox.open("controlroom")
    screen.wait_for("Sum up")
    screen.keys("Escape")
    screen.keys("3", "S")
    screen.wait_for("Schedules", "every 1s", "under way (#1)", "Next")

    wiki = Puppet(sandbox, "wiki")
    assert "Sum up" in letter(wiki)
    wiki.call("update_task", id="1", status="failed", reason="No log")
    sandbox.wait_for(
        lambda: ("task_failed", "1") in [(a["code"], a["task"]) for a in sandbox.status()["alerts"]]
    )
    sandbox.wait_for(lambda: schedule(sandbox)["tasks"] == ["2"])


def test_runs_missed_while_down_are_made_up_by_one(sandbox):
    sandbox.up(team(wiki="") + DIGEST.format(every="1d"))
    assert sandbox.status()["tasks"] == []
    sandbox.controlroom("down")
    assert schedule(sandbox)["next_at"] is None
    hub = sandbox.hub_pid()
    os.kill(hub, signal.SIGTERM)
    sandbox.wait_for(lambda: sandbox.hub_pid() != hub)
    three_days_ago = f"UPDATE records SET data = json_set(data, '$.next_at', {time.time() - 3 * 86400})"
    with closing(sqlite3.connect(sandbox.state / "journal.db")) as journal, journal:
        journal.execute(f"{three_days_ago} WHERE kind = 'schedule'")

    sandbox.up()
    sandbox.wait_for(lambda: [row["status"] for row in sandbox.status()["tasks"]] == ["in_progress"])
    done(Puppet(sandbox, "wiki"), "1")
    (row,) = json.loads(sandbox.controlroom("schedules", "--json").stdout)
    assert (row["last_result"], row["tasks"], row["skipped"]) == ("completed", ["1"], 0)
    assert datetime.fromisoformat(row["next_at"]).timestamp() > time.time() + 80_000


def test_a_run_that_cannot_start_is_an_alert_and_leaves_no_task(sandbox):
    sandbox.up(
        team(wiki="") + ARTICLE + '[schedules.news]\nevery = "1s"\npipeline = "article"\ntopic = "a/b"\n'
    )
    (alert,) = sandbox.wait_for(lambda: sandbox.status()["alerts"])
    assert alert["code"] == "schedule_failed" and "cannot hold a slash" in alert["message"]
    assert sandbox.status()["tasks"] == [] and schedule(sandbox)["last_result"] == "not_started"


def test_a_run_queues_behind_the_whole_of_one_with_the_same_outputs(sandbox):
    sandbox.up(team(wiki="") + ARTICLE)
    sandbox.call("run_pipeline", name="article", topic="tea")
    sandbox.wait_for(lambda: task(sandbox, "1")["status"] == "in_progress")
    assert sandbox.call("run_pipeline", name="article", topic="tea")[0]["blocked"]
    sandbox.write("drafts/tea.md", "Tea")
    done(Puppet(sandbox, "wiki"), "1")
    sandbox.wait_for(lambda: task(sandbox, "2")["status"] == "in_progress")
    assert task(sandbox, "3")["status"] == "pending"
    assert not sandbox.call("run_pipeline", name="article", topic="milk")[0]["blocked"]
    sandbox.call("cancel_chain", id="5")
    sandbox.call("cancel_chain", id="2")
    sandbox.wait_for(lambda: task(sandbox, "3")["status"] == "in_progress")
