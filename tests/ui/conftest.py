import pytest

from tests.ui.rig import open_screen


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def screen(sandbox):
    """`async with screen(records) as s` opens the app on a hub that holds those records."""
    with sandbox.inside():
        yield lambda records, **options: open_screen(sandbox.project, records, **options)
