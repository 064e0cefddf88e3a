"""Mail that should start nobody, loops through the shell, and records that kept their state in a text."""

import shlex

import pytest

from controlroom.drivers.claude.tools import Call
from controlroom.drivers.codex.wire import Item
from controlroom.drivers.talk import only_talks
from controlroom.model.packing import unpack
from controlroom.rules import choices, delivery, routing
from controlroom.rules.actions import Ask, Start, Withdraw


@pytest.mark.parametrize("kind", ["task", "notice"])
@pytest.mark.parametrize(
    ("status", "owner", "starts"),
    [
        ("in_progress", "api", True),
        ("in_progress", "docs", False),
        ("cancelled", "api", False),
        ("completed", "api", False),
    ],
)
def test_mail_about_a_task_starts_a_worker_only_while_that_is_its_own(world, kind, status, owner, starts):
    world.agent("api", status="stopped", stopped_by="down"), world.agent("docs")
    world.task("1", owner, status=status)
    world.mail("controlroom", "api", kind, task="1")
    assert (Start("api") in world.wait()) == starts
    assert ("api" in world.room.mail_index.woken) == starts


def test_up_brings_back_a_worker_that_died_with_the_room_or_has_a_task(world):
    api = world.agent("api", status="dead")
    world.mail("coordinator", "api")
    assert routing.stays_dead(world.room, api)
    main = world.set(world.room.agents["main"], status="dead")
    assert not routing.stays_dead(world.room, api)
    world.set(main, since=world.now + 3600)
    assert routing.stays_dead(world.room, api)
    world.task("1", "api", status="in_progress")
    assert not routing.stays_dead(world.room, api)


def test_the_reminder_for_main_is_one_that_wakes_it(world):
    world.mail("coordinator", "main", state="read")
    assert world.alerts(61) == ["unanswered"]
    (remind,) = world.alert("unanswered").fixes
    assert (remind["op"], remind["args"]["to"]) == ("say", "main")


@pytest.mark.parametrize(
    ("script", "talks"),
    [
        ("controlroom send docs 'Thanks; make && more'", True),
        ("cd /p && /bin/controlroom send docs - <<'END'\nIt's done\nEND", True),
        ("echo Thanks | controlroom send docs -", True),
        ("controlroom read 2>&1; controlroom task list", True),
        ("controlroom send docs - < report.md", True),
        ("pytest; controlroom send docs Passed", False),
        ("controlroom send docs Starting\nmake", False),
        ("controlroom task add More", False),
        ("grep controlroom README.md", False),
        ("cat controlroom.toml", False),
        ("controlroom send docs 'unclosed", False),
    ],
)
def test_a_shell_command_that_only_passes_messages_is_no_work(script, talks):
    assert only_talks(script) == talks
    assert Call("Bash", {"command": script}).only_talks == talks
    assert (
        Item(id="1", type="commandExecution", command=shlex.join(["/bin/bash", "-lc", script])).only_talks
        == talks
    )


def test_a_choice_from_the_first_release_keeps_its_cause_whatever_its_words(world):
    task = world.task("1", "coordinator", confirm=True)
    stored = {"id": "1", "kind": "choice", "agent": "controlroom", "summary": "?", "blocks": ["1"]}
    old = world.put(unpack("decision", stored | {"ref": "confirm:1", "options": ["Go", "Stop"]}))
    assert world.did(Ask | Withdraw) == []
    assert [choices.outcome(old, answer) for answer in ("Go", "Stop", "deny")] == [
        "start",
        "cancel",
        "cancel",
    ]
    world.set(task, status="cancelled")
    assert world.did(Withdraw) == [Withdraw(old)]


def test_a_request_from_the_first_release_still_wakes_a_program(world):
    world.agent("api", can=["stop"])
    world.mail("coordinator", "api", why="api has not fetched it yet")
    world.wait()
    assert delivery.may_start(world.room, "api")
