import pytest

from controlroom.ui.toolkit import context
from tests.ui.rig import open_screen


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def screen(sandbox, monkeypatch):
    """`async with screen(records) as s` opens the app on a hub that holds those records."""
    monkeypatch.setattr(context, "FLASH_SECONDS", 3600)  # it runs on the real clock
    with sandbox.inside():
        yield lambda records, **options: open_screen(sandbox.project, records, **options)
