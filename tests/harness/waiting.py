"""Waiting for a condition, up to a deadline."""

import inspect
import time

DEADLINE = 30


def wait_for(condition, what=None, *, timeout=DEADLINE, every=0.02, explain=None):
    """Returns the condition's first true value. Fails with its source and what `explain` returns."""
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(
                f"Waited {timeout} s for {what or _source(condition)}\n{explain() if explain else ''}"
            )
        time.sleep(every)
    return value


def _source(function):
    try:
        return repr(function) if inspect.ismethod(function) else inspect.getsource(function).strip()
    except OSError, TypeError:
        return repr(function)
