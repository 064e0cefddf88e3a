import pytest

from tests.harness.machines import FarSandbox


@pytest.fixture
def far(sandbox):
    """Another machine, which the sandbox reaches as `devbox`."""
    with FarSandbox(sandbox) as made:
        yield made.serve()
