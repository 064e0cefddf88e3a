"""From a task's completion to its card, and from the approval until the change has landed."""

import random
import time

import psutil

from tests.benchmarks.timing import cpu_ms
from tests.harness import Sandbox
from tests.merging.workshop import Workshop

RUNS, FILES = 7, 5_000


def measure(seed: int) -> dict[str, list[float]]:
    chance = random.Random(seed)
    with Sandbox() as sandbox:
        for number in range(FILES):
            sandbox.write(f"src/{number % 100}/{number}.txt", f"{number}\n" * 50)
        shop = Workshop(sandbox)
        shop.sh("git add .; git commit -qm Files")
        shop.open('[checks]\nnothing = "true"\n[merge]\ncheck = "nothing"', builders="a")
        cards, landings, cpu = [], [], []
        hub = psutil.Process(sandbox.hub_pid())
        for run in range(RUNS + 1):
            id = shop.add("a")
            shop.begin(id)
            paths = [f"src/{number % 100}/{number}.txt" for number in chance.sample(range(FILES), 10)]
            shop.sh(f"echo {run} | tee -a {' '.join(paths)}; git commit -qam Change", "a")
            shop.sh(f"write other {run + 2}")
            began = time.perf_counter()
            shop.puppet("a").call("update_task", id=id, status="completed")
            card = shop.card(id)
            cards.append((time.perf_counter() - began) * 1000)
            time.sleep(1 + chance.random())  # nobody reviews at once
            began, used = time.perf_counter(), cpu_ms(hub)
            sandbox.call("decide", id=card["id"], option="merge")
            shop.wait(id, merge="merged")
            landings.append((time.perf_counter() - began) * 1000)
            cpu.append(cpu_ms(hub) - used)
    return {
        "Completion to its card (ms)": cards,
        "Approval to landed, the first in a project (ms)": landings[:1],
        "Approval to landed (ms)": landings[1:],
        "CPU for that, of the hub and its git (ms)": cpu[1:],
    }
