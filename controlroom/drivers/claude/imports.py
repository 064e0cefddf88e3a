"""Which instruction files Claude Code loads in a folder, with those that they import by @path."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

lazy from markdown_it import MarkdownIt

from controlroom.drivers.specialists import read_instructions

CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
MAX_HOPS = 4


def text_of(path: Path) -> str:
    """Empty for a file that is missing or cannot be read."""
    return read_instructions(path) if os.path.isfile(path) else ""


def claude_files(folder: Path) -> list[Path]:
    """The folder's own instruction files. The CLI passes over an empty one."""
    return [folder / name for name in CLAUDE_FILES if not _blank(folder / name)]


def reached(files: list[Path], home: Path) -> set[Path]:
    """The real paths of these files and of all that they import."""
    seen: set[Path] = set()
    for _ in range(MAX_HOPS + 1):
        real_paths = (Path(os.path.realpath(file)) for file in files)
        files = [file for file in real_paths if file not in seen]
        seen.update(files)
        files = [target for file in files for target in imported(text_of(file), file.parent, home)]
    return seen


def imported(text: str, folder: Path, home: Path) -> Iterator[Path]:
    """What a Markdown text imports. An @path in code, in HTML or glued to a word is no import."""
    if "@" not in text:
        return

    for block in MarkdownIt().parse(text):
        for token in block.children or ():
            if token.type == "text":
                for name in re.findall(r"(?:^|\s)@((?:\\ |[^\s#])+)", token.content):
                    name = name.rstrip(".,:;!?").replace("\\ ", " ")
                    yield home / name[2:] if name.startswith("~/") else folder / name


def _blank(path: Path) -> bool:
    return not re.sub(r"<!--.*?-->", "", text_of(path), flags=re.DOTALL).strip()
