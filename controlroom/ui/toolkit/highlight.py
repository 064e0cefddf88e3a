"""Syntax colours, worked out between frames and only as far as the text is read."""

import asyncio
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import PurePosixPath

lazy from pygments import lexers

from controlroom.ui.toolkit.lines import Line, Span, text_of

BLOCK_LINES = 2000  # a lexer starts afresh at each block, so that a jump does not wait for all before it
LONGEST_LINE = 1000  # characters; a longer one is minified, and slow to lex
LINES_AHEAD = 150
SLICE_SECONDS = 0.002  # how long a key may have to wait

# By the start of the name of Pygments' token type. The first that fits counts.
TOKEN_ROLES = {
    "Comment.Preproc": "code.keyword",
    "Comment": "code.comment",
    "Literal.String.Doc": "code.comment",
    "Literal.String": "code.string",
    "Literal.Number": "code.number",
    "Keyword.Constant": "code.number",
    "Keyword": "code.keyword",
    "Operator.Word": "code.keyword",
    "Name.Function": "code.name",
    "Name.Class": "code.name",
    "Name.Builtin": "code.name",
    "Name.Decorator": "code.name",
    "Name.Tag": "code.name",
    "Name.Attribute": "code.name",
    "Generic.Heading": "key",
    "Generic.Subheading": "key",
    "Generic.Strong": "bold",
}


class _Block:
    def __init__(self, path: str, lines: Sequence[str]) -> None:
        self.coloured: list[Line] = []
        self.coming = _coloured(path, lines)
        self.size = len(lines)
        self.missed = 0  # how many lines it takes to colour all that were shown plain
        self.wanted = 0


class Source:
    """Lines that follow each other in a file, whose name says what language they are in."""

    def __init__(self, path: str, lines: Sequence[str]) -> None:
        self.path, self.lines = path, lines
        self.blocks: dict[int, _Block] = {}


class Highlighter:
    def __init__(self, redraw: Callable[[], None]) -> None:
        """`redraw` is called when a line that was given plain has its colours."""
        self._redraw = redraw
        self._waiting: list[_Block] = []  # the last is the most urgent

    def line(self, source: Source, index: int) -> Line:
        """Returns at once: the line in colour if that is ready, and else plain."""
        number, at = divmod(index, BLOCK_LINES)
        if number not in source.blocks:
            start = number * BLOCK_LINES
            source.blocks[number] = _Block(source.path, source.lines[start : start + BLOCK_LINES])
        block = source.blocks[number]
        block.wanted = max(block.wanted, min(at + LINES_AHEAD, block.size))
        if len(block.coloured) < block.wanted and block not in self._waiting:
            if not self._waiting:
                self._work_soon()
            self._waiting.append(block)
        if at < len(block.coloured):
            return block.coloured[at]
        block.missed = max(block.missed, at + 1)
        return ((source.lines[index], ""),)

    def _work_soon(self) -> None:
        asyncio.get_running_loop().call_later(SLICE_SECONDS, self._work)

    def _work(self) -> None:
        block = self._waiting[-1]
        deadline = time.perf_counter() + SLICE_SECONDS
        while len(block.coloured) < block.wanted and time.perf_counter() < deadline:
            block.coloured.append(next(block.coming))
        if 0 < block.missed <= len(block.coloured):
            block.missed = 0
            self._redraw()
        if len(block.coloured) == block.wanted:
            self._waiting.pop()
        if self._waiting:
            self._work_soon()


def _coloured(path: str, lines: Sequence[str]) -> Iterator[Line]:
    """One for each line, with exactly its text, whatever the lexer makes of it."""
    lexed = _lexed(path, "".join(f"{line}\n" if len(line) <= LONGEST_LINE else "\n" for line in lines))
    for text in lines:
        line = next(lexed, ())
        yield line if text_of(line) == text else ((text, ""),)


def _lexed(path: str, text: str) -> Iterator[Line]:
    language = _language(PurePosixPath(path))
    if language is None:
        return
    spans: list[Span] = []
    for _, kind, token in lexers.find_lexer_class(language)().get_tokens_unprocessed(text):
        role = _role(kind)
        for number, part in enumerate(token.split("\n")):
            if number:
                yield tuple(spans)
                spans = []
            if spans and spans[-1][1] == role:
                spans[-1] = (spans[-1][0] + part, role)
            elif part:
                spans.append((part, role))


@cache
def _role(kind: tuple[str, ...]) -> str:
    name = ".".join(kind)
    return next((role for start, role in TOKEN_ROLES.items() if name.startswith(start)), "")


def _language(path: PurePosixPath) -> str | None:
    return _languages().get(path.name) or _languages().get(f"*{path.suffix}")


@cache
def _languages() -> dict[str, str]:
    """Lexers' names by file pattern. Pygments' own look-up takes 100 ms, and loads plug-ins."""
    names: dict[str, str] = {}
    for name, aliases, patterns, _ in lexers.get_all_lexers(plugins=False):
        for pattern in patterns:
            if pattern not in names or pattern.removeprefix("*.") in aliases:
                names[pattern] = name
    return names
