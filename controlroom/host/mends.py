"""Small changes to a user's files, and how several of them become one edit for each file."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from controlroom.errors import Refused
from controlroom.host import edits


@dataclass(frozen=True, slots=True)
class Mend:
    """A change to a file's text, which is empty if the file is new. With no change, it sets the run bit."""

    path: Path
    change: Callable[[str], str] | None = None
    depth: int = 0  # within a file the deepest comes first, since a change moves what lies inside it


def plan(mends: Iterable[Mend]) -> list[edits.Edit]:
    """One edit for each file, made of its mends in order. Links to one file count as that file."""
    planned: dict[tuple[str, bool], edits.Edit] = {}
    for mend in sorted(mends, key=lambda mend: -mend.depth):
        key = (os.path.realpath(mend.path), mend.change is None)
        if mend.change is None:
            planned[key] = edits.plan_executable(mend.path)
        else:
            edit = planned.get(key) or edits.plan(mend.path, edits.read(mend.path) or "")
            planned[key] = edit.with_text(mend.change(edit.text))
    return [edit for edit in planned.values() if edit.changes]


def plan_possible(mends: Iterable[Mend]) -> tuple[list[edits.Edit], list[str]]:
    """The edits that can be made, and the reason for each file that has to be left out."""
    by_file: dict[str, list[Mend]] = {}
    for mend in mends:
        by_file.setdefault(os.path.realpath(mend.path), []).append(mend)
    possible, reasons = [], []
    for of_one_file in by_file.values():
        try:
            for edit in plan(of_one_file):
                edits.require_writable(edit)
                possible.append(edit)
        except Refused as error:
            reasons.append(str(error))
    return possible, reasons


def appended(text: str, paragraph: str) -> str:
    """The text with a paragraph at its end, after an empty line."""
    while text and not text.endswith("\n\n"):
        text += "\n"
    return f"{text}{paragraph}\n"
