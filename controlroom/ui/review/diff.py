"""A change as one document: an introduction, then each file's heading and lines, with the user's comments."""

from bisect import bisect_right
from collections.abc import Callable
from functools import lru_cache
from itertools import accumulate

from controlroom.api.reviews import ChangedFile
from controlroom.model.reviews import LineComment, Side
from controlroom.ui.review import facts
from controlroom.ui.review.patch import DiffLine, Patch
from controlroom.ui.toolkit.code import code_rows
from controlroom.ui.toolkit.highlight import Highlighter
from controlroom.ui.toolkit.lines import Line, fit, hanging, restyled, text_of, tinted, width_of
from controlroom.ui.toolkit.long_view import MARGIN, Document
from controlroom.ui.toolkit.prose import as_written

QUOTE_LIMIT = 500
HEADING = -1  # in place of the index of a line
_PAPERS = {"+": "diff.added", "-": "diff.removed", " ": ""}
_SIGN_ROLES = {"+": "good", "-": "bad", " ": ""}
_MODES = {"100644": "a plain file", "100755": "executable", "120000": "a link", "160000": "a submodule"}

Place = tuple[str, Side, int]  # path, side and line


class FileDiff:
    def __init__(self, file: ChangedFile, patch: str) -> None:
        self.file, self.narrow = file, Patch(file["path"], patch)
        # With far more context. It is also what is lexed, since a hunk may begin inside a string.
        self.wide: Patch | None = None
        if not patch or file["status"] not in ("modified", "renamed"):
            self.wide = self.narrow
        self.expanded = False

    @property
    def patch(self) -> Patch:
        return self.wide if self.wide and self.expanded else self.narrow


class DiffDocument(Document):
    """Item 0 is the introduction. Patches are added in the order of the files, as they arrive."""

    def __init__(
        self,
        files: list[ChangedFile],
        introduction: Callable[[int], list[Line]],
        highlighter: Highlighter,
        want_wide: Callable[[int], None],
    ) -> None:
        self.files, self._introduction = files, introduction
        self._highlighter, self._want_wide = highlighter, want_wide
        self.loaded: list[FileDiff] = []
        self.comments: dict[Place, LineComment] = {}
        self._starts = [1]  # the item of each file's heading, and last the number of items

    def __len__(self) -> int:
        return self._starts[-1]

    def add(self, patches: list[str]) -> None:
        first = len(self.loaded)
        self.loaded += [FileDiff(self.files[number], patch) for number, patch in enumerate(patches, first)]
        self.complete = len(self.loaded) == len(self.files)
        self._count()

    def locate(self, item: int) -> tuple[int, int]:
        """The index of an item's file, which is -1 for the introduction, and of its line or HEADING."""
        number = bisect_right(self._starts, item) - 1
        return number, item - self._starts[number] - 1 if item else HEADING

    def heading_of(self, number: int) -> int:
        return self._starts[number]

    def next_change(self, item: int) -> int | None:
        numbers = range(max(0, self.locate(item)[0]), len(self.loaded))
        return next((each for number in numbers for each in self._changes(number) if each > item), None)

    def previous_change(self, item: int) -> int | None:
        numbers = range(self.locate(item)[0], -1, -1)
        return next((each for number in numbers for each in self._changes(number)[::-1] if each < item), None)

    def toggle_context(self, item: int) -> int:
        """Widens or narrows the context in an item's file. Returns where that item then is."""
        number, index = self.locate(item)
        diff = self.loaded[number]
        line = diff.patch.line(index) if index != HEADING else None
        diff.expanded = not diff.expanded
        self._count()
        return self._starts[number] + (1 + diff.patch.index_near(line) if line and line.number else 0)

    def comment_at(self, item: int) -> LineComment:
        """The comment on an item of a file, with no text if there is none yet."""
        number, index = self.locate(item)
        diff = self.loaded[number]
        blank = LineComment(path=diff.file["path"], side="new", line=0, quote="", text="")
        if index != HEADING and diff.patch.line(index).number:
            line = diff.patch.line(index)
            blank.update({"side": line.side, "line": line.number, "quote": line.text[:QUOTE_LIMIT]})
        kept = self.comments.get(place_of(blank))
        # The old side is numbered differently in the whole change and in its last round.
        return kept if kept and blank["quote"].startswith(kept["quote"]) else blank

    def title(self, item: int) -> Line:
        return ((self.files[self.locate(item)[0]]["path"], ""),) if item else ()

    def text(self, item: int) -> str:
        if item == 0:
            return "\n".join(map(text_of, self._introduction(1000)))
        number, index = self.locate(item)
        diff = self.loaded[number]
        return diff.file["path"] if index == HEADING else diff.patch.line(index).text

    def matching(self, query: str) -> list[int]:
        items = [0] if query in self.text(0).lower() else []
        for start, diff in zip(self._starts, self.loaded, strict=False):
            if query in diff.file["path"].lower():
                items.append(start)
            items += [start + 1 + index for index in diff.patch.matching(query)]
        return items

    def rows(self, item: int, width: int) -> list[Line]:
        if item == 0:
            return self._introduction(width)
        number, index = self.locate(item)
        if index == HEADING:
            return _heading(self.files[number], width) + self._comment_rows(item, width)
        patch = self.loaded[number].patch
        line = patch.line(index)
        if not line.number:
            return [tinted(row, "accent") for row in code_rows(((line.text, ""),), width)]
        code = self._coloured(number, line)
        if part := patch.changed_part(index):
            code = restyled(code, *part, f"{_PAPERS[line.sign]}_words")
        return _numbered(line, code, patch.digits, width) + self._comment_rows(item, width)

    def _coloured(self, number: int, line: DiffLine) -> Line:
        wide = self.loaded[number].wide
        if wide is None:
            self._want_wide(number)
        found = wide.source_of(line) if wide else None
        return self._highlighter.line(*found) if found else ((line.text, ""),)

    def _comment_rows(self, item: int, width: int) -> list[Line]:
        text = self.comment_at(item)["text"] if self.comments else ""
        if not text:
            return []
        rows = hanging((("  ✎ you  ", "bold+other"),), as_written(text, width - 10))
        return [tinted(fit(row, width), "selected") for row in rows]

    def _changes(self, number: int) -> list[int]:
        """A file with no changed line is one stop."""
        start = self._starts[number]
        return [start + 1 + index for index in self.loaded[number].patch.changes] or [start]

    def _count(self) -> None:
        self._starts = list(accumulate((diff.patch.size + 1 for diff in self.loaded), initial=1))


def place_of(comment: LineComment) -> Place:
    return comment["path"], comment["side"], comment["line"]


def _heading(file: ChangedFile, width: int) -> list[Line]:
    letter, role = facts.STATUS_MARKS[file["status"]]
    renamed = ((file["old_path"], "muted"), (" → ", "muted")) if file["status"] == "renamed" else ()
    name = ((f"{letter} ", f"bold+{role}"), *renamed, (file["path"], "bold"), ("  ", ""))
    rows = [tinted(fit(row, width), "selected") for row in code_rows(name + facts.counts_of(file), width)]
    before, after = _MODES.get(file["old_mode"]), _MODES.get(file["new_mode"])
    if before and after and before != after:
        rows.append(((f"Was {before}, and is now {after}", "other"),))
    elif after and not before and file["new_mode"] != "100644":
        rows.append(((f"Is {after}", "other"),))
    if file["binary"]:
        rows.append((("Not shown: it is binary, or over 16 MB", "other"),))
    return rows


@lru_cache(256)
def _numbered(line: DiffLine, code: Line, digits: int, width: int) -> list[Line]:
    """A row that goes on has `↪` where others have numbers, so that no text can pass for a line."""
    paper = _PAPERS[line.sign]
    numbers = f"{line.old or '':>{digits}} {line.new or '':>{digits}} "
    sign = (f"{line.sign} ", f"{MARGIN}+{paper}+bold+{_SIGN_ROLES[line.sign]}")
    room = width - len(numbers) - 2
    rows: list[Line] = []
    for row in code_rows(code, room):
        margin = "↪ ".rjust(len(numbers)) if rows else numbers
        text = tuple((text, f"{paper}+{role}") for text, role in row)
        rest = (" " * (room - width_of(row)), f"{MARGIN}+{paper}")
        rows.append(((margin, f"{MARGIN}+{paper}"), sign, *text, rest))
    return rows
