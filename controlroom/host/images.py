"""Finding the images that a text names by their paths."""

import os
import re
from urllib.parse import unquote

_SUFFIX = re.compile(r"\.(png|jpe?g|gif|webp)(?![a-z0-9_-])", re.IGNORECASE)
_START = re.compile(r"file://|(?<![a-z0-9_./~-])~?/|@\"?", re.IGNORECASE)
_LONGEST = 1000  # characters of a path
MOST = 20  # names in one text that are looked for


def named_in(text: str, folder: str) -> list[str]:
    """The image files that exist, of those that the text names in full or, after `@`, from `folder`.

    A terminal pastes a dropped file's path bare, in quotes, with backslashes or as a URL, and a path may have
    spaces. So each place where one could start is tried.
    """
    found: list[str] = []
    for _, suffix in zip(range(MOST), _SUFFIX.finditer(text), strict=False):
        line = text[max(0, suffix.end() - _LONGEST) : suffix.end()].rpartition("\n")[2]
        spellings = (path for start in _START.finditer(line) for path in _spellings(line, start))
        paths = (os.path.join(folder, os.path.expanduser(path)) for path in spellings)
        if path := next(filter(os.path.isfile, paths), None):
            found.append(os.path.normpath(path))
    return list(dict.fromkeys(found))


def _spellings(line: str, start: re.Match[str]) -> list[str]:
    if start[0] == "file://":
        return [unquote(line[start.end() :])]
    path = line[start.end() :] if start[0].startswith("@") else line[start.start() :]
    return [path, re.sub(r"\\(.)", r"\1", path)]
