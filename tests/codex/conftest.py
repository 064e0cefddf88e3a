import pytest

from tests.drivers.team import Team


@pytest.fixture
def codex(sandbox):
    """The scripted model that the sandbox's Codex talks to."""
    return sandbox.codex


@pytest.fixture
def team(sandbox):
    return Team(sandbox)
