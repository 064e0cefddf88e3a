"""How ui/ is put together, and its few uses of Textual's private parts."""

import ast
import graphlib
from pathlib import Path

import pytest
from textual.drivers.linux_driver import LinuxDriver

from controlroom.ui.toolkit import internals

PACKAGE = Path(__file__).parents[2] / "controlroom"
FILES = {
    ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts): ast.parse(file.read_bytes())
    for file in (PACKAGE / "ui").rglob("*.py")
}


def imports(tree):
    """Each module that may be meant, by lazy and inner imports too."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))


def test_no_files_import_each_other_in_a_circle():
    graphlib.TopologicalSorter({name: set(imports(tree)) for name, tree in FILES.items()}).prepare()


def test_the_toolkit_knows_nothing_of_the_product():
    own = ("controlroom.ui.toolkit", "controlroom.model.text")
    used = {module for name, tree in FILES.items() if name.startswith(own) for module in imports(tree)}
    assert [m for m in used if m.startswith("controlroom") and not m.startswith(own)] == []


def test_one_file_holds_every_private_use():
    def reaches_in(tree):
        for node in ast.walk(tree):
            private = isinstance(node, ast.Attribute) and node.attr[0] == "_" and node.attr[1] != "_"
            if private and ast.unparse(node.value) != "self" and node.attr != "_replace":  # a NamedTuple's
                return True
        return any("._" in module for module in imports(tree))

    assert [name for name, tree in FILES.items() if reaches_in(tree)] == [internals.__name__]


@pytest.mark.parametrize(
    "method", ["start_application_mode", "disable_input", "run_input_thread", "_enable_mouse_support"]
)
def test_textual_has_what_our_driver_replaces(method):
    assert method in vars(LinuxDriver) and method in vars(internals.Driver)


def test_the_parser_knows_when_a_sequence_has_only_begun():
    parser = internals.Parser()
    assert list(parser.feed("\x1b[")) == [] and parser.undecided
    assert [event.key for event in parser.feed("A")] == ["up"] and not parser.undecided
