"""Imports run one way, and what must start quickly imports nothing heavy."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "controlroom"
LAYERS = [
    {"errors", "model", "host"},
    {"rules", "drivers", "client", "config", "api"},
    {"ui", "hub", "doctor", "setup", "demo"},
    {"cli", "__main__"},
]


def imported_by(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_no_module_imports_a_layer_above_it():
    level = {name: number for number, layer in enumerate(LAYERS) for name in layer}
    upward = [
        (str(file.relative_to(PACKAGE)), name)
        for file in PACKAGE.rglob("*.py")
        for name in imported_by(file)
        if name.startswith("controlroom.")
        and level.get(name.split(".")[1], 0)
        > level.get(file.relative_to(PACKAGE).parts[0].removesuffix(".py"), 0)
    ]
    assert upward == []


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("controlroom.cli.show", {"pydantic", "rich", "textual", "psutil", "asyncio", "controlroom.model"}),
        ("controlroom.ui.app", {"pydantic", "libtmux", "mcp"}),
        ("controlroom.hub.main", {"textual", "rich", "libtmux", "mcp"}),
    ],
)
def test_heavy_libraries_load_only_where_needed(module, unwanted):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert unwanted.isdisjoint(loaded.split())
