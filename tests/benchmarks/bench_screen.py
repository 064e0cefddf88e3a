"""From a key to the last byte of its effect, in a real pane, in a large room.

The room has 50 agents, 1,000 tasks, 20,000 messages and 500 chat turns.
"""

import time

from controlroom.host import paths
from controlroom.hub.storage.store import Store
from tests.benchmarks.timing import Camera
from tests.harness import Sandbox
from tests.harness.puppets import team
from tests.ui import rooms

QUIET = 0.08  # seconds without output that end one key's effect
SAMPLES = 30

# What to press first, then the keys that are timed in turn.
CASES = {
    "typing in the chat": (["1"], ["a", "b", "BSpace"]),
    "leaving and entering the text box": ([], ["Escape", "1"]),
    "scrolling the chat": (["Escape"], ["k"]),
    "switching panels": (["2"], ["3", "4", "5", "6", "2"]),
    "moving in Agents": (["3"], ["j"]),
    "moving in Tasks": (["4"], ["j"]),
    "paging in Tasks": (["4"], ["NPage"]),
    "opening and closing details": (["4"], ["Enter", "q"]),
    "zooming": (["4"], ["z"]),
    "scrolling the Inbox": (["6"], ["k"]),
    "searching 20,000 messages": (["6", "/"], ["z", "BSpace", "r", "BSpace"]),
}


class Stopwatch(Camera):
    def press(self, key):
        """Milliseconds until the last output that followed the key, or None if there was none."""
        self.settle(0)
        began, last = time.perf_counter(), None
        self.keys(key)
        while self._read(QUIET if last else 2):
            if self._drawn:
                last = time.perf_counter()
        return last and (last - began) * 1000


def large_room(sandbox, seed):
    names = [f"worker{number}" for number in range(48)]
    store = Store(paths.private_dir(sandbox.state) / "journal.db")
    for record in rooms.history(seed, names, time.time()):
        store.put(record)
    store.commit()
    store.journal.close()
    sandbox.up(team("idle_shutdown = 3600", **dict.fromkeys(names, "")))
    for name in names:
        sandbox.call("resume", agent=name)


def measure(seed):
    with Sandbox() as sandbox:
        large_room(sandbox, seed)
        pane = sandbox.open("controlroom", size=(200, 50))
        pane.wait_for("Turn 499")
        terminal = Stopwatch(pane)
        figures = {}
        for name, (first, keys) in CASES.items():
            for key in first:
                terminal.press(key)
            samples = [terminal.press(keys[number % len(keys)]) for number in range(SAMPLES)]
            assert all(samples), f"A key had no effect while {name}:\n{pane.text()}"
            figures[f"Key to screen, large: {name} (ms)"] = samples
        return figures
