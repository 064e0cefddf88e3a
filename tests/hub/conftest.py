import pytest

from tests.harness.puppets import Puppet, team


@pytest.fixture
def puppet(sandbox):
    """Brings up a room of puppets, and gives the way to act as one."""
    sandbox.up(team(api='peers = ["tests"]', tests="", docs="", linter='reports_to = "api"'))
    return lambda name: Puppet(sandbox, name)


@pytest.fixture
def mail(sandbox):
    """The log by message id."""
    return lambda: {message["id"]: message for message in sandbox.call("log")["messages"]}
