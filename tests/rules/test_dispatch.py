"""Who gets a ready task, and what the limits delay."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from controlroom.rules.actions import Ask, Deliver, Dispatch, Look, Start, Stop, Withdraw
from controlroom.rules.delivery import may_start
from tests.rules.world import World


def handed(world):
    return {action.task.id: action.owner for action in world.did(Dispatch)}


def waiting(world, id):
    return world.room.tasks[id].waiting


@pytest.mark.parametrize(
    ("blocker", "goes"),
    [
        ({"status": "completed"}, True),
        ({"status": "completed", "released": False}, False),
        ({"status": "failed"}, False),
        ({"status": "cancelled"}, False),
        ({"status": "in_progress"}, False),
    ],
)
def test_only_a_completed_and_released_task_frees_its_dependents(world, blocker, goes):
    world.agent("api")
    world.task("1", "coordinator", **blocker)
    world.task("2", "api", blocked_by=["1"])
    assert handed(world) == ({"2": "api"} if goes else {})


def test_a_choice_holds_a_task_until_it_is_answered(world):
    world.agent("api")
    world.task("1", "api")
    choice = world.choice("coordinator", blocks=["1"])
    assert handed(world) == {}
    world.set(choice, answered_at=world.now)
    assert handed(world) == {"1": "api"}


def test_nothing_starts_while_the_room_is_down():
    world = World(up=False)
    world.agent("api", status="stopped", stopped_by="down")
    world.task("1", "api")
    world.task("2", "api", status="in_progress", checking=True)
    world.task("3", "api", confirm=True)
    world.mail("coordinator", "api")
    assert world.wait(200) == [] and world.alerts() == []


def test_a_worker_has_one_task_at_a_time_unless_it_went_idle_on_it(world):
    api = world.agent("api")
    first, _ = world.task("1", "api"), world.task("2", "api")
    assert handed(world) == {"1": "api"} and waiting(world, "2") == "api has another task"
    world.set(first, status="in_progress", told_at=world.now)
    assert handed(world) == {}
    world.set(api, status="working")
    assert handed(world) == {}
    world.wait(1)
    world.set(api, status="idle")
    assert handed(world) == {"2": "api"}


def test_a_task_with_no_owner_goes_to_an_idle_template_worker_and_never_to_a_specialist(world):
    world.agent("wiki", specialist=True)
    world.agent("named")
    world.agent("expert-1", template="expert", specialist=True)
    worker = world.agent("worker-1", template="worker")
    world.task("1")
    world.task("2")
    assert handed(world) == {"1": "worker-1"} and waiting(world, "2") == "it waits for an idle worker"
    world.set(worker, status="stopped", stopped_by="user")
    assert handed(world) == {"1": "coordinator", "2": "coordinator"}


def test_a_creator_may_name_an_owner_until_its_turn_ends(world):
    lead = world.set(world.room.agents["coordinator"], status="working")
    world.task("1", creator="coordinator")
    assert handed(world) == {}
    world.set(lead, status="idle")
    assert handed(world) == {"1": "coordinator"}


def test_a_task_with_no_owner_stays_below_its_creator(world):
    world.agent("api")
    world.agent("worker-1", template="worker")
    world.agent("worker-2", template="worker", parent="api", status="stopped", stopped_by="idle")
    world.task("1", creator="api")
    assert handed(world) == {"1": "worker-2"}


def test_a_brief_waits_until_its_owner_has_a_directory(world):
    api = world.agent("api", status="starting", pid=None)
    world.task("1", "api")
    assert handed(world) == {} and world.alerts(500) == []
    world.set(api, pid=7)
    assert handed(world) == {"1": "api"}


def test_the_limit_delays_tasks_and_a_leads_requests_oldest_first():
    world = World(max_working=1)
    busy = world.agent("busy", status="working")
    for name in "ab":
        world.agent(name)
    request = world.mail("coordinator", "a")
    world.task("1", "b")
    assert world.wait() == [] and world.alerts(300) == []
    assert waiting(world, "1") == world.room.messages[request.id].why
    assert waiting(world, "1") == "it waits for a free slot (max_working = 1)"

    world.set(busy, status="waiting")
    assert [(type(action), action.agent) for action in world.wait()] == [(Deliver, "a")]
    world.set(request, state="answered")
    assert handed(world) == {"1": "b"}


def test_a_worker_does_not_keep_its_slot_for_newer_work():
    world = World(max_working=1)
    api = world.agent("api", status="working")
    world.agent("docs")
    world.task("1", "docs")
    world.task("2", "api")
    assert handed(world) == {}
    world.set(api, status="idle")
    assert handed(world) == {"1": "docs"}


@pytest.mark.parametrize(
    ("sender", "kind"),
    [
        ("coordinator", "reply"),
        ("user", "answer"),
        ("user", "text"),
        ("controlroom", "notice"),
        ("busy", "request"),
    ],
)
def test_replies_answers_nudges_and_peers_never_wait(sender, kind):
    world = World(max_working=1)
    world.agent("busy", status="working")
    world.agent("api", peers=["busy"])
    world.mail(sender, "api", kind)
    assert [action.agent for action in world.did(Deliver)] == ["api"]


def test_a_request_reaches_a_worker_that_is_working_and_does_not_start_one_that_must_wait():
    world = World(max_working=1)
    world.agent("busy", status="working")
    world.agent("api", status="stopped", stopped_by="idle")
    world.mail("coordinator", "api")
    world.mail("coordinator", "busy")
    assert [(type(action), action.agent) for action in world.wait()] == [(Deliver, "busy")]


def test_an_agent_that_fetches_its_own_mail_waits_for_its_slot_too():
    world = World(max_working=1)
    busy = world.agent("busy", status="working")
    world.agent("api", can=[])
    world.mail("coordinator", "api")
    assert not may_start(world.room, "api")
    world.wait()
    assert not may_start(world.room, "api")
    world.set(busy, status="idle")
    world.wait()
    assert may_start(world.room, "api")


def test_a_worker_that_never_starts_on_its_work_gives_up_its_slot():
    world = World(max_working=1)
    world.agent("stuck")
    world.agent("api")
    world.mail("controlroom", "stuck", "task")
    world.task("1", "api")
    assert world.did(Dispatch, 9) == []
    assert len(world.did(Dispatch, 2)) == 1


def test_short_memory_delays_new_workers_but_never_the_only_one():
    world = World(memory_short=True)
    for name in "abc":
        world.agent(name, status="stopped")
    world.task("1", "a")
    world.task("2", "b")
    world.mail("coordinator", "c")
    assert handed(world) == {"1": "a"} and world.did(Start) == []
    assert "memory is short" in waiting(world, "2") and "b, c cannot" in world.alert("memory_short").message
    world.set(world.room.info, memory_short=False)
    assert handed(world) == {"1": "a", "2": "b"} and world.alerts() == []


def test_a_task_whose_input_is_missing_says_so_and_holds_up_nothing(world):
    world.agent("api")
    first = world.task("1", "api", missing=["/p/spec.md"])
    world.task("2", "api")
    assert handed(world) == {"2": "api"} and waiting(world, "1") == "its input spec.md is missing"
    assert [action.task.id for action in world.did(Look, 1)] == ["1"]
    world.set(first, missing=[])
    assert handed(world) == {"1": "api"}


def test_a_fresh_agent_is_stopped_between_tasks_once_it_is_free(world):
    wiki = world.agent("wiki", fresh=True, spent=True, status="working")
    world.task("1", "wiki")
    assert world.wait() == []
    world.set(wiki, status="idle")
    assert world.wait() == [Stop("wiki", to_renew=True)]
    world.set(wiki, status="stopped", stopped_by="idle")
    assert handed(world) == {"1": "wiki"}


def test_a_step_to_confirm_is_put_to_the_user_once_its_turn_has_come(world):
    world.agent("api")
    first = world.task("1", "coordinator", status="in_progress")
    step = world.task("2", "api", blocked_by=["1"], confirm=True)
    assert world.did(Ask) == []
    world.set(first, status="completed")
    (ask,) = world.wait()
    assert (ask.decision.blocks, ask.decision.default) == (["2"], "Start")

    asked = world.choice("controlroom", cause=ask.decision.cause, blocks=["2"])
    assert world.wait() == []
    world.set(step, status="cancelled")
    assert world.wait() == [Withdraw(asked)]


_STATUSES = st.sampled_from(["pending", "pending", "in_progress", "completed", "failed", "cancelled"])
_TASKS = st.tuples(
    _STATUSES, st.sampled_from([None, *"abcde"]), st.sets(st.integers(0, 11), max_size=2), st.booleans()
)


@settings(max_examples=150)
@given(
    st.lists(st.sampled_from(["idle", "working", "waiting", "stopped", "dead"]), min_size=5, max_size=5),
    st.lists(_TASKS, max_size=12),
    st.integers(1, 3),
)
def test_in_any_room_only_ready_tasks_go_out_within_the_limit_and_the_rest_say_why(statuses, tasks, limit):
    world = World(max_working=limit)
    for name, status in zip("abcde", statuses, strict=True):
        world.agent(name, status=status, template="worker" if name in "ab" else None)
    for id, (status, owner, before, released) in enumerate(tasks):
        blockers = [str(other) for other in before if other < id]
        world.task(str(id), owner, status=status, blocked_by=blockers, released=released)
    room, given_out = world.room, handed(world)

    ready = {task.id for task in room.tasks.values() if room.ready(task)}
    assert ready == {task.id for tasks in room.task_index.ready.values() for task in tasks}
    assert given_out.keys() <= ready and all(waiting(world, id) for id in ready - given_out.keys())
    workers = [owner for owner in given_out.values() if owner != "coordinator"]
    working = {agent.name for agent in room.agents.values() if agent.status == "working"}
    newly = {name for name in workers if room.agents[name].status != "waiting"} - working
    assert len(workers) == len(set(workers)) and len(newly) <= max(0, limit - len(working))
