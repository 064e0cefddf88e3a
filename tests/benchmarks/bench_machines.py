"""`--all` with one room and with ten, and a far room over a link with 150 ms of delay."""

import time

import psutil

from tests.benchmarks.timing import cpu_ms, first_frame
from tests.harness import Sandbox
from tests.harness.machines import FarSandbox, another_room, ask, leave
from tests.harness.puppets import team

RUNS = 7
IDLE_SECONDS = 20
ROUND_TRIP_SECONDS = 0.15
ALL = ["controlroom", "--all"]


def first_frames(one, ten):
    """Timed in turns, so that a drift in the machine's speed falls on both."""
    took = {one: [], ten: []}
    for _ in range(RUNS):
        for sandbox, samples in took.items():
            milliseconds, pane, _ = first_frame(sandbox, ALL, "coordinator")
            samples.append(milliseconds)
            leave(pane)
    return {
        "First frame, 1 room (ms)": took[one],
        "First frame, 10 rooms (ms)": took[ten],
        "First frame, 10 rooms over 1": [many / single for single, many in zip(*took.values(), strict=True)],
    }


def many_rooms():
    with Sandbox() as alone, Sandbox() as sandbox:
        alone.up(team())
        sandbox.up(team())
        names = [f"side{number}" for number in range(9)]
        for name in names:
            another_room(sandbox, name)
        figures = first_frames(alone, sandbox)
        _, pane, camera = first_frame(sandbox, ALL, "side8")
        figures["Turning to the next room (ms)"] = [
            camera.time(lambda: camera.keys("'>'"), f"▸{name}", quiet=0.2) for name in [*names, "orders"] * 2
        ]
        time.sleep(60)  # until the agents' ages no longer change every second
        screen = psutil.Process(pane.pid)
        before = cpu_ms(screen)
        time.sleep(IDLE_SECONDS)
        return figures | {"Idle screen, 10 rooms (% CPU)": [(cpu_ms(screen) - before) / IDLE_SECONDS / 10]}


def far_room():
    with Sandbox() as sandbox, FarSandbox(sandbox) as far:
        far.serve().up(team())
        far.write(far.keys / "delay", str(ROUND_TRIP_SECONDS / 2))
        _, pane, camera = first_frame(sandbox, ["controlroom", "--on", far.address], "coordinator")
        typing = [camera.time(lambda letter=letter: camera.keys(letter), letter) for letter in "QWXYZJK"]
        camera.keys("Escape", "2")
        answers = []
        for number in range(RUNS):
            ask(far, f"Question {number}?")
            pane.wait_for(f"Question {number}?")
            time.sleep(1)  # a card that has only just come takes no key
            answers.append(camera.time(lambda: camera.keys("a"), "Nothing needs you"))
        return {"Far room: typing (ms)": typing, "Far room: an answer, until its card is gone (ms)": answers}


def measure(seed):
    return many_rooms() | far_room()
