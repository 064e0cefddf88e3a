"""Showing an edit that is up for approval among the lines of its file."""

import difflib
import os
import re
import stat

CONTEXT = 3  # lines before and after each change
FILE_LIMIT = 1_000_000  # bytes
COMPARED_LIMIT = 2000  # lines; comparing more can take seconds
_HUNK_HEADER = re.compile(r"^@@ -(\d+)[^\n]*\n", re.MULTILINE)


def present_text(path: str) -> str | None:
    """What a file holds now. None unless it is a regular file of text that is quick to read."""
    try:
        facts = os.stat(path)
        if not os.path.isabs(path) or not stat.S_ISREG(facts.st_mode) or facts.st_size > FILE_LIMIT:
            return None
        with open(path, encoding="utf-8", newline="") as file:
            return file.read(FILE_LIMIT)
    except OSError, ValueError:
        return None


def hunks(before: str, after: str) -> str | None:
    """The hunks of a unified diff. None if nothing changes, or too much to compare at once."""
    old, new = _lines(before), _lines(after)
    head = _equal_at_start(old, new)
    tail = _equal_at_start(old[head:][::-1], new[head:][::-1])
    skipped, cut = max(0, head - CONTEXT), max(0, tail - CONTEXT)
    old, new = old[skipped : len(old) - cut], new[skipped : len(new) - cut]
    if max(len(old), len(new)) > COMPARED_LIMIT:
        return None
    rows = []
    for group in difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(CONTEXT):
        (_, old_first, _, new_first, _), (_, _, old_last, _, new_last) = group[0], group[-1]
        old_range = _range(skipped + old_first, old_last - old_first)
        new_range = _range(skipped + new_first, new_last - new_first)
        rows.append(f"@@ -{old_range} +{new_range} @@")
        for tag, old_from, old_to, new_from, new_to in group:
            if tag == "equal":
                rows += _marked(" ", old[old_from:old_to])
            else:
                rows += _marked("-", old[old_from:old_to]) + _marked("+", new[new_from:new_to])
    return "\n".join(rows) or None


def with_more_context(path: str, diff: str) -> str:
    """A file's hunks, made anew from its present text. As they were, unless they fit that text exactly."""
    before = present_text(path)
    start, *pieces = _HUNK_HEADER.split(diff + "\n")
    if before is None or start:
        return diff
    old, new, done = _lines(before), [], 0
    for number, body in zip(pieces[::2], pieces[1::2], strict=True):
        rows, first = _lines(body), int(number) - 1
        taken = [row[1:] for row in rows if row[0] in " -"]
        is_plain = all(row[0] in " -+" for row in rows)
        if not is_plain or not taken or first < done or old[first : first + len(taken)] != taken:
            return diff
        new += old[done:first] + [row[1:] for row in rows if row[0] in " +"]
        done = first + len(taken)
    return hunks(before, "".join(new + old[done:])) or diff


def _range(lines_before: int, length: int) -> str:
    return f"{lines_before + 1},{length}" if length else f"{lines_before},0"


def _equal_at_start(old: list[str], new: list[str]) -> int:
    shorter = min(len(old), len(new))
    return next((at for at in range(shorter) if old[at] != new[at]), shorter)


def _lines(text: str) -> list[str]:
    """Each with its line end, so that a change to the last one's counts."""
    *ended, last = text.split("\n")
    lines = [f"{line}\n" for line in ended]
    return [*lines, last] if last else lines


def _marked(mark: str, lines: list[str]) -> list[str]:
    rows = [mark + line.removesuffix("\n") for line in lines]
    if lines and not lines[-1].endswith("\n"):
        rows.append("\\ No newline at end of file")
    return rows
