"""Typesetting Markdown with Rich, so that none of an agent's words is lost."""

from collections.abc import Iterator
from typing import ClassVar

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions
from rich.markdown import CodeBlock, Heading, Markdown, MarkdownElement, TableElement
from rich.syntax import ANSISyntaxTheme, Syntax
from rich.table import Table
from rich.text import Text
from rich.theme import Theme as RichTheme

from controlroom.ui.toolkit.highlight import TOKEN_ROLES
from controlroom.ui.toolkit.lines import Line, clean, text_of
from controlroom.ui.toolkit.theme import Theme

# With HTML on, Rich would drop the `<T>` of `List<T>`.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])
_PARSER.disable(["reference", "image"])


class _Heading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        yield self.text


class _Code(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Syntax]:
        code = str(self.text).rstrip()
        raised = console.get_style("selected").bgcolor
        assert raised
        styles = {tuple(token.split(".")): console.get_style(role) for token, role in TOKEN_ROLES.items()}
        yield Syntax(
            code,
            self.lexer_name,
            theme=ANSISyntaxTheme(styles),
            word_wrap=True,
            padding=(0, 1),
            background_color=raised.name,
        )


class _Table(TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Table]:
        for table in super().__rich_console__(console, options):
            assert isinstance(table, Table)
            table.show_edge = False
            for column in table.columns:
                column.overflow = "fold"
            yield table


class _Markdown(Markdown):
    elements: ClassVar[dict[str, type[MarkdownElement]]] = Markdown.elements | {
        "heading_open": _Heading,
        "fence": _Code,
        "code_block": _Code,
        "table_open": _Table,
    }

    def __init__(self, text: str) -> None:
        super().__init__("", hyperlinks=False)
        self.parsed = _PARSER.parse(text)
        for token in self.parsed:
            for child in token.children or []:
                child.content = clean(child.content)  # an entity such as &#8238; is a character only now
                if child.type == "softbreak":
                    child.type = "hardbreak"


def typeset(text: str, width: int, theme: Theme) -> list[Line]:
    console = Console(width=width, theme=RichTheme(theme.roles), color_system="truecolor")
    rows = console.render_lines(_Markdown(text), pad=False)
    lines = [tuple((part.text, str(part.style or "")) for part in row) for row in rows]
    while lines and not text_of(lines[0]).strip():
        del lines[0]
    return lines
