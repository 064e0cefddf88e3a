from contextlib import contextmanager

import pytest

_TRAP = """
import os, pathlib, signal, sys

if "controlroom.hub" in sys.orig_argv:
    from controlroom.hub.storage.journal import Journal

    trap, write = pathlib.Path(__file__).with_name("trap"), Journal.write

    def write_or_die(journal, *changes):
        when, _, text = trap.read_text().partition(" ")
        fatal = text and text in repr(changes)
        if not fatal or when == "after":
            write(journal, *changes)
        if fatal:
            trap.write_text("")
            os.kill(os.getpid(), signal.SIGKILL)

    Journal.write = write_or_die
"""


@pytest.fixture
def hub_dies(sandbox):
    """In `with hub_dies(when, text)`, it is killed just "before" or "after" it journals that text."""
    trap = sandbox.write(sandbox.root / "site/trap", "")
    sandbox.env["PYTHONPATH"] = str(sandbox.write(trap.with_name("sitecustomize.py"), _TRAP).parent)

    @contextmanager
    def dies(when, text):
        sandbox.write(trap.with_name("draft"), f"{when} {text}").replace(trap)
        yield
        sandbox.wait_for(lambda: not trap.read_text(), f"the hub to journal {text}")

    return dies
