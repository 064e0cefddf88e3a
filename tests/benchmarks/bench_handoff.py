"""From one task's completion to the next owner's model request, and what a pass of the rules costs."""

import random
import time
from dataclasses import replace

from tests.benchmarks.timing import timed
from tests.harness import Sandbox, room
from tests.harness.puppets import PUPPET, Puppet
from tests.rules.world import World

RUNS, COLD_RUNS, PASSES = 20, 6, 200
AGENTS, TASKS = 50, 1_000


def measure(seed: int) -> dict[str, list[float]]:
    chance = random.Random(seed)
    return _handoffs("claude", chance) | _handoffs("codex", chance) | _passes(chance)


def _handoffs(cli, chance):
    """Timed from when the model gives the call that completes a task, so its CLI's share counts too."""
    with Sandbox() as sandbox:
        model = sandbox.model if cli == "claude" else sandbox.codex
        workers = "".join(f'[agents.{name}]\ncli = "{cli}"\n' for name in ("first", "second"))
        sandbox.up(f"[room]\nidle_shutdown = 3600\n[agents.coordinator]\n{PUPPET}{workers}")
        lead = Puppet(sandbox, "coordinator")

        def handoff(cold):
            word, completed_at = f"w{chance.getrandbits(40):x}", []
            if cold:
                lead.call("stop_agent", name="second")
                sandbox.wait_status("second", "stopped")
            gate = sandbox.call("create_task", subject="Gate", owner="coordinator", inputs=["never"])["id"]
            one = sandbox.call("create_task", subject=word, owner="first", blocked_by=[gate], outputs=[word])[
                "id"
            ]
            two = sandbox.call("create_task", subject="Next", owner="second", blocked_by=[one])["id"]

            def complete(_):
                sandbox.write(word, "Result")
                time.sleep(0.1 + chance.random() * 0.3)  # keeps runs from falling in step with a timer
                completed_at.append(time.time())
                return room("update_task", id=one, status="completed")

            model.on("first", f"Task {one}: ", complete, "Done")
            model.on("second", f"Task {two}: ", room("update_task", id=two, status="completed"), "Done")
            sandbox.call("update_task", id=gate, status="completed")
            request = sandbox.wait_for(lambda: model.seen("second", f"Task {two}: "), every=0.1)[0]
            sandbox.wait_for(lambda: sandbox.call("inspect", table="task", key=two)["status"] == "completed")
            for name in ("first", "second"):
                sandbox.wait_status(name, "idle")
            return (request.at - completed_at[0]) * 1000

        handoff(False)
        return {
            f"{cli}: completion to the next owner's request, running (ms)": [
                handoff(False) for _ in range(RUNS)
            ],
            f"{cli}: completion to the next owner's request, stopped (ms)": [
                handoff(True) for _ in range(COLD_RUNS)
            ],
        }


def _passes(chance):
    world = World()
    statuses = ["working"] * 3 + ["idle"] * (AGENTS - 5)
    workers = [world.agent(f"w{n}", status=status, template="worker") for n, status in enumerate(statuses)]
    for id in range(TASKS):
        status = "completed" if id < TASKS // 4 else "pending"
        before = [str(chance.randrange(id)) for _ in range(chance.randrange(3) if id else 0)]
        world.task(str(id), chance.choice(workers).name if id % 5 else None, status=status, blocked_by=before)
    world.wait()

    def after(change):
        samples = []
        for _ in range(PASSES):
            record = change()
            world.room.put(record)
            samples += timed(lambda record=record: _react(world, record))
        return samples

    size = f"{AGENTS} agents, {TASKS:,} tasks"
    return {
        f"rules, after a task changes, {size} (ms)": after(
            lambda: replace(world.room.tasks[str(chance.randrange(TASKS))], reason=str(chance.random()))
        ),
        "rules, after a status changes (ms)": after(lambda: replace(workers[0], since=chance.random())),
        "rules, after a change that no rule waits for (ms)": after(
            lambda: replace(world.room.agents["w0"], activity=str(chance.random()))
        ),
    }


def _react(world, record):
    world.engine.notice({(record.TABLE, record.key): record})
    world.engine.decide(world.now)
