"""Every test runs cut off from the user's home, tmux server, agents and network."""

import pytest

from tests.harness import Sandbox
from tests.harness.isolation import isolate


def pytest_configure():
    isolate()


@pytest.fixture
def sandbox():
    with Sandbox() as made:
        yield made


@pytest.fixture
def model(sandbox):
    """The scripted model that the sandbox's Claude Code talks to."""
    return sandbox.model
