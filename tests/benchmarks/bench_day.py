"""What a day's work asks of the user."""

from tests.benchmarks.day import Day
from tests.harness import Sandbox


def measure(seed: int) -> dict[str, list[float]]:
    with Sandbox() as sandbox:
        tally = Day(sandbox).play()
    return {"Permission prompts in a day": [tally.prompts], "Keys in a day": [tally.keys]}
