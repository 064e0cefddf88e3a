import pytest

from tests.claude.team import Team


@pytest.fixture
def team(sandbox, model):
    return Team(sandbox)
