"""Each reference page lists all that the code has of its kind, and nothing else.

The keys are held to their page in tests/ui, beside the other tests of the action table.
"""

import ast
import dataclasses
import importlib
import json
import pkgutil
import re
from collections import defaultdict

import click
import pytest

from controlroom import api, config
from controlroom.api.request import Request
from controlroom.host.user_config import UserConfig
from tests.manual.pages import CHECKOUT, commands, first_column, read, section

SECTIONS = {
    "`[room]`": config.RoomConfig,
    "`[agents.NAME]` and `[templates.NAME]`": config.AgentConfig,
    "`[merge]`": config.MergeConfig,
    "`[budget]`": config.BudgetConfig,
    "`[[pipelines.NAME.steps]]`": config.Step,
    "`[schedules.NAME]`": config.ScheduleConfig,
}


def test_commands_and_their_options():
    real = {
        words: {option.opts[0] for option in command.params if isinstance(option, click.Option)}
        for words, command in commands().items()
        if not isinstance(command, click.Group) or command.invoke_without_command
    }
    fields = first_column(read("commands.md"), "Field")
    listed = defaultdict(set)
    for usage in first_column(read("commands.md"), "Command"):
        words = re.match(r"[a-z ]*", usage.removeprefix("controlroom"))[0].split()
        listed[tuple(words)] |= set(re.findall(r"--[a-z-]+", usage.replace("FIELDS", " ".join(fields))))
    assert listed == real


def test_the_tables_of_the_config():
    listed = first_column(read("configuration.md"), "Table")
    assert {re.search(r"\w+", table)[0] for table in listed} == set(config.Config.model_fields)


@pytest.mark.parametrize("heading", SECTIONS)
def test_settings_and_their_defaults(heading):
    text, fields = section("configuration.md", heading), SECTIONS[heading].model_fields
    assert sorted(first_column(text, "Key")) == sorted(fields)
    for name, field in fields.items():
        if not field.is_required() and field.default not in (None, "", []):
            assert f"| `{name}` | `{json.dumps(field.default)}` |" in text


def test_the_users_own_settings():
    listed = first_column(section("configuration.md", "Your own settings"), "Key")
    assert sorted(listed) == sorted(field.name for field in dataclasses.fields(UserConfig))


def test_the_agents_tools():
    for module in pkgutil.iter_modules(api.__path__, "controlroom.api."):
        importlib.import_module(module.name)
    real = {request.OP for request in _subclasses(Request) if request.TOOL_FOR}
    assert {usage.partition("(")[0] for usage in first_column(read("tools.md"), "Tool")} == real


def test_alerts():
    assert set(first_column(read("alerts.md"), "Code")) == _codes_given_to("Alert", "AlertCause")


def test_the_doctors_findings():
    assert set(first_column(read("setup.md"), "Code")) == _codes_given_to("Finding")


def _subclasses(base):
    for each in base.__subclasses__():
        yield each
        yield from _subclasses(each)


def _codes_given_to(*classes):
    """Every code with which the source makes one of these classes."""
    codes = set()
    for file in CHECKOUT.glob("controlroom/**/*.py"):
        source = file.read_text(encoding="utf-8")
        if not any(f"{name}(" in source for name in classes):
            continue
        tree = ast.parse(source)
        module = ".".join(file.relative_to(CHECKOUT).with_suffix("").parts).removesuffix(".__init__")
        for call in ast.walk(tree):
            if isinstance(call, ast.Call) and getattr(call.func, "id", None) in classes:
                named = [keyword.value for keyword in call.keywords if keyword.arg == "code"]
                codes |= _values([*named, *call.args][0], tree, module)
    return codes


def _values(node, tree, module):
    """The texts that an expression can stand for. One that cannot be followed fails the test."""
    match node:
        case ast.Constant(value):
            return {value}
        case ast.IfExp(_, either, other):
            return _values(either, tree, module) | _values(other, tree, module)
        case ast.Attribute(attr="code"):  # copied from one that was made elsewhere
            return set()
        case ast.Attribute(ast.Name(owner), name):
            return {getattr(getattr(importlib.import_module(module), owner), name)}
        case ast.Name(name) if name.isupper():
            return {getattr(importlib.import_module(module), name)}
        case ast.Name(name):
            assignments = [each for each in ast.walk(tree) if isinstance(each, ast.Assign)]
            given = [each.value for each in assignments if ast.unparse(each.targets[0]) == name]
            if given:
                return {value for each in given for value in _values(each, tree, module)}
    pytest.fail(f"{module}:{node.lineno}: cannot tell which code `{ast.unparse(node)}` is")
