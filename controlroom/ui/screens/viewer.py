"""The files that a task or a report points to, one at a time."""

from functools import partial

from controlroom.api.files import FileRow, FileText, ReadFile
from controlroom.api.request import Request
from controlroom.errors import Refused
from controlroom.ui.editor import Editor
from controlroom.ui.room.requests import HubRequests
from controlroom.ui.toolkit.context import ViewContext
from controlroom.ui.toolkit.file_documents import FileDocument, MarkdownDocument, Remark, SourceDocument
from controlroom.ui.toolkit.keys import Hint
from controlroom.ui.toolkit.lines import brief, joined
from controlroom.ui.toolkit.long_view import LongView
from controlroom.ui.toolkit.picker import Choice, Picker
from controlroom.ui.toolkit.reading_page import ReadingPage

_MARKDOWN = (".md", ".markdown")


class Viewer(ReadingPage):
    place = "viewer"

    def __init__(
        self, ui: ViewContext, hub: HubRequests, editor: Editor, files: Request[list[FileRow]]
    ) -> None:
        self._document: FileDocument = Remark("Loading…")
        super().__init__(ui, LongView(ui, self._document))
        self._hub, self._editor, self._finding = hub, editor, files
        self._files: list[FileRow] = []
        self._at = 0
        self._read: FileText | None = None
        self._as_source = False

    def on_mount(self) -> None:
        self.run_worker(self._find())

    def hints(self) -> list[Hint]:
        if not self._files:
            return self.ui.hints("back")
        names = ["back", *(["next_file"] if len(self._files) > 1 else []), "edit_file", "open_file"]
        names.append("next_match" if self.view.query else "search")
        if self._files[self._at]["path"].lower().endswith(_MARKDOWN):
            names.append("source")
        return self.ui.hints(*names, "files", "copy")

    def do_next_file(self) -> None:
        self._turn_to(self._at + 1)

    def do_previous_file(self) -> None:
        self._turn_to(self._at - 1)

    def do_files(self) -> None:
        choices = [Choice(file["name"], partial(self._turn_to, at)) for at, file in enumerate(self._files)]
        Picker(self.dialogs, "Files", choices, none="There are none").open()

    def do_source(self) -> None:
        if not self._file()["path"].lower().endswith(_MARKDOWN):
            raise Refused("Only Markdown has two views")
        self._as_source = not self._as_source
        self._show_text(self._line())

    def do_edit_file(self) -> None:
        line = self._line()
        self._editor.edit_file(self._file()["path"], then=lambda: self._load(line))

    def do_open_file(self) -> None:
        """The file is looked at again, since an agent may have replaced it while it was being read."""
        self.run_worker(self._open_in_app(self._file()["path"]))

    def do_copy(self) -> None:
        if self._read and self._read["text"]:
            self.ui.copy(self._read["text"])
        else:
            self.ui.copy(self._file()["path"])

    def _file(self) -> FileRow:
        if not self._files:
            raise Refused("There is no file here")
        return self._files[self._at]

    def _line(self) -> int:
        return self._document.line_of(self.view.cursor.item)

    async def _open_in_app(self, path: str) -> None:
        try:
            if not (await self._hub.call(ReadFile(path=path)))["is_document"]:
                edit = self.ui.keymap.key("edit_file")
                raise Refused(f"This is no known kind of document, so its app could run it. {edit} edits it")
            self._editor.open_file(path, then=lambda: self.ui.tell(f"Opened {path}"))
        except Refused as error:
            self.ui.complain(str(error))
            self.ui.redraw_soon()

    async def _find(self) -> None:
        try:
            self._files = await self._hub.call(self._finding)
        except Refused as error:
            self._show(Remark(str(error)))
            return
        if self._files:
            self._turn_to(0)
        else:
            self._show(Remark("It has no outputs, and names no file that exists."))

    def _turn_to(self, at: int) -> None:
        self._file()
        self._at = at % len(self._files)
        line = self._file()["line"]
        self._as_source = line is not None
        self._load(max(0, (line or 1) - 1))

    def _load(self, line: int) -> None:
        self._read = None
        self._show(Remark("Loading…"))
        self.run_worker(self._fetch(self._file(), line))

    async def _fetch(self, file: FileRow, line: int) -> None:
        """The user may have turned to another file by the time that this one comes."""
        try:
            read = await self._hub.call(ReadFile(path=file["path"]))
        except Refused as error:
            if file is self._file():
                self._show(Remark(str(error)))
            return
        if file is self._file():
            self._read = read
            self._show_text(line)

    def _show_text(self, line: int) -> None:
        if self._read is None:
            return
        text, path = self._read["text"], self._file()["path"]
        if text is None:
            remark = f"This is not text ({self._read['size']:,} bytes)."
            if self._read["is_document"]:
                remark += f" {self.ui.keymap.key('open_file')} opens it in its own app."
            self._show(Remark(remark))
            return
        lines = text.replace("\r\n", "\n").removesuffix("\n").split("\n")
        if not text:
            self._show(Remark("This file is empty."))
        elif path.lower().endswith(_MARKDOWN) and not self._as_source:
            self._show(MarkdownDocument(self.ui, lines), line)
        else:
            self._show(SourceDocument(self.ui, path, lines), line)

    def _show(self, document: FileDocument, line: int = 0) -> None:
        name = brief(self._file()["name"]) if self._files else "Files"
        count = f"{self._at + 1} of {len(self._files)}" if len(self._files) > 1 else ""
        cut = "only its start" if self._read and self._read["text"] and not self._read["whole"] else ""
        document.heading = joined([(name, "key"), (count, "muted"), (cut, "other")])
        self._document = self.view.document = document
        self.view.go_to(document.item_at(line), above=self.view.height // 3)
        self.ui.redraw_soon()
