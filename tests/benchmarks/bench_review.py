"""Opening and scrolling a review, from a key to the screen, in a real pane on a real hub."""

import random

from tests.benchmarks.bench_screen import Stopwatch
from tests.harness import Sandbox
from tests.ui.builder import Builder

WORDS = ["refund", "ledger", "order", "amount", "retry", "webhook", "audit", "total", "queue", "index"]
OPENINGS = 5
KEYS = 30
ROWS = 50


def python(dice, lines, name="step"):
    def function(number):
        a, b, c = dice.sample(WORDS, 3)
        return (
            f"def {name}_{number}({a}, {b}=None):\n"
            f'    """Adds the {c} of one {a}."""\n'
            f"    if {b} is None or len({a}.{c}) > {dice.randrange(999)}:  # 订单\n"
            f'        return {{"{c}": [each.{b} for each in {a}]}}\n\n'
        )

    return "".join(map(function, range(lines // 5)))


def measure(seed):
    dice = random.Random(seed)
    with Sandbox() as sandbox:
        for number in range(25):
            sandbox.write(f"orders/part{number}.py", python(dice, 1000))
        builder = Builder(sandbox)
        edits = {}
        for number in range(25):
            lines = (sandbox.project / f"orders/part{number}.py").read_text().splitlines(keepends=True)
            for start in range(0, 1000, 200):
                lines[start : start + 20] = python(dice, 20, "edited").splitlines(keepends=True)
            edits[f"orders/part{number}.py"] = "".join(lines) + python(dice, 40, "added")
        odd = "git mv orders shop; for n in $(seq 20); do head -c 1000000 /dev/urandom > logo$n.png; done"
        cases = {
            "5,000 lines in 25 files": (edits, "true", "edited_0"),
            "100,000 lines in one file": ({"all.py": python(dice, 100_000, "added")}, "true", "added_0"),
            "100,000 lines in 1,000 files": (
                {f"new/part{number}.py": python(dice, 100, "added") for number in range(1000)},
                "true",
                "added_0",
            ),
            "20 binary files and 25 renames": ({}, odd, "Not shown"),
        }
        pane = sandbox.open("controlroom", size=(200, ROWS))
        pane.wait_for("Nothing needs you")
        terminal, figures = Stopwatch(pane), {}
        for name, (files, script, first_words) in cases.items():
            id = builder.begin(name)
            builder.hand_in(id, files, "Done", script)
            pane.wait_for("Decisions (1)")
            figures |= _measure_review(terminal, name, first_words)
            sandbox.call("decide", id=sandbox.status()["decisions"][0]["id"], option="drop")
            pane.wait_for("Nothing needs you")
        return figures


def _measure_review(terminal, name, first_words):
    openings = []
    for _ in range(OPENINGS):
        for key in ("Escape", "2", "g"):
            terminal.keys(key)
            terminal.settle(0.3)
        openings.append(terminal.time(lambda: terminal.keys("Enter"), first_words))
    terminal.settle(0.5)
    figures = {f"{name}: first opening (ms)": openings[:1], f"{name}: opening again (ms)": openings[1:]}
    if "lines" in name:
        for label, key in {"a page down": "Space", "a line down": "j"}.items():
            for _ in range(ROWS if key == "j" else 0):  # until the cursor pushes the text
                terminal.keys(key)
            terminal.settle(0.3)
            figures[f"{name}: {label} (ms)"] = [terminal.press(key) for _ in range(KEYS)]
        terminal.press("/")
        figures[f"{name}: a key in a search (ms)"] = [terminal.press(key) for key in "webhook"]
        terminal.press("Escape")
    terminal.press("Escape")
    return figures
