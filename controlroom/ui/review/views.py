"""The two halves of a review's page: the list of files, and the diff."""

from collections import Counter

from controlroom.model.summary import counted
from controlroom.ui.review import facts
from controlroom.ui.review.diff import DiffDocument
from controlroom.ui.toolkit.code import spelled
from controlroom.ui.toolkit.context import ViewContext
from controlroom.ui.toolkit.lines import Line, Span, joined, width_of
from controlroom.ui.toolkit.listing import ListView
from controlroom.ui.toolkit.long_view import LongView


class DiffView(LongView):
    """Its title names the task, and its bottom border the file under the cursor."""

    document: DiffDocument

    def __init__(self, ui: ViewContext, document: DiffDocument) -> None:
        super().__init__(ui, document)
        self.heading: Line = ()
        self.standing: Span = ("", "")  # what the user must know before answering

    def title(self) -> Line:
        return self.heading

    def note(self) -> Line:
        document = self.document
        number, _ = document.locate(self.cursor.item)
        parts = [
            super().note(),
            joined([(counted(len(document.comments), "comment"), "other"), self.standing]),
        ]
        if number >= 0:
            place = ((f"{number + 1:,}/{len(document.files):,} ", "muted"),)
            path = document.files[number]["path"]
            spare = self.width - width_of(place) - sum(width_of(part) + 3 for part in parts) - 4
            name = path if width_of([(path, "")]) <= spare else path.rpartition("/")[2][: max(0, spare)]
            parts.insert(0, place + spelled(((name, ""),)))
        return tuple(span for part in parts if part for span in ((" · ", "muted"), *part))[1:]


class FileList(ListView):
    name = "files"

    def __init__(self, ui: ViewContext, diff: DiffView) -> None:
        super().__init__(ui)
        self._diff = diff
        self._comments: Counter[str] = Counter()
        self._size: Line = ()

    def load(self) -> None:
        files = self._diff.document.files
        self.set_keys([str(number) for number in range(len(files))])
        added, removed = sum(file["added"] for file in files), sum(file["removed"] for file in files)
        self._size = facts.size_of(len(files), added, removed)

    def title(self) -> Line:
        return self._size or (("Files", ""),)

    def empty(self) -> str:
        return ""

    def body(self, width: int, height: int) -> list[Line]:
        document = self._diff.document
        number, _ = document.locate(self._diff.cursor.item)
        self.active = number >= 0
        if self.keys:
            self.select(self.keys[max(0, number)])
        self._comments = Counter(path for path, _, _ in document.comments)
        return super().body(width, height)

    def lines(self, key: str, width: int) -> list[Line]:
        file = self._diff.document.files[int(key)]
        return [facts.file_row(file, width, self._comments[file["path"]])]
