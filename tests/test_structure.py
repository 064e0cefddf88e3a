"""What must start quickly imports nothing heavy."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("controlroom.cli.show", {"pydantic", "rich", "textual", "psutil", "asyncio", "controlroom.model"}),
        ("controlroom.ui.app", {"pydantic", "libtmux", "mcp"}),
        ("controlroom.hub.main", {"textual", "rich", "libtmux", "mcp"}),
        ("controlroom.drivers.vendors", {"pydantic", "asyncio", "controlroom.drivers.base"}),
    ],
)
def test_heavy_libraries_load_only_where_needed(module, unwanted):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert unwanted.isdisjoint(loaded.split())
