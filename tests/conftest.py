"""Every test runs cut off from the user's home, tmux server, agents and network."""

import pytest
from hypothesis import HealthCheck, settings

from tests.harness import Sandbox, clis
from tests.harness.isolation import isolate

# The same examples on every run, and no verdict that depends on how busy the machine is.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


def pytest_configure(config):
    if config.option.markexpr != "not slow":
        clis.install_acp()
    isolate()


@pytest.fixture
def sandbox():
    with Sandbox() as made:
        yield made


@pytest.fixture
def model(sandbox):
    """The scripted model that the sandbox's Claude Code talks to."""
    return sandbox.model
