"""A command is one module, and loads nothing that it does not use."""

import sys

import click
import pytest

from controlroom.cli.group import group
from tests.harness.puppets import team

NAMES = group.list_commands(click.Context(group))
LIST_IMPORTS = """
import atexit, sys
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
from controlroom.cli import main
main()
"""


def imported_by(sandbox, *args):
    return set(sandbox.run(sys.executable, "-c", LIST_IMPORTS, *args).stderr.split())


@pytest.mark.parametrize("name", NAMES)
def test_each_module_defines_the_command_of_its_name(name):
    assert group.get_command(click.Context(group), name).name == name


def test_a_command_imports_no_other(sandbox):
    loaded = imported_by(sandbox, "task", "--help")
    assert [name for name in NAMES if f"controlroom.cli.commands.{name}" in loaded] == ["task"]


def test_the_calls_that_are_made_all_day_import_nothing_slow(sandbox):
    sandbox.up(team())
    for option in ("--json", "--line"):
        loaded = imported_by(sandbox, "status", option)
        assert "controlroom.api.client" in loaded
        assert loaded.isdisjoint({"typing", "click", "dataclasses", "subprocess", "controlroom.model"})
