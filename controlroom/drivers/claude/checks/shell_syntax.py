"""A shell command line as steps and words, read with tree-sitter's grammar for bash."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

_SEQUENCES = ("program", "list", "pipeline", "variable_assignments")
_OPERATORS = ("&&", "||", "|", "|&", ";", "&")
_VARIABLES = ("simple_expansion", "expansion")
_WORDS = ("word", "number", "string", "raw_string", "concatenation", *_VARIABLES)
# These hold one path. Any other variable that holds a space may be meant as several words.
_FOLDER_VARIABLES = ("CLAUDE_PROJECT_DIR", "HOME", "PWD")


@dataclass(frozen=True, slots=True)
class Word:
    raw: str  # as written
    value: str | None  # None if only running the command could tell
    start: int = 0  # in characters
    splits: bool = False  # an unquoted variable in it holds a space


@dataclass(slots=True)
class Step:
    """A simple command, or a construct such as a test or a loop, which has no words here."""

    node: Node
    word_nodes: list[Node] = field(default_factory=list)
    assigns: list[str] = field(default_factory=list)  # the variables that it sets
    hides_errors: bool = False  # by sending them to /dev/null
    operator: str = ";"  # the one that follows it

    @property
    def is_simple(self) -> bool:
        return self.node.type in ("command", "variable_assignment")


class Line:
    def __init__(self, text: str) -> None:
        self._source = text.encode(errors="replace")
        self._root = Parser(_bash()).parse(self._source).root_node

    def steps(self) -> list[Step]:
        """In the order in which they run. There are none in a line that does not parse."""
        try:
            return [] if self._root.has_error else self._steps(self._root)
        except RecursionError:  # the grammar nests each further && one level deeper
            return []

    def before(self, step: Step) -> str:
        return self._text(0, step.node.start_byte)

    def words(self, step: Step, env: Mapping[str, str]) -> list[Word]:
        return [self._word(node, env) for node in step.word_nodes]

    def all_commands(self, env: Mapping[str, str]) -> Iterator[list[Word]]:
        """The words of each command, test, assignment and redirection, whether or not it is sure to run."""
        pending = [self._root]
        while pending:
            parts = [_unwrapped(child) for child in pending.pop().named_children]
            yield [self._word(part, env) for part in parts if part.type in _WORDS]
            pending += reversed([part for part in parts if part.type not in _WORDS])

    def fails(self, step: Step) -> bool:
        """Whether a step is an `exit` with a status other than 0, or a { group } that ends in one."""
        if step.node.type == "compound_statement" and step.node.named_children:
            return any(map(self.fails, self._steps(step.node.named_children[-1])))
        values = [word.value for word in self.words(step, {})]
        return len(values) == 2 and values[0] == "exit" and values[1] != "0"

    def _steps(self, node: Node) -> list[Step]:
        if node.type in _SEQUENCES:
            steps: list[Step] = []
            for child in node.children:
                if child.type in _OPERATORS and steps:
                    steps[-1].operator = "|" if child.type == "|&" else child.type
                elif child.is_named and child.type != "comment":
                    steps += self._steps(child)
            return steps
        body = node.child_by_field_name("body")
        if node.type == "redirected_statement" and body:
            return self._redirected(body, node.children_by_field_name("redirect"))
        step = Step(node)
        for assignment in (node, *node.named_children):
            variable = assignment.child_by_field_name("name")
            if assignment.type == "variable_assignment" and variable:
                step.assigns.append(self._raw(variable))
        if node.type == "command":
            parts = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
            step.word_nodes = [_unwrapped(part) for part in parts]
        return [step]

    def _redirected(self, body: Node, redirects: list[Node]) -> list[Step]:
        steps = self._steps(body)
        written = ["".join(self._raw(redirect).split()) for redirect in redirects]
        steps[-1].hides_errors = written[-2:] == [">/dev/null", "2>&1"] or any(
            each in ("2>/dev/null", "&>/dev/null") for each in written
        )
        # The grammar puts what follows a here-document inside it, so that ends what is understood.
        return steps + [Step(redirect) for redirect in redirects if redirect.type == "heredoc_redirect"]

    def _word(self, node: Node, env: Mapping[str, str]) -> Word:
        raw, start = self._raw(node), len(self._text(0, node.start_byte))
        parts = node.children if node.type == "concatenation" else [node]
        value, splits = "", False
        for part in parts:
            piece = self._value(part, env)
            if piece is None:
                return Word(raw, None, start)
            if part.type in _VARIABLES and " " in piece:
                if self._variable(part) not in _FOLDER_VARIABLES:
                    return Word(raw, None, start)
                splits = True
            value += piece
        if raw.startswith("~"):
            if raw.partition("/")[0] != "~" or "HOME" not in env:
                return Word(raw, None, start)
            value = env["HOME"] + value[1:]
        return Word(raw, value, start, splits)

    def _value(self, node: Node, env: Mapping[str, str]) -> str | None:
        """What one part of a word stands for."""
        raw = self._raw(node)
        if node.type in ("word", "number"):
            is_pattern = any(char in raw for char in "*?[{")
            return None if is_pattern else re.sub(r"\\(.)", r"\1", raw)
        if node.type == "raw_string":
            return raw[1:-1]
        if node.type in _VARIABLES:
            return env.get(self._variable(node))
        if node.type == "string":
            return self._double_quoted(node, env)
        return None

    def _double_quoted(self, node: Node, env: Mapping[str, str]) -> str | None:
        def literal(start: int, end: int) -> str:
            return re.sub(r'\\([$`"\\])', r"\1", self._text(start, end))

        value, position = "", node.start_byte + 1
        for part in node.named_children:
            if part.type == "string_content":
                continue
            piece = self._value(part, env)
            if piece is None:
                return None
            # The grammar counts the spaces before a variable as part of it.
            value += literal(position, self._source.index(b"$", part.start_byte)) + piece
            position = part.end_byte
        return value + literal(position, node.end_byte - 1)

    def _variable(self, node: Node) -> str:
        """The name in $NAME, ${NAME} or ${NAME:-default}. Empty for any other expansion."""
        _, name, *rest = node.children
        is_plain = not rest or rest[0].type in ("}", ":-", "-")
        return self._raw(name) if is_plain and name.type == "variable_name" else ""

    def _raw(self, node: Node) -> str:
        return self._text(node.start_byte, node.end_byte)

    def _text(self, start: int, end: int) -> str:
        return self._source[start:end].decode(errors="replace")


def _unwrapped(node: Node) -> Node:
    return node.children[0] if node.type == "command_name" else node


@cache
def _bash() -> Language:
    return Language(tree_sitter_bash.language())
