"""From a change in a native team's files to the screen, quiet and during ten writes a second."""

import itertools
import threading
import time
from contextlib import contextmanager

import psutil

from tests.benchmarks import team_folders
from tests.benchmarks.timing import Camera, cpu_ms, timed
from tests.harness import Sandbox

RUNS = 60


def measure(seed):
    results = {}
    for size in team_folders.SIZES:
        with Sandbox() as sandbox:
            results |= {f"{label}, {size} (ms)": samples for label, samples in _measure(sandbox, size, seed)}
    return results


def _measure(sandbox, size, seed):
    team = team_folders.make(sandbox, size, seed)
    # The task that changes must be in view, and the list opens on the first that is under way.
    shown = int(team_folders.SIZES[size][1] * 0.4) + 1
    yield "team in status, first hub", timed(sandbox.status)
    yield "whole history read after that", timed(lambda: sandbox.call("log"))
    pane = sandbox.open("controlroom", size=(200, 50))
    pane.wait_for("mate-1", "Tasks")
    camera, marks = Camera(pane), (f"zq{number}x" for number in itertools.count())

    def task_change(quiet):
        mark = next(marks)
        return camera.time(lambda: team.task(shown, mark, "in_progress", owner="mate-1"), mark, quiet=quiet)

    def message():
        mark = next(marks)
        letters = [team.letter("mate-2", mark, time.time(), read=True)]
        return camera.time(lambda: team.inbox("newcomer", letters), mark)

    processes = [psutil.Process(pid) for pid in (sandbox.hub_pid(), pane.pid)]
    task_change(1)
    before = cpu_ms(*processes)
    yield "task file to screen", [task_change(0.1) for _ in range(RUNS)]
    yield "CPU per task change, hub and screen", [(cpu_ms(*processes) - before) / RUNS]
    yield "inbox entry to screen", [message() for _ in range(RUNS)]
    with _burst(team, range(shown + 1, shown + 4)):
        yield "task file to screen in a burst", [task_change(0.037) for _ in range(RUNS)]


@contextmanager
def _burst(team, ids):
    over = threading.Event()

    def write():
        for id in itertools.cycle(ids):
            team.task(id, team.words(3), "in_progress", owner="mate-2")
            if over.wait(0.1):
                return

    writer = threading.Thread(target=write)
    writer.start()
    try:
        yield
    finally:
        over.set()
        writer.join()
