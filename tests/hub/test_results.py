"""What a model is given of a tool's result stays small however long the room has run."""

import json

from controlroom.api import public
from controlroom.hub.serving.results import for_model
from controlroom.rules import routing
from tests.rules.world import World


def test_a_long_task_list_is_short_and_has_what_matters_first():
    world = World()
    for number in range(300):
        world.task(f"f{number}", "api", status="completed", reason="Done. " * 500, outputs=["a.md"] * 20)
    for number in range(300):
        world.task(f"p{number}")
    world.task("theirs", "docs", status="in_progress")
    world.task("mine", "api", status="in_progress")
    rows = [public.task(world.room, task) for task in world.room.tasks.values()]
    rows[-1]["brief"] = "All of it"

    text = for_model("list_tasks", {}, rows)
    listed = json.loads(text)
    assert len(text) < 6_000
    assert [row["id"] for row in listed[:3]] == ["mine", "theirs", "p0"] and listed[0]["brief"] == "All of it"
    assert listed[30]["id"] == "f299" and listed[-1]["note"].startswith("272 more are not finished")
    assert json.loads(for_model("list_tasks", {"id": "f0"}, rows[:1]))[0]["reason"] == "Done. " * 500
    assert json.loads(for_model("update_task", {}, rows[0])) == {
        "id": "f0",
        "status": "completed",
        "owner": "api",
    }


def test_workers_that_stopped_long_ago_are_not_named_but_can_be_written_to():
    world = World()
    for number in range(300):
        world.agent(f"worker-{number}", template="worker", status="stopped", since=number)
    world.agent("wiki", status="stopped", since=0)
    world.task("1", "worker-7")
    room, lead = world.room, world.room.agents["coordinator"]
    named = [agent.name for agent in routing.worth_naming(room, routing.contacts(room, lead))]
    assert named == ["main", "worker-7", *(f"worker-{number}" for number in range(295, 300)), "wiki"]
    assert routing.refusal(room, lead, "worker-0") is None
    assert len(routing.refusal(room, lead, "nobody")) < 200
