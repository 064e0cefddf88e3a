"""A worker's trouble wakes its lead first, and reaches the user only if it lasts or keeps coming back."""

import pytest

from controlroom.model import trouble
from controlroom.model.records import Entry


def told(world):
    """What leads were told since the last look."""
    world.wait()
    reports, world.reports = world.reports, []
    return [(report.lead, report.text) for report in reports if report.lead]


def run(world, agent, *calls):
    """A call that starts with `!` fails."""
    for call in calls:
        world.now += 0.001
        text = call.removeprefix("!")
        world.put(
            Entry(id=str(world.now), time=world.now, agent=agent, kind="ran", text=text, failed=text != call)
        )


def test_a_death_wakes_the_lead_once_and_the_user_after_alert_after(world):
    api = world.agent("api", status="working")
    world.task("1", "api", status="in_progress")
    world.mail("coordinator", "api")
    world.set(api, status="dead", why="exited with status 9")
    ((lead, text),) = told(world)
    assert lead == "coordinator" and "api died: exited with status 9. It was on task 1" in text
    assert world.alerts(59) == []
    assert world.alerts(2) == ["agent_died", "mail_waiting", "owner_died"]
    assert told(world) == []


def test_a_death_that_the_lead_mends_raises_nothing_until_the_third_in_ten_minutes(world):
    api = world.agent("api", pinned=True)
    for pause in (400, 400, 100):
        world.set(api, status="dead")
        assert "resume_agent" in told(world)[0][1] and world.alerts(5) == []
        world.set(api, status="idle")
        assert world.alerts(pause) == [] and world.room.agents["api"].troubles == []
    world.set(api, status="dead")
    assert "third time in ten minutes" in told(world)[0][1]
    assert world.alerts() == ["agent_died"]


@pytest.mark.parametrize(
    "lead", [{"status": "dead"}, {"status": "stopped", "stopped_by": "user"}, {"error": "billing_error"}]
)
def test_with_no_lead_to_wake_the_user_is_told_at_once(world, lead):
    world.set(world.room.agents["coordinator"], **lead)
    world.agent("api", status="dead")
    assert told(world) == []
    assert ("agent_died", "api") in [(alert.code, alert.agent) for alert in world.room.alerts.values()]


def test_an_agent_that_cannot_be_started_is_for_the_user_at_once(world):
    world.agent("api", status="dead", evidence="launch", why="exited with status 2", last_output=["No flag"])
    assert "could not be started" in told(world)[0][1]
    assert world.alert("agent_died").message.endswith("exited with status 2. Its last output: No flag")


def test_a_stall_takes_the_words_of_both_turns_to_the_lead_and_the_row(world):
    api = world.agent("api")
    said = ["Which database?", "I still need to know."]
    world.task("1", "api", status="in_progress", nudged_at=world.now, owner_said=said)
    assert world.alerts(4) == []
    ((_, text),) = told(world)
    assert "It said: Which database?\nThen it said: I still need to know." in text
    row = trouble.described(world.room, world.room.agents["api"])
    assert row == "stalled: “Which database?” then “I still need to know.”"
    assert world.alerts(60) == ["unmarked_done"] and "Which database?" in world.alert("unmarked_done").message
    world.set(api, status="working")
    assert world.alerts() == [] and trouble.described(world.room, world.room.agents["api"]) == ""


@pytest.mark.parametrize(
    ("calls", "loops"),
    [
        (["!pytest"] * 10, True),
        (["!pytest"] * 10 + ["pytest"], True),  # the last has yet to fail
        (["!pytest"] * 9, False),
        (["pytest"] * 60, False),
        (["!pytest"] * 10 + ["Edit api.py"], False),
        (["Edit api.py", "!pytest"] * 15, False),
        (["sleep 1", "!pytest"] * 25, True),
        ([f"!pytest test_{number}.py" for number in range(60)], False),
    ],
)
def test_what_counts_as_a_tool_loop(world, calls, loops):
    world.agent("api", status="working")
    run(world, "api", *calls)
    assert world.alerts(2) == []
    assert ["one call that fails: pytest" in text for _, text in told(world)] == ([True] if loops else [])
    assert world.alerts(60) == (["tool_loop"] if loops else [])


def test_a_tool_loop_ends_with_its_turn(world):
    api = world.agent("api", status="working")
    run(world, "api", *["!pytest"] * 60)
    assert world.alerts(62) == ["tool_loop"]
    world.set(api, status="idle")
    assert world.alerts() == []
    world.set(api, status="working")
    run(world, "api", "!pytest")
    assert world.alerts(70) == []


def test_a_message_loop_that_ends_once_the_lead_knows_raises_nothing(world):
    world.agent("api", pinned=True)
    world.agent("docs", pinned=True)
    for _ in range(6):
        world.mail("api", "docs", "reply", state="read")
        world.mail("docs", "api", "reply", state="read")
    assert "api and docs keep answering each other" in told(world)[0][1]
    for _ in range(100):
        assert world.alerts(1) == []
