"""Records the README's animation from `controlroom demo` in tmux: `python -m screenshots.record [FILE]`.

Needs what `screenshots.make` needs, and the `recording` extra. All runs in the tests' sandbox. Each frame is
shown for a set time, so the recording is the same on a slow machine and says nothing about speed.
"""

import sys
import tempfile
from pathlib import Path

from PIL import Image

from screenshots import render
from tests.harness import Sandbox

SIZE = (116, 32)


class Recording:
    """Frames of one pane, each with a caption and the seconds for which it is shown."""

    def __init__(self, pane):
        self.pane = pane
        self.frames = []

    def show(self, caption, *texts, seconds=3.0):
        """Takes a frame once the pane has those texts and has been drawn to the end."""
        self.pane.wait_for(*texts, timeout=60)
        seen = [None]

        def still():
            seen.append(self.pane.sandbox.tmux("capture-pane", "-p", "-e", "-N", "-t", self.pane.id))
            return seen[-1] == seen[-2]

        self.pane.sandbox.wait_for(still, every=0.15)
        assert "/tmp/" not in seen[-1], f"The frame for {caption!r} shows a path of this machine"
        self.frames.append((f"{seen[-1]}\x1b[0m\n\x1b[1;7m{caption:^{SIZE[0]}}", seconds))

    def save(self, path):
        with tempfile.TemporaryDirectory() as folder:
            pictures = [_picture(ansi, Path(folder, "frame.png")) for ansi, _ in self.frames]
        times = [seconds * 1000 for _, seconds in self.frames]
        pictures[0].save(path, save_all=True, append_images=pictures[1:], duration=times, loop=0)


def _picture(ansi, file):
    render.png(ansi, file)
    return Image.open(file).convert("RGB").quantize(40, Image.Quantize.FASTOCTREE)


def play(pane):
    recording = Recording(pane)
    show = recording.show
    show("You ask the main agent for a feature. These agents are scripted.", "We are scripted")
    show("The coordinator plans the tasks, and workers start on them.", "Release", "Decisions (2)", seconds=4)
    pane.keys("Escape", "2", "G")
    show("[Esc] [2] goes to all that needs you, and [a] takes the default answer.", "take default")
    pane.keys("a")
    show("A worker asks for permission to edit a file.", "Decisions (1)", seconds=2)
    pane.keys("g", "Enter")
    show("[Enter] shows the whole edit, and [a] allows it.", "RefundTooLarge")
    pane.keys("a")
    show("The finished task comes back for your review.", "Try a comment on a line", "Decisions (1)")
    pane.keys("g", "Enter")
    show("[Enter] shows the change, and [a] merges it.", "Review · ", "RefundTooLarge", seconds=4)
    pane.keys("a")
    show("It is merged, and the tasks that waited for it start by themselves.", "merged ←")
    show("The team goes on until it needs you again.", "git tag", seconds=4)
    return recording


def main(path):
    with Sandbox() as sandbox:
        sandbox.env["COLORTERM"] = "truecolor"
        pane = sandbox.open("controlroom", "demo", size=SIZE)
        recording = play(pane)
        pane.keys("q")
        sandbox.wait_for(lambda: "Pane is dead" in pane.text(), "the demo to clear up", timeout=60)
    recording.save(path)


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else Path(__file__).with_name("demo.gif"))
